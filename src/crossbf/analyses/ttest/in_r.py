"""A t-test in R's BayesFactor, and the region in which that is right."""

import math

import numpy as np

from crossbf.audits.bayesfactor import scale_limit
from crossbf.backends import r
from crossbf.engines.ttest import jzs
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.samples import Samples
from crossbf.model.priors import Region, log_cauchy_mass
from crossbf.numerics.arrays import Floats, Ints

# benchmarks/r_region.py maps these. R's own error is no guide, as it shrinks with the evidence.
_MAX_T = {"unrestricted": 30, "restricted": 15}
_LARGE_N = 3000
# From rows to ttestBF's arguments. It takes no mu for independent groups, so that is subtracted.
_SAMPLES = """
function(y, subject, group, mu) {
  means <- function(rows) {
    sums <- rowsum(cbind(y[rows], 1), subject[rows])
    setNames(sums[, 1] / sums[, 2], rownames(sums))
  }
  first <- means(group == 0)
  if (all(group == 0)) return(list(x = first, mu = mu))
  second <- means(group == 1)
  both <- intersect(names(first), names(second))
  if (length(both) == 0) return(list(x = first - mu, y = second))
  list(x = first[both], y = second[both], mu = mu, paired = TRUE)
}
"""


def accuracy(samples: Samples) -> float:
    """Return how far R's log Bayes factor can lie from the truth."""
    return 0.03 if samples.n_effective > _LARGE_N else 0.002


def limit(samples: Samples, prior: Hypotheses) -> str | None:
    """Say why R cannot audit this test."""
    most = _MAX_T["unrestricted" if prior.alternative == (Region(),) else "restricted"]
    if abs(samples.t) > most:
        return f"The effect is too clear for R, whose integral is accurate up to |t| = {most}."
    t, n, df = np.array([[samples.t], [samples.n_effective], [samples.df]])

    def log_share(regions: tuple[Region, ...]) -> float:
        (log_bf,), _ = jzs.log_evidence(t, n, df, prior.scale, regions)
        return log_bf + log_cauchy_mass(regions, prior.scale)

    least = 0.1 if samples.n_effective > _LARGE_N else 1e-4
    compared = filter(None, [prior.alternative, prior.nulls])
    if min(map(log_share, compared)) - log_share((Region(),)) < math.log(least):
        return (
            f"The data leave one hypothesis under {least:g} of the posterior, "
            "a tail that is too small for R's integral at this sample size."
        )
    return scale_limit([prior.scale])


def ttest_bf(
    values: Floats, subjects: Ints, groups: Ints, mu: float, hypotheses: Hypotheses
) -> float:
    """Call `ttestBF`. R itself averages the rows, pairs them and subtracts `mu`."""
    robjects = r.session()
    # A power of two changes no digit, and keeps R's squares of 1e200 finite.
    unit = math.ldexp(1, math.frexp(np.abs(values).max())[1] - 1)
    codes = (robjects.IntVector(column.tolist()) for column in (subjects, groups))
    samples = robjects.r(_SAMPLES)(robjects.FloatVector(values / unit), *codes, mu / unit)
    arguments = dict(zip(samples.names, samples, strict=True))

    def against_zero(region: Region) -> list[float]:
        """Return the log Bayes factor of an effect inside the region, and of one outside it."""
        ends = [region.lower, region.upper]
        interval = robjects.NULL if region == Region() else robjects.FloatVector(ends)
        result = r.call("ttestBF", **arguments, rscale=hypotheses.scale, nullInterval=interval)
        return [float(value) for value, _ in r.table(result).values()]

    if hypotheses.null is None:
        return against_zero(hypotheses.alternative[0])[0]
    null, outside = against_zero(hypotheses.null)
    if len(hypotheses.alternative) == 1:
        outside = against_zero(hypotheses.alternative[0])[0]
    return outside - null
