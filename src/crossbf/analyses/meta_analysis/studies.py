"""The forms in which studies' results are given, and the checks of their numbers."""

from collections.abc import Mapping

import numpy as np

from crossbf.engines.meta_analysis import Studies, StudiesOfT
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import bounded_array

KEYS = ("effects", "errors", "variances", "t", "n1", "n2")
FORMS = (("effects", "errors"), ("effects", "variances"), ("t", "n1"), ("t", "n1", "n2"))
WHICH_FORM = "give either effects with their errors or variances, or t with n1 and perhaps n2."
MAX_STUDIES = 1000
_MAX_T, _MAX_N, _MAX_EFFECT = 1e4, 1e9, 1e9
# Standardised effects are seldom this large, and hardly ever most of those of one question.
_LARGEST_STANDARDISED = 4.0


def make_studies(given: Mapping[str, Floats], has_own_scale: bool) -> Studies:
    """Check the numbers of one of the `FORMS`, each of the shape (meta-analyses, studies).

    Without a prior scale of the user's own, the effects must look standardised.
    """
    if (count := next(iter(given.values())).shape[1]) > MAX_STUDIES:
        raise InputError(f"A meta-analysis takes up to {MAX_STUDIES:,} studies; got {count:,}.")
    if "t" in given:
        return _from_t(given)
    effects = bounded_array(given["effects"], "effects", _MAX_EFFECT)
    name = "errors" if "errors" in given else "variances"
    if (bounded_array(given[name], name, _MAX_EFFECT) <= 0).any():
        raise InputError(f"{name} must all be above 0; got {given[name].min():g}.")
    errors = given["errors"] if name == "errors" else np.sqrt(given["variances"])
    if (errors * _MAX_T**2 < np.abs(effects).max()).any():
        raise InputError(f"{name} holds {given[name].min():g}, too small to be a study's.")
    if not has_own_scale and np.median(np.hypot(effects, errors)) > _LARGEST_STANDARDISED:
        raise InputError(
            "These effects are too large to be standardised ones, such as Cohen's d, for which the "
            "default priors are meant. Standardise them, or give scale and heterogeneity_scale as "
            "numbers in the effects' own units."
        )
    return Studies(effects, errors)


def _from_t(given: Mapping[str, Floats]) -> StudiesOfT:
    names = [name for name in ("n1", "n2") if name in given]
    sizes = np.array([bounded_array(given[name], name, _MAX_N) for name in names])
    df = (sizes - 1).sum(axis=0)
    if (sizes < 1).any() or (sizes % 1).any() or (df < 1).any():
        raise InputError(
            f"{' and '.join(names)} must hold whole numbers: at least 2 in one sample, or at least "
            "1 in each of two groups and 3 in both."
        )
    return StudiesOfT(bounded_array(given["t"], "t", _MAX_T), sizes)
