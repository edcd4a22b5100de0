"""Which columns are laid out as subjects, items or schools are, and not as measurements."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crossbf.model.covariates import NEGLIGIBLE, centred_in
from crossbf.model.factors import is_nested
from crossbf.model.trials import means_by, subject_cells
from crossbf.numerics.arrays import Floats, Ints

# A column needs the first number of values. From the second, it could name subjects in any layout.
_FEWEST_CLUSTERS, _MANY_CLUSTERS = 5, 15
# The share of rows that must have a value, and the share of values that may occur only once.
_LEAST_SHARE_KNOWN, _MAX_SHARE_SINGLE = 0.9, 0.2
# With more values than this for each row, too many of them must occur only once.
_MAX_SHARE_DISTINCT = 1 / (2 - _MAX_SHARE_SINGLE)
# The SD of clusters' sizes over their mean, up to which they look planned.
_EVEN_SIZES = 0.05
# The chance that IDs in an arbitrary order pass for a measurement, by either of two signs.
_CHANCE_OF_SMOOTHNESS = 0.02


@dataclass(frozen=True)
class IdColumn:
    """A column as a grouping of the rows. Those in which it is empty are one more cluster.

    `codes` and `cells` have each row's cluster and cell of the design. `numbers` has each cluster's
    value, if all are numbers.
    """

    name: str
    codes: Ints
    cells: Ints
    numbers: Floats | None

    @classmethod
    def of(cls, name: str, column: pd.Series, cells: Ints) -> "IdColumn | None":
        """Make the grouping, unless the column is too empty, hardly repeats, or holds fractions."""
        try:
            codes, values = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # a column of lists, say
            return None
        if column.count() < _LEAST_SHARE_KNOWN * codes.size:
            return None
        if len(values) > _MAX_SHARE_DISTINCT * codes.size:
            return None
        # A file's cells come as text, and a decimal comma makes no ID.
        texts = pd.Series(np.asarray(values, dtype=object))
        numbers = pd.to_numeric(texts.astype(str).str.replace(",", "."), errors="coerce")
        if numbers.count() < texts.count():
            return cls(name, codes, cells, None)
        if (numbers % 1 > 0).any():
            return None
        return cls(name, codes, cells, numbers.fillna(math.inf).to_numpy(float))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def _n_units(self) -> int:
        """The number of pairs of cluster and cell that occur."""
        return int(subject_cells(self.codes, self.cells).max()) + 1

    @property
    def is_pairing(self) -> bool:
        """Whether each cluster has exactly one row in each of several cells."""
        n_cells = len(pd.unique(self.cells))
        return n_cells > 1 and self._n_units == self.codes.size == self.sizes.size * n_cells

    @property
    def is_complete(self) -> bool:
        """Whether most clusters have as many cells as any, as the subjects of an experiment do."""
        n_cells = pd.Series(self.cells).groupby(self.codes).nunique()
        return bool(n_cells.median() == n_cells.max())

    @property
    def is_in_runs(self) -> bool:
        """Whether a cluster's rows follow each other, overall or within each cell."""
        return bool(np.count_nonzero(np.diff(self.codes)) < self._n_units)

    def could_be_ids(
        self, predictors: Iterable[Floats], residuals: Floats, known: Sequence[Ints]
    ) -> bool:
        """Judge the layout among the rows or, if the clusters hold whole subjects, among those.

        `known` has the codes of the groupings that the model has already.
        """
        if any(is_nested(self.codes, codes) for codes in known):
            return False
        layout, rows = self, slice(None)
        if inner := [codes for codes in known if is_nested(codes, self.codes)]:
            _, rows = np.unique(min(inner, key=np.max), return_index=True)  # type: ignore[assignment]
            layout = replace(self, codes=self.codes[rows], cells=self.cells[rows])
        sizes = layout.sizes
        # A measurement repeats only by chance, and so has many values that do not.
        if sizes.size < _FEWEST_CLUSTERS or np.mean(sizes == 1) > _MAX_SHARE_SINGLE:
            return False
        if layout.is_in_runs or sizes.std() < _EVEN_SIZES * sizes.mean():
            return True
        # Whole clusters were given a condition, or share a predictor's value.
        if any(self.holds_constant(columns) for columns in predictors):
            return True
        if sizes.size < _MANY_CLUSTERS:
            return False
        return not (self._is_smooth(sizes) or self._is_smooth(means_by(residuals, self.codes)))

    def holds_constant(self, standard: Floats) -> bool:
        """Say whether some standardised columns vary only between the clusters."""
        return bool(standard.any() and centred_in(standard, self.codes).var() < NEGLIGIBLE)

    def _is_smooth(self, of_clusters: Floats | Ints) -> bool:
        """Whether clusters with neighbouring numbers are alike, as a measurement's values are."""
        if self.numbers is None:
            return False
        ordered = ranks(of_clusters)[np.argsort(self.numbers)]
        ordered -= ordered.mean()
        bound = ndtri(1 - _CHANCE_OF_SMOOTHNESS) / math.sqrt(ordered.size)
        return bool(ordered[1:] @ ordered[:-1] > bound * ordered @ ordered)


def ranks(values: Floats | Ints) -> Floats:
    """The ranks, scaled to end at 1. Unlike the values, they make no cluster out of one outlier."""
    # Ties share their mean rank. On a million values, pandas' rank takes three times as long.
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position] / values.size
