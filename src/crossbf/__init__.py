"""Bayes factors that are computed by independent routes, which check each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crossbf.errors import CrossbfError, InputError, ToolError

if TYPE_CHECKING:
    from crossbf.backends.stan.marginal import marginal_likelihood, marginal_likelihood_from_fit
    from crossbf.bridge.sampler import bridge_sampler
    from crossbf.kinds.anova.result import anova, anova_from_f
    from crossbf.kinds.ttest.result import ttest, ttest_from_t
    from crossbf.kinds.ttest.savage_dickey import savage_dickey_t_test
    from crossbf.records import (
        BayesFactor,
        MarginalLikelihood,
        bayes_factor,
        posterior_probabilities,
    )

__version__ = "0.1.0"
__all__ = [
    "BayesFactor",
    "CrossbfError",
    "InputError",
    "MarginalLikelihood",
    "ToolError",
    "anova",
    "anova_from_f",
    "bayes_factor",
    "bridge_sampler",
    "marginal_likelihood",
    "marginal_likelihood_from_fit",
    "posterior_probabilities",
    "savage_dickey_t_test",
    "ttest",
    "ttest_from_t",
]

# Searched in order of their cost to import, so that each name loads only what it needs.
_HOMES = (
    "records",
    "kinds.ttest.result",
    "kinds.anova.result",
    "bridge.sampler",
    "backends.stan.marginal",
    "kinds.ttest.savage_dickey",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"crossbf.{home}"), name):
                globals()[name] = getattr(module, name)
                return globals()[name]
    raise AttributeError(f"module 'crossbf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
