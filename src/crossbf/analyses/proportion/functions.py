"""The test of a proportion, from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from crossbf.analyses.proportion.settings import ProportionOptions, ProportionSettings
from crossbf.data.dataset import beside
from crossbf.data.source import Roles
from crossbf.data.tally import whole_counts
from crossbf.engines.proportion import Proportions, claims_about, prior_in_words
from crossbf.errors import InputError
from crossbf.results.result import Batch, Result


def proportion(
    successes: Any,
    n: Any = None,
    *,
    p: float | Sequence[float] | Mapping[str, float] = 0.5,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    errors: str = "auto",
    success: object = None,
    counts: Any = None,
    looks: int | Sequence[int] = (),
) -> Any:
    """Compute the Bayes factor for a chance of success that differs from `p`.

    Parameters
    ----------
    successes, n
        The successes in so many independent trials. Arrays give a Bayes factor for each entry.
        Without `n`, `successes` is a column with each trial's outcome.
    p
        The chance under the null. The ratios of several categories make it a test of goodness of
        fit: `successes` is then a count for each of them, or a column of labels that `p` names.
    alternative
        "two-sided", or "greater" or "less" than `p`.
    scale
        Of the logistic prior on the log odds: "medium" (1/2), "wide", "ultrawide" (1) or a number.
    errors
        For goodness of fit, "auto" reports the Dirichlet prior's Bayes factor, unless the robust
        one differs from it. "classical" and "robust" always report that one.
    success
        The outcome to count in a column, if that is not 1, "yes" or True.
    counts
        Beside a column of outcomes, how many cases each of its entries stands for.
    looks
        Numbers of that column's first entries at which to test as well. One number is a step.

    Returns
    -------
    Result
        The evidence against `p` in `bf10`, with the chance's estimate in `effect_size`. Arrays of
        counts give arrays.

    Examples
    --------
    >>> round(crossbf.proportion(19, 20).bf10)
    662
    """
    success = None if success is None else str(success)
    arguments = locals() | {"counts": None}
    if n is None and _are_counts(successes, p, counts):
        settings = ProportionSettings.of_call(arguments | _by_label(successes, p))
        return settings.open(settings.load()).result
    if n is None:
        # A column alone has nothing that could show clusters or frequencies.
        keys = arguments | {"successes": None, "independent": True}
        return _of_column(successes, counts, ProportionSettings.for_frame(keys))
    if counts is not None or np.size(looks):
        raise InputError("counts and looks go with a column of outcomes, and not with n.")
    if np.ndim(successes) or np.ndim(n):
        return _of_arrays(successes, n, ProportionOptions.of_call(arguments))
    settings = ProportionSettings.of_call(arguments)
    return settings.open(settings.load()).result


def _are_counts(values: Any, p: Any, counts: Any) -> bool:
    """Say whether these are as many numbers as `p` has categories."""
    if counts is not None or not is_list_like(p) or np.ndim(values) != 1:
        return False
    return len(values) == len(p) and np.asarray(values).dtype.kind in "iuf"


def _by_label(values: Any, p: Any) -> dict[str, Any]:
    """Match a Series of counts to `p` by its labels, since `value_counts` sorts by size."""
    if not isinstance(values, pd.Series) or isinstance(values.index, pd.RangeIndex):
        return {}
    if not isinstance(p, Mapping | pd.Series) and len(set(p)) == 1:
        p = dict(zip(values.index, p, strict=True))
    if not isinstance(p, Mapping | pd.Series) or set(dict(p)) != set(values.index):
        raise InputError("These counts have labels, so p must be a mapping with the same ones.")
    return {"p": dict(p), "successes": values[list(dict(p))].tolist()}


def _of_column(outcomes: Any, counts: Any, settings: ProportionSettings) -> Result:
    if np.ndim(outcomes) != 1:
        raise InputError("Give successes and n, or a column with each trial's outcome.")
    column = pd.Series(outcomes)
    name = "the outcome" if column.name is None else str(column.name)
    frame = column.to_frame(name)
    if counts is not None:
        frame["counts"] = beside(outcomes, counts, "counts").to_numpy()
    roles = Roles.of_cases([name], None if counts is None else "counts")
    return settings.analyse_frame(frame, roles)


def _of_arrays(successes: Any, n: Any, options: ProportionOptions) -> Batch:
    if not isinstance(options.p, float):
        raise InputError("With several categories under p, give their counts and no n.")
    successes, n = whole_counts(successes, "successes"), whole_counts(n, "n")
    try:
        successes, n = np.broadcast_arrays(successes, n)
    except ValueError:
        raise InputError("successes and n must have matching shapes.") from None
    if (successes > n).any() or not n.all():
        raise InputError("Each n must be at least 1, and at least its successes.")
    prior = options.shift_prior
    samples = Proportions(successes.ravel(), n.ravel(), options.p)
    log_bf10, error = samples.log_bf10(prior.scale, prior.side)
    model, against = (f"the chance is {claim}" for claim in claims_about(options.p, prior.side))
    return Batch(
        log_bf10=log_bf10.reshape(n.shape),
        error=error.reshape(n.shape),
        model=model,
        against=against,
        prior=prior_in_words(prior.scale),
        n_used=n,
    )
