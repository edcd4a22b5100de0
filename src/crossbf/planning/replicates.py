"""Replicates of a design: simulated studies, each analysed as the real one will be."""

from typing import Any

import numpy as np

from crossbf.analyses.keys.analysis import AnalysisSettings
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.shared.analysis import Replicable
from crossbf.data.dataset import Dataset
from crossbf.data.simulate import Population
from crossbf.data.source import Responses
from crossbf.errors import InputError

COLUMNS = ["replicate", "n", "effect", "log_bf10", "error"]
_MAX_HOURS = 1000
_SECONDS_A_ROW = 1e-6


class DesignSweep:
    """The studies that a design's settings ask for.

    Each of `sizes` is every group's n, or a list with each group's own.
    """

    def __init__(self, settings: AnalysisSettings) -> None:
        assert isinstance(settings, TableSettings)
        source = settings.source
        assert isinstance(source, Responses)
        assert source.simulate is not None
        self.settings, self.source, self.recipe = settings, source, source.simulate
        given: Any = self.recipe.n
        sizes = given if isinstance(given, list) else [given]
        populations = [Population.of(self.recipe, settings.roles, size) for size in sizes]
        self.population = populations[0]
        self.sizes = sorted(sizes, key=lambda size: self.population.each(size).sum())

    @property
    def most_rows(self) -> int:
        """The number of rows in the largest study."""
        return self._n_rows(self.sizes[-1])

    def _n_rows(self, size: int | list[int]) -> int:
        return int(self.population.each(size).sum()) * self.population.shape[1]

    def analysis(self, number: int, size: int | list[int]) -> Replicable:
        """Simulate the replicate with this number, and open its analysis."""
        settings, rng = self.settings, np.random.default_rng([self.recipe.seed % 2**32, number])
        frame = self.population.replicate(size, rng)
        opened = settings.open(settings.in_order(Dataset(frame), settings.roles))
        assert isinstance(opened, Replicable)
        return opened

    def seconds_a_replicate(self) -> float:
        """Estimate the cost, and refuse a design that cannot be analysed or not that often."""
        seconds = _SECONDS_A_ROW * sum(map(self._n_rows, self.sizes))
        for size in self.sizes:
            self._refuse_if_slow(seconds)
            seconds += self.analysis(1, size).exact_cost()
        self._refuse_if_slow(seconds)
        return seconds

    def _refuse_if_slow(self, seconds_each: float) -> None:
        if (hours := seconds_each * (self.source.replicates or 0) / 3600) > _MAX_HOURS:
            raise InputError(
                f"These replicates would take over {hours:,.0f} CPU hours, and the limit is "
                f"{_MAX_HOURS:,}. Use fewer replicates or sizes, or equal groups."
            )

    def rows(self, number: int) -> list[tuple[Any, ...]]:
        """Analyse one replicate. Return a row of `COLUMNS` for each size and effect."""
        return [
            (number, size_label(size), test.claim, float(test.log_bf10), float(test.error))
            for size in self.sizes
            for test in self.analysis(number, size).roughly_tested()
        ]


def size_label(size: int | list[int]) -> str:
    """Name a size of study, such as "20" or "20 + 30"."""
    return " + ".join(map(str, np.ravel(size)))
