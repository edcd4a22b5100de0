"""Bayes factors that are computed by independent routes, which check each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crossbf.errors import CrossbfError, InputError, ToolError

if TYPE_CHECKING:
    from crossbf.backends.marginal import marginal_likelihood, marginal_likelihood_from_fit
    from crossbf.inference.anova import anova, anova_from_f
    from crossbf.inference.bridge import bridge_sampler
    from crossbf.inference.records import (
        BayesFactor,
        MarginalLikelihood,
        bayes_factor,
        posterior_probabilities,
    )
    from crossbf.inference.ttest import ttest, ttest_from_t
    from crossbf.savage_dickey import savage_dickey_t_test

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
    "inference.records",
    "inference.ttest",
    "inference.anova",
    "inference.bridge",
    "backends.marginal",
    "savage_dickey",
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
