"""The Bayes factor of a published R squared."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbf import apa
from crossbf.analyses.keys.analysis import Published
from crossbf.analyses.keys.common import ScaleKey
from crossbf.engines.subsets import log_bf_of_fit
from crossbf.errors import InputError
from crossbf.model.covariates import NEGLIGIBLE
from crossbf.model.effects import NULL_NAME
from crossbf.model.priors import SLOPE_SCALES, resolve_scale
from crossbf.numerics.checks import bounded_array
from crossbf.records import Tested, inconclusive
from crossbf.report import wording
from crossbf.report.sizes import Size, observed
from crossbf.results.result import Batch, Result
from crossbf.settings import Finite, Flag, Whole, key

_PUBLISHED = Flag(group="from a published R squared, without FILE")
_CITED = "Rouder & Morey, 2012"
_CLAIM = "a link with the predictors, taken together"
_MAX_N = 10**9


@dataclass(frozen=True, repr=False, kw_only=True)
class FitResult(Result):
    """The evidence for a model with all of its `predictors`, against one with none."""

    r_squared: float
    predictors: int

    @property
    def tested(self) -> list[Tested]:
        return [Tested(self.model, _CLAIM, self.log_bf10, self.error)]

    @property
    def sizes(self) -> list[Size]:
        return [observed("R²", self.r_squared)]

    def passage(self) -> apa.Passage:
        method = (
            f"We reanalysed a linear regression (N = {self.n_used:,}), with a {self.prior} "
            f"({_CITED})."
        )
        result = (
            f"There was {wording.evidence_about(self.log_bf10, _CLAIM)}, "
            f"{apa.factor(self.log_bf10)}, R² = {apa.number(self.r_squared, bounded=True)}, with "
            f"{self.predictors:,} in the model."
        )
        general = [wording.NORMAL_PRIORS]
        return apa.Passage([method], [result], self.remarks, self.error, [_CITED], general=general)


class PublishedFit(Published):
    """A published R squared, with the sizes of its sample and its model."""

    r_squared: Finite = key(..., "the plain one, not the adjusted", _PUBLISHED)
    n: Whole = key(..., "the number of observations", _PUBLISHED)
    n_predictors: Whole = key(..., "the number of slopes", _PUBLISHED)
    scale: ScaleKey

    def result(self) -> Result:
        return regression_from_r2(self.r_squared, self.n, self.n_predictors, scale=self.scale)


def regression_from_r2(
    r_squared: Any, n: Any, predictors: Any, *, scale: float | str = "medium"
) -> Any:
    """Compute the Bayes factor for a published regression, against the model with no predictor.

    Parameters
    ----------
    r_squared, n, predictors
        The plain R squared, the number of observations, and the number of slopes. Arrays give a
        Bayes factor for each entry.
    scale
        Of the prior on standardised slopes: "medium" (0.354), "wide", "ultrawide" or a number.

    Returns
    -------
    Result
        The evidence for all predictors together, in `bf10`.

    Examples
    --------
    >>> round(crossbf.regression_from_r2(0.2, 80, 3).bf10, 1)
    41.5
    """
    given = {"r_squared": r_squared, "n": n, "predictors": predictors}
    arrays = [bounded_array(values, name, _MAX_N) for name, values in given.items()]
    try:
        fit, rows, size = np.broadcast_arrays(*arrays)
    except ValueError:
        raise InputError("r_squared, n and predictors must have matching shapes.") from None
    if ((fit < 0) | (fit > 1 - NEGLIGIBLE)).any():
        raise InputError("r_squared must be at least 0 and below 1: a share, not a percentage.")
    if (rows % 1).any() or (size % 1).any() or (size < 1).any() or (rows < size + 2).any():
        raise InputError("n and predictors must be whole numbers, with n at least predictors + 2.")

    number = resolve_scale(scale, SLOPE_SCALES)
    value, error = log_bf_of_fit(1 - fit.ravel(), rows.ravel(), size.ravel(), number)
    names: dict[str, Any] = {
        "model": "all predictors",
        "against": NULL_NAME,
        "prior": f"multivariate Cauchy prior on standardised slopes, scale {number:.3g}",
    }
    if fit.ndim:
        shape = fit.shape
        return Batch(
            log_bf10=value.reshape(shape), error=error.reshape(shape), n_used=rows, **names
        )
    return FitResult(
        log_bf10=value.item(),
        error=error.item(),
        n_used=int(rows),
        remarks=tuple(inconclusive(value.item())),
        r_squared=float(fit),
        predictors=int(size),
        **names,
    )
