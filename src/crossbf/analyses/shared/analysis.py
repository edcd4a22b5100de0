"""An analysis: named models of one set of data, the comparisons between them, and their routes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from crossbf.audits.exact import Exact
from crossbf.audits.route import DirectRoute, Route
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.model.specification import Comparison
from crossbf.records import Integral, Tested
from crossbf.report.report import Plot
from crossbf.results.result import Result

if TYPE_CHECKING:
    from crossbf.data.simulate import Population


class Analysis(ABC):
    """Settings together with their data. Stan, R and plotting load on use, for a quick start."""

    @property
    @abstractmethod
    def headline(self) -> Comparison:
        """The main comparison, whose models are M1 and M0."""

    def in_stan(self) -> Sequence[Route]:
        """List the routes that work from Stan's draws."""
        return []

    def in_r(self) -> Sequence[DirectRoute]:
        """List the routes that call R's BayesFactor."""
        return []


class ExactAnalysis(Analysis):
    """An analysis of a table, whose Bayes factors can be integrated exactly."""

    data: Dataset

    @property
    @abstractmethod
    def result(self) -> Result:
        """The exact result."""

    @property
    def groups(self) -> Groups | None:
        """The measurements that were analysed, for their means and SDs. Counts have none."""
        return None

    @abstractmethod
    def plots(self) -> list[Plot]:
        """List the figures that the analysis can draw."""

    @property
    def comparisons(self) -> list[Comparison]:
        """Every comparison that the summary lists and an audit may check, the headline first."""
        return [self.headline]

    def integrate(self, comparison: Comparison) -> Integral:
        """Return the exact value of one of `comparisons`."""
        return Integral(self.result.log_bf10, self.result.error, self.result.note)

    def superseded(self) -> dict[Comparison, Integral | None]:
        """Return the comparisons whose classical value is not reported, with any robust one."""
        return {}

    def exact(self) -> Exact:
        """Return the exact route."""
        return Exact(self.comparisons, self.integrate, self.superseded())

    def roughly_tested(self) -> list[Tested]:
        """Return `result.tested` to a percent or so, where that is quicker."""
        return self.result.tested


class Replicable(ExactAnalysis):
    """An analysis whose data can be simulated, so that a design can be replicated."""

    @abstractmethod
    def truths_in(self, population: "Population") -> list[tuple[str, bool]]:
        """Word each of `result.tested` to follow "there is no", and say whether it exists."""

    def exact_cost(self) -> float:
        """Return roughly the seconds that `roughly_tested` takes."""
        return 0.01
