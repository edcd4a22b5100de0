"""The evidence as the prior's scale changes, and as the sample grows."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Floats, Ints
from crossbf.records import Tested
from crossbf.report import figures
from crossbf.report.progress import progress_bar
from crossbf.report.report import Plot

# A log Bayes factor for each effect, by its name.
LogBfs = dict[str, float]
# About how long the points of one curve may take.
CURVE_SECONDS = 2.5
# Three factors have so many effects. More lines than that could not be read.
_MOST_LINES = 7
_MOST_SIZES, _FEWEST_SIZES = 400, 30
# A curve over sample sizes passes over about this many rows in all, which takes a second or so.
_ROWS_A_CURVE = 60_000_000


@dataclass(frozen=True, kw_only=True)
class Curves:
    """Both curves of an analysis.

    Parameters
    ----------
    at_multiple
        The evidence when each prior scale is multiplied by a number.
    scale
        The prior scale that was used, or None if the terms differ in it.
    on_first
        The evidence from the first so many of what is `counted`, such as subjects.
    first, last
        The smallest and the largest such number.
    n_scales, n_sizes
        The most points that each curve can afford.
    one_at_a_time
        Whether each effect's evidence is for a multiple of its own scale alone.
    running
        A quick stand-in for the evidence, of the shape (sizes from 1, any number of columns), which
        peaks and dips where that does. It picks the sizes where not all can be afforded.
    """

    title: str
    at_multiple: Callable[[float], LogBfs]
    scale: float | None
    on_first: Callable[[int], LogBfs]
    first: int
    last: int
    counted: str
    n_scales: int = 17
    n_sizes: int = _MOST_SIZES
    one_at_a_time: bool = False
    running: Callable[[], Floats | None] = lambda: None

    def by_prior_scale(self) -> pd.DataFrame:
        """Return a row for each multiple of the prior scale, and a column an effect."""
        return _tabulate(self.at_multiple, multiples_of_scale(self.n_scales), "Prior scales")

    def by_sample_size(self) -> pd.DataFrame:
        """Return a row for each sample size, and a column an effect."""
        return _tabulate(self.on_first, self._sizes(), "Sample sizes")

    def _sizes(self) -> Ints:
        """Return all sizes or, if they are too many, each stretch's ends, peaks and dips."""
        first, last = self.first, self.last
        if last - first < self.n_sizes or (running := self.running()) is None:
            return np.unique(np.linspace(last, first, self.n_sizes).round().astype(int))
        n_stretches = max(self.n_sizes // (2 * running.shape[1] + 1), 2)
        # The evidence moves most at the start, so the stretches are even in the root of the size.
        roots = np.linspace(first**0.5, last**0.5, n_stretches + 1)
        edges, turns = np.unique((roots**2).round().astype(int)), []
        for start, end in pairwise(edges):
            stretch = np.nan_to_num(running[start - 1 : end])
            turns.append(start + np.append(stretch.argmin(axis=0), stretch.argmax(axis=0)))
        sizes = np.union1d(edges, turns)
        return np.unique(sizes[np.linspace(-1, -sizes.size, self.n_sizes).round().astype(int)])

    def plots(self) -> list[Plot]:
        """List a figure for each curve."""
        title = self.title + (", as its own scale changes" if self.one_at_a_time else "")
        return [
            Plot(
                "prior_scale",
                "The evidence under other scales of the prior",
                "A conclusion that holds along the curve does not hinge on the prior's scale.",
                lambda: figures.prior_scale(self.by_prior_scale(), self.scale, title),
            ),
            Plot(
                "sequential",
                "The evidence as the sample grows",
                "The rows come in the order of the file, or in that of order_by if it is set.",
                lambda: figures.sequential(self.by_sample_size(), self.counted, self.title),
            ),
        ]


def multiples_of_scale(count: int) -> Floats:
    """Return the multiples of a prior's scale that a curve shows, from a quarter to four."""
    return np.geomspace(0.25, 4, count)


def most_evident(tests: Iterable[Tested]) -> LogBfs:
    """Pick the tests that get a line, and keep their order."""
    log_bfs = {test.effect: test.log_bf10 for test in tests}
    best = sorted(log_bfs, key=log_bfs.__getitem__, reverse=True)[:_MOST_LINES]
    return {effect: log_bf for effect, log_bf in log_bfs.items() if effect in best}


def title_of_terms(count: int) -> str:
    """Return the title of the curves of so many tests, each of one term."""
    some = f" (the {_MOST_LINES} with most evidence)" if count > _MOST_LINES else ""
    return f"Each term, with all the others in the model{some}"


def title_of(comparison: Comparison) -> str:
    """Return the title of the curves of a single comparison."""
    return f"M1: {comparison.model.name}; M0: {comparison.against.name}"


def affordable_sizes(n_rows: int) -> int:
    """Return the number of sizes for a test that costs about one pass over its rows."""
    return max(min(_MOST_SIZES, _ROWS_A_CURVE // n_rows), _FEWEST_SIZES)


def running_from_z(z: Floats) -> Floats:
    """Turn a test statistic after each case into `Curves.running`: itself, and BIC's evidence."""
    return np.column_stack([z, np.square(z) - np.log(np.arange(z.size) + 1)])


def _tabulate(evidence: Callable[[Any], LogBfs], points: Floats | Ints, label: str) -> pd.DataFrame:
    rows = {}
    with progress_bar(label, len(points)) as tick:
        for point in points.tolist():
            with suppress(InputError):  # too few rows to define the model
                rows[point] = evidence(point)
            tick()
    return pd.DataFrame.from_dict(rows, orient="index")
