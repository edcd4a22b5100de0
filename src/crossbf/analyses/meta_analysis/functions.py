"""A meta-analysis, from Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.analyses.meta_analysis.result import prior_in_words
from crossbf.analyses.meta_analysis.settings import MetaOptions, MetaSettings
from crossbf.analyses.meta_analysis.studies import KEYS, PAIRS, Given, measure_of
from crossbf.data.dataset import Dataset
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import numeric_sample
from crossbf.results.result import Batch


def meta_analysis(
    frame: pd.DataFrame | None = None,
    *,
    measure: str | None = None,
    effects: ArrayLike | None = None,
    errors: ArrayLike | None = None,
    variances: ArrayLike | None = None,
    t: ArrayLike | None = None,
    means: Sequence[ArrayLike] | None = None,
    sds: Sequence[ArrayLike] | None = None,
    events: Sequence[ArrayLike] | None = None,
    non_events: Sequence[ArrayLike] | None = None,
    n1: ArrayLike | None = None,
    n2: ArrayLike | None = None,
    r: ArrayLike | None = None,
    n: ArrayLike | None = None,
    ratios: ArrayLike | None = None,
    intervals: Sequence[ArrayLike] | None = None,
    study: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    moderators: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    pooling: str = "averaged",
    alternative: str = "two-sided",
    scale: float | str = "medium",
    heterogeneity_scale: float | None = None,
    independent: bool = False,
    looks: int | Sequence[int] = (),
) -> Any:
    """Compute the Bayes factor for the mean effect of several studies.

    Parameters
    ----------
    frame
        A row a study, whose columns the other arguments name. Without it, they hold the values.
        Arrays of the shape (meta-analyses, studies) then give a Bayes factor for each row.
    measure
        "smd", "fisher_z", "log_odds_ratio", "log_risk_ratio", "log_hazard_ratio", or "difference"
        for one in the data's units. It sets the default priors, and the units of the results.
    effects, errors, variances
        Each study's effect, for which 0 means none, with its standard error or the square of that.
    t, n1, n2
        Or each study's t, and its sample size or its two groups' sizes.
    means, sds
        Or the two groups' means and SDs, as a pair each, with `n1` and `n2`.
    events, non_events
        Or the two groups' cases with the outcome, and either those without it or `n1` and `n2`.
    r, n
        Or correlations, with their sample sizes.
    ratios, intervals
        Or ratios, with the two ends of their 95% intervals or with the `errors` of their logs.
    study
        The studies' names.
    cluster
        The samples' names. The effects of one sample are averaged.
    moderators, categorical
        Columns of `frame` that may explain the effects, and those whose numbers name groups.
    pooling
        "averaged" over a fixed effect and random effects; or "fixed" or "random" alone.
    alternative
        The mean effect's sign under M1: "two-sided", "greater" or "less".
    scale, heterogeneity_scale
        Of the Cauchy prior on the mean effect, and of the prior on the true effects' SD.
    independent
        Rows with the same name are still different samples.
    looks
        With a frame, the numbers of studies at which to test too. One number is a step.

    Returns
    -------
    Result
        The evidence for a mean effect in `bf10`, with its estimate in `effect_size`.

    Examples
    --------
    >>> result = crossbf.meta_analysis(t=[2.1, 1.7, 2.4], n1=[30, 25, 40], n2=[30, 25, 40])
    >>> round(result.bf10, 1), round(result.log_bf_fixed, 3)
    (13.9, 4.119)
    """
    arguments = dict(locals())
    given = {key: arguments[key] for key in KEYS if arguments[key] is not None}
    measure_of(given, measure)
    if frame is not None:
        settings = MetaSettings.for_frame(arguments)
        return settings.analyse_frame(frame, settings.roles)
    if moderators or looks:
        raise InputError("moderators and looks need a frame.")
    arrays = _as_arrays(given)
    if any(values.ndim > 1 + (key in PAIRS) for key, values in arrays.items()):
        return _of_rows(arrays, MetaOptions.of_call(arguments))
    labels = {key: arguments[key] for key in ("study", "cluster") if arguments[key] is not None}
    table, names = _as_frame(arrays, labels, str(getattr(effects, "name", None) or "effects"))
    return MetaSettings.for_frame(arguments | names).open(Dataset(table)).result


def _as_arrays(given: dict[str, ArrayLike]) -> dict[str, Floats]:
    """Check the studies' numbers. A single sample size holds for every study."""
    arrays = {}
    for key, values in given.items():
        cells = np.array(values, dtype=object, ndmin=1 + (key in PAIRS))
        if key in PAIRS and len(cells) != 2:
            raise InputError(f"{key} must be a pair, with the values of all studies in each.")
        arrays[key] = numeric_sample(cells.ravel(), key).reshape(cells.shape)
    sizes = {key for key in ("n", "n1", "n2") if key in given and np.ndim(given[key]) == 0}
    shapes = {arrays[key].shape[key in PAIRS :] for key in arrays.keys() - sizes}
    if len(shapes) > 1 or len(shape := shapes.pop()) > 2:
        raise InputError(f"{' and '.join(given)} must each have a value for every study.")
    return arrays | {key: np.full(shape, arrays[key].item()) for key in sizes}


def _as_frame(
    arrays: Given, labels: dict[str, ArrayLike], name_of_effects: str
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return a table of the values, and each key's columns in it."""
    names = {key: [f"{key} 1", f"{key} 2"] if key in PAIRS else [key] for key in [*arrays, *labels]}
    if "effects" in names and name_of_effects not in names:
        names["effects"] = [name_of_effects]  # it may show what they are
    each = (pd.DataFrame(values.T, columns=names[key]) for key, values in arrays.items())
    frame = pd.concat(each, axis=1)
    for key, values in labels.items():
        if np.shape(values) != (len(frame),):
            raise InputError(f"{key} must have a name for each study.")
        frame[key] = np.asarray(values)
    return frame, names


def _of_rows(given: Given, options: MetaOptions) -> Batch:
    studies, measure = options.studies_of(given)
    models = options.models_of(studies, measure)
    log_bf10, error = models.log_bf10(options.pooling)
    model, against = (
        f"the mean {measure.effect} is {each}" for each in measure.claims(models.side)
    )
    return Batch(
        log_bf10=log_bf10,
        error=error,
        model=model,
        against=against,
        prior=prior_in_words(models, options.pooling, measure),
        n_used=studies.count,
    )
