"""The result of a test of one effect, such as a difference or a correlation, with its estimate."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from crossbf.engines.effect_size import EffectPosterior, EffectSize
from crossbf.records import Tested
from crossbf.report import wording
from crossbf.report.plots import CURVES, posterior_plot
from crossbf.report.report import Plot
from crossbf.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class OneEffect(Result):
    """The evidence about one `effect`, and its estimate from the unrestricted posterior.

    `claims` are what M1 and M0 say that it is. `statistics` names the fields that the table and
    JSON have beside the Bayes factor.
    """

    effect: str
    claims: tuple[str, str]
    statistics: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def posterior(self) -> EffectPosterior:
        """The effect's posterior, with no restriction on its sign or size."""

    @property
    @abstractmethod
    def log_bf_other_side(self) -> float:
        """If the test favours M0, the log evidence for what M1 left out. Otherwise, minus inf."""

    @abstractmethod
    def posterior_figure(self) -> "Figure":
        """Draw the effect's prior and posterior."""

    @property
    def effect_size(self) -> EffectSize:
        """The posterior's median and 95% interval."""
        return self.posterior.summary

    @property
    def evidence(self) -> str:
        """The finding, as a clause."""
        return wording.evidence_that(
            self.log_bf10, self.effect, self.claims, self.log_bf_other_side
        )

    @property
    def clauses(self) -> list[str]:
        return [self.evidence, *super().clauses[1:]]

    @property
    def tested(self) -> list[Tested]:
        return [Tested(self.effect, self.model, self.log_bf10, self.error)]

    @property
    def null_value(self) -> float | None:
        """The effect under M0, if that is a point."""
        return 0.0

    def excluding_null(self) -> list[str]:
        if self.null_value is None or self.log_bf_other_side > 0:  # that has its own remark
            return []
        _, lower, upper = self.effect_size
        return [] if lower < self.null_value < upper else [self.effect]

    def with_advice(self, rival: str = "in the other direction") -> Self:
        """Add the remark that keeps weak or one-sided evidence from being misread."""
        advice = wording.how_to_read(self.log_bf10, self.log_bf_other_side, rival)
        return replace(self, remarks=(*self.remarks, *advice))

    def _statistics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.statistics}

    def to_frame(self) -> pd.DataFrame:
        """Return one row, with the test and the estimate."""
        return super().to_frame().assign(**self._statistics(), **self.effect_size.as_json())

    def values(self) -> dict[str, Any]:
        return super().values() | self._statistics() | {"effect_size": self.effect_size.as_json()}

    def plots(self) -> list[Plot]:
        of_data = self.analysis.plots() if self.analysis else []
        posterior = posterior_plot(self.posterior_figure, title="The posterior of the effect")
        # The first is the main figure, and a curve should not be that.
        shows_data = any(plot.name not in CURVES for plot in of_data)
        return [*of_data, posterior] if shows_data else [posterior, *of_data]
