"""The kinds of analysis. Each is a module that defines `KIND`, and is imported on first use."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from crossbf.errors import InputError, suggestion

if TYPE_CHECKING:
    from crossbf.analyses.keys.analysis import AnalysisSettings, Kind

MODULES = {
    "anova": "crossbf.analyses.anova.settings",
    "ttest": "crossbf.analyses.ttest.settings",
    "stan": "crossbf.analyses.stan.settings",
    "correlation": "crossbf.analyses.correlation.settings",
    "regression": "crossbf.analyses.regression.settings",
    "glm": "crossbf.analyses.glm.settings",
    "correlations": "crossbf.analyses.correlations.settings",
    "proportion": "crossbf.analyses.proportion.settings",
    "contingency": "crossbf.analyses.contingency.settings",
    "meta-analysis": "crossbf.analyses.meta_analysis.settings",
}
DEFAULT = "anova"


def kind_named(test: str) -> "Kind":
    """Load the kind that a config's `test` or a command names."""
    return import_module(MODULES[test]).KIND


def analysis_settings(given: object, where: str) -> "AnalysisSettings":
    """Check an analysis's keys, as those of the kind that its `test` names."""
    test = given.get("test", DEFAULT) if isinstance(given, Mapping) else DEFAULT
    if not isinstance(test, str) or test not in MODULES:
        hint = suggestion(test, MODULES)
        raise InputError(f"The value of test in {where} cannot be {test!r}. {hint}")
    kind = kind_named(test)
    keys = dict(given) if isinstance(given, Mapping) else {}
    of_statistic = keys.keys() - kind.settings.flat_keys().keys()
    forms = [form for form in kind.published if of_statistic.intersection(form.required_keys())]
    if not forms:
        return kind.settings.checked(given, where)
    from crossbf.analyses.keys.published import settings_of_form

    return settings_of_form(forms[0]).checked({"test": test} | keys, where)
