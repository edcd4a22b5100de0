"""The keys of a correlation's prior, and R's test under it. Several kinds share them."""

from crossbf.analyses.keys.common import ScaleKey
from crossbf.audits.bayesfactor import scale_limit, tail_limit
from crossbf.backends import r
from crossbf.engines.correlation import SCALES, Correlation
from crossbf.model.priors import Alternative, Region, resolve_scale
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import Floats, standardise
from crossbf.settings import Flag, Settings, key


class CorrelationPriorKeys(Settings):
    """The keys of the correlation's prior under M1."""

    alternative: Alternative = key(
        "two-sided", "the sign of the correlation under M1", Flag("two-sided|greater|less")
    )
    scale: ScaleKey

    @property
    def rho_prior(self) -> Prior:
        return Prior(resolve_scale(self.scale, SCALES), (Region.of(self.alternative),))


def prior_in_words(scale: float) -> str:
    """Name the prior under M1."""
    shape = f"{1 / scale:.3g}"
    return f"stretched beta({shape}, {shape}) prior on the correlation, scale {scale:.3g}"


def ask_r(x: Floats, y: Floats, prior: Prior) -> float:
    """Return the log Bayes factor of R's correlationBF."""
    session = r.session()
    vectors = (session.FloatVector(standardise(values)[0]) for values in (x, y))
    ends = session.FloatVector(sorted([0, prior.side])) if prior.side else session.NULL
    return r.first_value("correlationBF", *vectors, rscale=prior.scale, nullInterval=ends)


def accuracy_in_r(prior: Prior) -> float:
    """Return how far R's value may be off. It approximates a one-sided test."""
    return 0.05 if prior.side else 0.002


def limit_in_r(sample: Correlation, prior: Prior) -> str | None:
    """Say why R cannot audit this test. The tests map where it can."""
    two_sided, _ = sample.log_bf10(prior.scale, 0)
    if abs(sample.r) > 0.95 or two_sided > 200:
        return "The correlation is too clear for R, whose formula overflows."
    log_bf10, _ = sample.log_bf10(prior.scale, prior.side)
    return tail_limit(log_bf10, two_sided) or scale_limit([prior.scale])
