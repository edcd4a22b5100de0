"""The guard of many correlations. Each pair gets what a test of that pair alone would."""

from collections.abc import Callable
from functools import cache

import numpy as np

from crossbf import apa
from crossbf.analyses.correlation.analysis import Pairs
from crossbf.checks.guard import JACKKNIFE, Guard
from crossbf.checks.robust import rules
from crossbf.checks.robust.rules import Errors
from crossbf.engines.correlation import ObservedCorrelations, Pearson
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import Bools, Floats

_MOST_REASONS = 3


class PairsGuard:
    """The classical and the robust log Bayes factor of each pair, and which one is `reported`.

    `screened` has each pair's effective size, and whether it may have wild rows. Only such a pair
    needs its own analysis, which `pair` opens.
    """

    def __init__(
        self,
        observed: ObservedCorrelations,
        prior: Prior,
        errors: Errors,
        screened: tuple[Floats, Bools],
        pair: Callable[[int], Pairs],
    ) -> None:
        self.pair, (sizes, has_gap) = cache(pair), screened
        robust = Pearson(observed.r.copy(), sizes.copy())
        self.has_wild_rows = np.zeros_like(has_gap)
        for place in np.flatnonzero(has_gap).tolist():
            analysis = pair(place)
            if (wild := analysis.wild_rows()).size and (
                trimmed := analysis.without_if_possible(wild)
            ):
                robust.r[place], robust.n[place] = trimmed.robust.sample.r, trimmed.robust.sample.n
                self.has_wild_rows[place] = True
        self.classical, self.robust = (
            coefficients.log_bf10(prior.scale, prior.side)[0] for coefficients in (observed, robust)
        )
        self.is_robust = rules.differ(self.classical, self.robust) | (errors == "robust")
        r = np.where(self.is_robust, robust.r, observed.r)
        self.reported = Pearson(r, np.where(self.is_robust, robust.n, observed.n))
        self.estimated = Pearson(r, np.where(self.is_robust, robust.n, sizes))

    def of(self, place: int) -> Guard[Pairs]:
        """Return one pair's own guard."""
        guard = self.pair(place).guard
        assert guard is not None
        return guard

    def remarks(self, names: list[str]) -> list[apa.Remark]:
        """Give the reason for each robust result or, if they are many, count them."""
        places = np.flatnonzero(self.is_robust)
        if places.size <= _MOST_REASONS:
            return [
                apa.Remark(f"For {names[place]}: {' '.join(remark.sentences)}", remark.advice)
                for place in places.tolist()
                for remark in self.of(place).remarks([names[place]])
            ]
        fact = f"We report the robust test for {places.size:,} pairs."
        if count := self.has_wild_rows[places].sum():
            fact += f" For {count:,} of those, it left out a few rows that lay far from the rest."
        return [apa.Remark(fact, "crossbf correlation gives the details for any one of them.")]

    @property
    def sentence(self) -> str:
        """The sentence for a paper on how the tests were checked."""
        rest = "other pair's " if self.is_robust.any() else ""
        checked = f"Each test was repeated with {JACKKNIFE.name}"
        if self.is_robust.all():
            return f"{checked}."
        return f"{checked}, which changed no {rest}Bayes factor more than threefold."
