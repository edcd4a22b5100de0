"""The chances of evidence in a study that is still to be run, with equal groups.

A Bayes factor rises with t or F away from one lowest point, so two critical values on each side
settle every outcome. A fixed design then needs only the statistic's distribution.

References
----------
Schönbrodt and Wagenmakers (2018). Psychonomic Bulletin & Review 25, 128-142.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ncfdtr, nctdtr, softmax

from crossbf.models.priors import Region, log_bf_given_g, log_g_range, log_prior
from crossbf.models.ttest.hypotheses import Hypotheses
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quadrature import log_integrate

# Statistics are searched by their inverse hyperbolic sine, up to this.
_REACH = 10.0
_GOLDEN = (math.sqrt(5) - 1) / 2
_STUDIES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Truth:
    """The groups' means in SDs. `sd` is the uncertainty of the effect."""

    means: tuple[float, ...]
    sd: float = 0.0

    @property
    def effect(self) -> float:
        """One mean, the first minus the second, or the highest minus the lowest."""
        first, *others = self.means
        return first - sum(others) if len(others) < 2 else float(np.ptp(self.means))

    def at(self, z: Floats) -> Floats:
        """The means when the effect is `z` of its SDs from the expected one. A row for each z."""
        k = len(self.means)
        pattern = np.eye(k)[0] if k < 3 else np.divide(self.means, self.effect or 1)
        return (self.effect + self.sd * z)[:, None] * pattern


@dataclass(frozen=True)
class PlannedTest:
    """A t-test or, with over two groups, a one-way ANOVA, whose statistic here is the root of F.

    `thresholds` are the logs of the BF10 and the BF01 that count as evidence.
    """

    groups: int
    prior: Hypotheses
    thresholds: tuple[float, float]

    def log_bf10(self, statistic: Floats, n: Floats) -> Floats:
        k, scale = self.groups, self.prior.scale
        if k < 3:
            return self.prior.log_bf10(statistic, n / k, k * (n - 1))[0]
        ratio = np.square(statistic) * (k - 1) / (k * (n - 1))

        def integrand(log_g: Floats, row: Ints) -> Floats:
            inflation = n[row] * np.exp(log_g)
            given_g = log_bf_given_g(inflation, ratio[row], k * n[row] - 1, k - 1)
            return log_prior(log_g, scale) + given_g

        return log_integrate(integrand, *log_g_range(scale, n, ratio))[0]

    def _lowest(self, n: Floats) -> Floats:
        prior = self.prior
        if not (prior.null or prior.location or prior.original):
            return np.full_like(n, -_REACH * prior.alternative[0].side)
        low, high = np.full_like(n, -_REACH), np.full_like(n, _REACH)
        ends = low + (1 - _GOLDEN) * (high - low), low + _GOLDEN * (high - low)
        kept, new = ends
        best = self.log_bf10(np.sinh(kept), n)
        for _ in range(14):
            value = self.log_bf10(np.sinh(new), n)
            kept, worse = np.where(value < best, (new, kept), (kept, new))
            best, above = np.minimum(value, best), worse > kept
            low, high = np.where(above, low, worse), np.where(above, worse, high)
            new = low + high - kept
        return kept

    def critical(self, n: Floats) -> Floats:
        """A row an n: M1 wins outside the first two statistics, and M0 between the last two."""
        lowest = self._lowest(n)
        edges = [np.full_like(n, end) for end in (-_REACH, _REACH)]
        floor, *tops = (self.log_bf10(np.sinh(at), n) for at in (lowest, *edges))
        symmetric = self.groups > 2 or (self.prior.alternative == (Region(),) and not lowest.any())
        columns = []
        for target in (self.thresholds[0], -self.thresholds[1]):

            def miss(x: Floats, n: Floats, target: float = target) -> Floats:
                return np.arcsinh(self.log_bf10(np.sinh(x), n) - target)

            for edge, top in list(zip(edges, tops, strict=True))[symmetric:]:
                found = np.where(floor >= target, np.sinh(lowest), edge * np.inf)
                if (cross := (floor < target) & (target < top)).any():
                    bracket = np.sort([lowest[cross], edge[cross]], axis=0)
                    root = find_root(miss, bracket, args=(n[cross],), tolerances={"xatol": 1e-8})
                    found[cross] = np.sinh(root.x)
                columns += [-found, found] if symmetric else [found]
        return np.column_stack(columns)

    def chances(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        """A row a fixed n: those of evidence for M1, and for M0."""
        k, df, n = self.groups, self.groups * (n[:, None] - 1), n[:, None]
        if k < 3:
            widened = np.sqrt(1 + n / k * truth.sd**2)
            shift, bound = truth.effect * np.sqrt(n / k) / widened, critical / widened
            below = nctdtr(df, shift, bound)
            below = np.where(np.isnan(below), bound > shift, below)  # a tail that underflows
        else:
            z = np.linspace(-6, 6, 601) if truth.sd else np.zeros(1)
            shift = (n * k * truth.at(z).var(axis=1))[:, None]
            bound = np.square(critical.clip(0, 1e150))[..., None]
            below = ncfdtr(k - 1, df[..., None], shift, bound)
            below = np.where(np.isnan(below), bound * (k - 1) > shift, below) @ softmax(-(z**2) / 2)
        inside = below[:, 1::2] - below[:, ::2]
        return np.column_stack([1 - inside[:, 0], inside[:, 1]]).clip(0, 1)

    def stops(
        self, truth: Truth, looks: Floats, critical: Floats, studies: int, rng: np.random.Generator
    ) -> Floats:
        """A row a look: the shares of simulated studies that stop there for M1, and for M0."""
        k, counts = self.groups, np.zeros((looks.size, 2))
        for start in range(0, studies, _STUDIES_AT_ONCE):
            expected = truth.at(rng.standard_normal(min(_STUDIES_AT_ONCE, studies - start)))
            means, ss = np.zeros_like(expected), np.zeros(len(expected))
            for i, (n, more) in enumerate(zip(looks, np.diff(looks, prepend=0), strict=True)):
                gap = expected + rng.standard_normal(means.shape) / math.sqrt(more) - means
                ss += (n - more) * more / n * np.square(gap).sum(axis=1)
                ss += rng.chisquare(k * (more - 1), ss.size) if more > 1 else 0
                means += gap * more / n
                signal = means @ [1, -1][:k] / math.sqrt(k) if k < 3 else means.std(axis=1, ddof=1)
                place = (signal * np.sqrt(n * k * (n - 1) / ss))[:, None] > critical[i]
                for_m1, for_m0 = place[:, 0] == place[:, 1], place[:, 2] != place[:, 3]
                counts[i] += for_m1.sum(), for_m0.sum()
                going = ~(for_m1 | for_m0)
                expected, means, ss = expected[going], means[going], ss[going]
        return counts / studies
