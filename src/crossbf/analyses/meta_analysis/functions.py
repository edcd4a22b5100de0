"""A meta-analysis, from Python."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.analyses.meta_analysis.result import EFFECT, prior_in_words
from crossbf.analyses.meta_analysis.settings import MetaOptions
from crossbf.analyses.meta_analysis.studies import FORMS, KEYS, WHICH_FORM
from crossbf.data.dataset import Dataset
from crossbf.engines.meta_analysis import HETEROGENEITY_SCALE
from crossbf.errors import InputError
from crossbf.model.priors import CLAIMS
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import numeric_sample
from crossbf.report.wording import sentence
from crossbf.results.result import Batch


def meta_analysis(
    *,
    effects: ArrayLike | None = None,
    errors: ArrayLike | None = None,
    variances: ArrayLike | None = None,
    t: ArrayLike | None = None,
    n1: ArrayLike | None = None,
    n2: ArrayLike | None = None,
    study: Any = None,
    pooling: str = "averaged",
    alternative: str = "two-sided",
    scale: float | str = "medium",
    heterogeneity_scale: float = HETEROGENEITY_SCALE,
    independent: bool = False,
) -> Any:
    """Compute the Bayes factor for the mean effect of several independent studies.

    Parameters
    ----------
    effects, errors, variances
        Each study's standardised effect, with its standard error or the square of that.
    t, n1, n2
        In place of those: each study's t, and its sample size or its two groups' sizes.
        Arrays of the shape (meta-analyses, studies) give a Bayes factor for each row.
    study
        The studies' names.
    pooling
        "averaged" over a fixed effect and random effects; or "fixed" or "random" alone.
    alternative
        The mean effect's sign under M1: "two-sided", "greater" or "less".
    scale, heterogeneity_scale
        Of the Cauchy prior on the mean effect, and of the prior on the true effects' SD.
    independent
        Rows with the same name are still different samples.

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
    options = MetaOptions.of_call(arguments)
    given = _as_arrays({key: arguments[key] for key in KEYS if arguments[key] is not None})
    if next(iter(given.values())).ndim == 2:
        return _of_rows(given, options)
    frame = pd.DataFrame(given)
    if study is not None:
        if np.shape(study) != (len(frame),):
            raise InputError("study must have a name for each study.")
        frame["study"] = list(study)
    columns = {key: key for key in given}
    analysis = options.of_table(columns, None if study is None else "study", Dataset(frame))
    if not independent:
        analysis.refuse_repeated_studies()
    return analysis.result


def _as_arrays(given: dict[str, ArrayLike]) -> dict[str, Floats]:
    """Check the studies' numbers. A single sample size holds for every study."""
    if tuple(given) not in FORMS:
        raise InputError(sentence(WHICH_FORM))
    arrays = {}
    for key, values in given.items():
        cells = np.array(values, dtype=object, ndmin=1)
        arrays[key] = numeric_sample(cells.ravel(), key).reshape(cells.shape)
    shape = next(iter(arrays.values())).shape
    for key in {"n1", "n2"} & arrays.keys():
        if np.ndim(given[key]) == 0:
            arrays[key] = np.full(shape, arrays[key].item())
    if len(shape) > 2 or any(values.shape != shape for values in arrays.values()):
        raise InputError(f"{' and '.join(given)} must each have a value for every study.")
    return arrays


def _of_rows(given: dict[str, Floats], options: MetaOptions) -> Batch:
    models = options.models_of(given)
    log_bf10, error = models.log_bf10(options.pooling)
    return Batch(
        log_bf10=log_bf10,
        error=error,
        model=f"{EFFECT} is {CLAIMS[models.side]}",
        against=f"{EFFECT} is 0",
        prior=prior_in_words(models, options.pooling),
        n_used=models.studies.count,
    )
