"""The forms in which papers give their results, each checked and turned into effects and errors."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import ndtri

from crossbf.analyses.meta_analysis.two_by_two import studies_of_tables
from crossbf.engines.meta_analysis import Studies, StudiesOfT
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import bounded_array

# Each key's numbers, of the shape (meta-analyses, studies). Those of `PAIRS` have two such arrays.
Given = Mapping[str, Floats]
PAIRS = ("means", "sds", "events", "non_events", "intervals")
MAX_STUDIES = 1000
_MAX_T, _MAX_N, _MAX_EFFECT = 1e4, 1e9, 1e9


def _positive(given: Given, name: str) -> Floats:
    if (bounded_array(given[name], name, _MAX_EFFECT) <= 0).any():
        raise InputError(f"{name} must all be above 0; got {given[name].min():g}.")
    return given[name]


def _whole(given: Given, name: str, least: int) -> Floats:
    values = bounded_array(given[name], name, _MAX_N)
    if (wrong := (values < least) | (values % 1 > 0)).any():
        raise InputError(
            f"{name} must hold whole numbers of at least {least}; got {values[wrong][0]:g}."
        )
    return values


def _with_errors(effects: Floats, given: Given) -> Studies:
    name = "errors" if "errors" in given else "variances"
    errors = _positive(given, name) if name == "errors" else np.sqrt(_positive(given, name))
    if (errors * _MAX_T**2 < np.abs(effects).max()).any():
        raise InputError(f"{name} holds {given[name].min():g}, too small to be a study's.")
    return Studies(effects, errors)


def _from_effects(given: Given, measure: str) -> Studies:
    return _with_errors(bounded_array(given["effects"], "effects", _MAX_EFFECT), given)


def _from_ratios(given: Given, measure: str) -> Studies:
    """Any `errors` are those of the ratios' logs, and any `intervals` have 95%."""
    logs = np.log(_positive(given, "ratios"))
    if "intervals" not in given:
        return _with_errors(logs, given)
    lower, upper = np.log(_positive(given, "intervals"))
    if (wrong := (logs < lower) | (upper < logs) | (upper <= lower)).any():
        ratio, (low, high) = given["ratios"][wrong][0], given["intervals"][:, wrong][:, 0]
        raise InputError(f"The ratio {ratio:g} does not lie in its interval, {low:g} to {high:g}.")
    return Studies(logs, (upper - lower) / (2 * ndtri(0.975)))


def _from_t(given: Given, measure: str) -> StudiesOfT:
    names = [name for name in ("n1", "n2") if name in given]
    sizes = np.array([_whole(given, name, 3 - len(names)) for name in names])
    if ((sizes - 1).sum(axis=0) < 1).any():
        raise InputError("n1 and n2 must add up to at least 3.")
    return StudiesOfT(bounded_array(given["t"], "t", _MAX_T), sizes)


def _from_means(given: Given, measure: str) -> Studies:
    """The first group's mean less the second's, in their pooled SD unless that is the measure."""
    first, second = bounded_array(given["means"], "means", _MAX_EFFECT)
    sizes = np.array([_whole(given, name, 2) for name in ("n1", "n2")])
    variances = np.square(_positive(given, "sds"))
    if measure == "difference":
        return Studies(first - second, np.sqrt((variances / sizes).sum(axis=0)))
    pooled = np.average(variances, axis=0, weights=sizes - 1)
    t = (first - second) / np.sqrt(pooled * (1 / sizes).sum(axis=0))
    return StudiesOfT(bounded_array(t, "The t of two means", _MAX_T), sizes)


def _from_correlations(given: Given, measure: str) -> Studies:
    if (wrong := np.abs(given["r"]) >= 1).any():
        raise InputError(f"r must lie between -1 and 1; got {given['r'][wrong][0]:g}.")
    return Studies(np.arctanh(given["r"]), (_whole(given, "n", 4) - 3) ** -0.5)


def _from_events(given: Given, measure: str) -> Studies:
    events = _whole(given, "events", 0)
    if "non_events" in given:
        others = _whole(given, "non_events", 0)
    else:
        others = np.array([_whole(given, name, 1) for name in ("n1", "n2")]) - events
    if (others < 0).any() or not (events + others).all():
        raise InputError("Each group needs at least one case, and no more events than cases.")
    return studies_of_tables(events, events + others, measure)


_RATIOS = ("log_odds_ratio", "log_risk_ratio", "log_hazard_ratio")
_OF_EVENTS = ("log_odds_ratio", "log_risk_ratio", "difference")
_ANY = (None, "smd", "fisher_z", *_RATIOS, "difference")
# The keys of each form, with what reads them and the measures that they can give. None stands for
# no choice, and then for the next in the list.
FORMS: dict[tuple[str, ...], tuple[Callable[[Given, str], Studies], tuple[str | None, ...]]] = {
    ("effects", "errors"): (_from_effects, _ANY),
    ("effects", "variances"): (_from_effects, _ANY),
    ("ratios", "errors"): (_from_ratios, _RATIOS),
    ("ratios", "variances"): (_from_ratios, _RATIOS),
    ("ratios", "intervals"): (_from_ratios, _RATIOS),
    ("t", "n1"): (_from_t, (None, "smd")),
    ("t", "n1", "n2"): (_from_t, (None, "smd")),
    ("means", "sds", "n1", "n2"): (_from_means, (None, "smd", "difference")),
    ("r", "n"): (_from_correlations, (None, "fisher_z")),
    ("events", "n1", "n2"): (_from_events, _OF_EVENTS),
    ("events", "non_events"): (_from_events, _OF_EVENTS),
}
KEYS = tuple(dict.fromkeys(name for form in FORMS for name in form))


def measure_of(keys: Mapping[str, object], chosen: str | None) -> str:
    """Return the measure that these keys give, or stop if they do not go with each other or it."""
    if (form := next((form for form in FORMS if set(form) == set(keys)), None)) is None:
        raise InputError(
            "Give effects with their errors or variances; t with n1 and perhaps n2; means with "
            "sds, n1 and n2; r with n; events with n1 and n2, or with non_events; or ratios with "
            "their intervals, or with the errors of their logs."
        )
    _, measures = FORMS[form]
    named = [name for name in measures if name]
    if chosen not in measures:
        raise InputError(f"With {form[0]}, set measure to {' or '.join(named)}.")
    return chosen or named[0]


def make_studies(given: Given, measure: str) -> Studies:
    """Check the numbers of one of the `FORMS`, and make them effects of a measure that it gives."""
    if (count := next(iter(given.values())).shape[-1]) > MAX_STUDIES:
        raise InputError(f"A meta-analysis takes up to {MAX_STUDIES:,} studies; got {count:,}.")
    (read,) = (read for form, (read, _) in FORMS.items() if set(form) == set(given))
    return read(given, measure)
