"""The result of a test of a proportion."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from crossbf import apa
from crossbf.data.tally import Tally
from crossbf.engines.effect_size import EffectPosterior
from crossbf.engines.proportion import Proportions, log_prior
from crossbf.numerics.arrays import Floats
from crossbf.report import figures, wording
from crossbf.report.sizes import Size, UpToOne
from crossbf.results.one_effect import OneEffect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CITED = "Morey & Rouder, 2026"
# The prior's density may be infinite at 0 and 1, so the figure stops this far from them.
_EDGE = 1e-12


@dataclass(frozen=True, repr=False, kw_only=True)
class ProportionResult(OneEffect):
    """The evidence about a chance of success, which `effect_size` estimates."""

    sample: Proportions
    scale: float
    side: int
    tally: Tally
    statistics = ("successes", "n", "p")

    @property
    def successes(self) -> int:
        return int(self.sample.successes.item())

    @property
    def n(self) -> int:
        return int(self.sample.n.item())

    @property
    def p(self) -> float:
        """The chance under the null."""
        return self.sample.null

    @property
    def null_value(self) -> float:
        return self.p

    @cached_property
    def posterior(self) -> EffectPosterior:
        of_shift = self.sample.posterior(self.scale)
        chance = self.sample.chance(of_shift.effect)
        slope = np.maximum(chance * (1 - chance), _EDGE)
        return EffectPosterior(chance, of_shift.density / slope, of_shift.cumulative)

    @cached_property
    def log_bf_other_side(self) -> float:
        if self.side == 0 or self.log_bf10 >= 0:
            return -math.inf
        return self.sample.log_bf10(self.scale, -self.side)[0].item()

    @property
    def sizes(self) -> list[Size]:
        return [UpToOne("θ", *self.effect_size)]

    @property
    def _observed(self) -> str:
        return f"{self.successes:,} of {self.n:,} ({100 * self.successes / self.n:.3g}%)"

    @property
    def facts(self) -> dict[str, str]:
        return super().facts | {"Chance": f"{self.effect_size}; observed {self._observed}"}

    @property
    def read(self) -> dict[str, str]:
        of_file = super().read
        return of_file | {"Rows": self.tally.account} if of_file else {}

    def passage(self) -> apa.Passage:
        method = [
            f"We ran a {'one' if self.side else 'two'}-sided Bayesian test of a proportion "
            f"(N = {self.n:,}), with a {self.prior} ({_CITED}).",
            *self._on_the_rows,
        ]
        estimate = apa.estimate("θ", self.effect_size, bounded=True)
        results = (
            f"The observed count was {self._observed}. There was {self.evidence}, "
            f"{apa.factor(self.log_bf10)}. "
            + wording.unrestricted(f"the estimated chance was {estimate}", self.side)
        )
        return apa.Passage(method, [results], self.notes, self.error, [_CITED])

    def posterior_figure(self) -> "Figure":
        def log_density(chance: Floats) -> Floats:
            inside = np.clip(chance, _EDGE, 1 - _EDGE)
            shift = logit(inside) - logit(self.p)
            return log_prior(shift, self.scale) - np.log(inside * (1 - inside))

        ratio, label = None if self.side else self.log_bf10, wording.sentence(self.effect)
        return figures.prior_and_posterior(
            self.posterior, log_density, label, ratio, point=self.p, limits=(0, 1)
        )
