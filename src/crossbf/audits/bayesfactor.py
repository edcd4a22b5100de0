"""The route through R's BayesFactor package, and how far each of its values can be trusted."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from crossbf.audits.route import STANDARD_ERRORS, DirectRoute, Estimate
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Floats

# What R misses by even when its stated error and its spread are tiny: see benchmarks/r_region.py.
_QUADRATURE_ACCURACY = 0.01
_SAMPLER_ACCURACY = 0.02
_SAMPLER_ERRORS = 2.5
_NOT_FINITE = "R gives no finite value here."
_MAD_OF_A_NORMAL = NormalDist().inv_cdf(0.75)


class InR(DirectRoute):
    """A route that calls R's BayesFactor."""

    name = "bayesfactor"
    title = "BayesFactor (R)"


@dataclass
class OneCallInR(InR):
    """For a function of R's that gives the same value every time, within `accuracy` of the truth.

    `log_bf10` calls it for a comparison. `limit` says why R is not to be trusted with these data.
    """

    comparisons: Sequence[Comparison]
    function: str
    log_bf10: Callable[[Comparison], float]
    accuracy: float
    limit: str | None = None

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        return None if required else self.limit

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        rows, error = [], self.accuracy / STANDARD_ERRORS
        for comparison in comparisons:
            value = self.log_bf10(comparison)
            doubt = self.limit or (None if math.isfinite(value) else _NOT_FINITE)
            note = f"R's {self.function}."
            rows.append(Estimate(*comparison.names, value, error, self.accuracy, note, doubt))
        return rows


class Renamed(InR):
    """A route through R whose comparisons' first models go by other names."""

    def __init__(self, route: DirectRoute, rename: Callable[[Comparison], Comparison]) -> None:
        self.route = route
        self.originals = {rename(comparison): comparison for comparison in route.comparisons}
        self.comparisons = list(self.originals)

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        return self.route.declines(self.originals[comparison], required)

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        rows = self.route.estimate([self.originals[comparison] for comparison in comparisons])
        return [
            replace(row, model=comparison.model.name)
            for row, comparison in zip(rows, comparisons, strict=True)
        ]


def scale_limit(scales: Iterable[float]) -> str | None:
    """Say why R cannot audit these prior scales, whose peak its quadrature can miss."""
    within = all(0.1 <= scale <= 3 for scale in scales)
    return None if within else "R is accurate only for prior scales from 0.1 to 3."


def tail_limit(log_bf10: float, log_bf_two_sided: float) -> str | None:
    """Say why R cannot audit a one-sided test, if the data point far the other way."""
    if log_bf10 - log_bf_two_sided < math.log(2e-4):
        return "The tested side has under 0.0001 of the posterior, too small a tail for R."
    return None


def pool_runs(
    values: Floats, stated: Floats, comparison: Comparison, doubt: str | None
) -> Estimate:
    """Make one estimate of R's repeated runs. `values` and `stated` errors have an entry a run."""
    if not np.isfinite(values).all():
        return Estimate(*comparison.names, doubt=doubt or _NOT_FINITE)
    value, error = float(np.median(values)), float(np.median(np.nan_to_num(stated)))
    if np.ptp(values) == 0:
        allowance = STANDARD_ERRORS * error + _QUADRATURE_ACCURACY
        return Estimate(*comparison.names, value, error, allowance, doubt=doubt)
    # R's weights have heavy tails: most runs fall a little low, and a rare one far too high.
    # So repeats do not shrink the error: the median still misses by up to twice one run's.
    spread = float(np.median(np.abs(values - value)) / _MAD_OF_A_NORMAL)
    error = max(error, spread)
    allowance = _SAMPLER_ERRORS * error + _SAMPLER_ACCURACY
    note = f"The median of {len(values)} runs, which spread by {spread:.2g}."
    return Estimate(*comparison.names, value, error, allowance, note, doubt)
