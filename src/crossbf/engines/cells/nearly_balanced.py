"""One proposal for the g's of every model: their posterior in the nearest balanced design.

There the precision of the residual comes first, then each stratum's g given that, and then each
term's g given both. All are one-dimensional, and their quantile tables serve any model.

The importance weights use the true likelihood, so the coarse grids here cost efficiency at worst.
"""

import math
from functools import partial

import numpy as np

from crossbf.engines.cells.anova_table import AnovaTable
from crossbf.model.effects import Effect, Effects
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quantiles import (
    SCORES,
    draw_from_tables,
    grid_over_mass,
    interpolate_cubic,
    quantile_tables,
)

# The widest step between the nodes of the log precision.
_PRECISION_STEP = 0.1
# The step between the nodes of a stratum's log variance, and how far they reach past its largest
# estimate.
_VARIANCE_STEP, _VARIANCE_MARGIN = 0.15, 10.0
# A term's log g is summed over this many points. A proposal can do with a narrower range than an
# exact integral: it starts this far below the log of the squared scale, and ends so much sooner.
_G_POINTS, _BELOW_SCALE, _SHORTER_TAIL = 80, 5, 14


class _TermTables:
    """The posterior of a tested term's g, at each node of the precision and the stratum's variance.

    A row is one pair of such nodes. `log_integral` is the term's log likelihood with g integrated
    out, of shape (precisions, variances).
    """

    def __init__(
        self, table: AnovaTable, term: Effect, precision: Floats, log_variance: Floats
    ) -> None:
        self.table, self.source, self.n_variances = table, table.sources[term], log_variance.size
        self.precision = np.repeat(precision, self.n_variances)[:, None]
        self.variance = np.tile(np.exp(log_variance), precision.size)[:, None]
        all_rows = slice(None)
        log_g = np.linspace(*self._range(all_rows), _G_POINTS, axis=1)
        values = self._log_density(all_rows, log_g)
        peak, step = values.max(axis=1), log_g[:, 1] - log_g[:, 0]
        total = np.exp(values - peak[:, None]).sum(axis=1) * step
        self.log_integral = (peak + np.log(total)).reshape(precision.size, -1)
        # Few of the rows are ever drawn from, so each gets its table on first use.
        self._table_of_row = np.full(len(log_g), -1)
        self._tables = np.empty((0, SCORES.size))

    def draw(self, precision_node: Ints, variance: Floats, z: Floats) -> tuple[Floats, Floats]:
        """Turn normal scores into log g, with its log density. All have shape (points,)."""
        variance_node = np.minimum(np.log(variance) / _VARIANCE_STEP + 0.5, self.n_variances - 1)
        rows = precision_node * self.n_variances + variance_node.astype(np.int64)
        if (new := np.unique(rows[self._table_of_row[rows] < 0])).size:
            self._table_of_row[new] = len(self._tables) + np.arange(new.size)
            grid = grid_over_mass(partial(self._log_density, new), *self._range(new))
            _, tables = quantile_tables(*grid)
            self._tables = np.vstack([self._tables, tables])
        return draw_from_tables(self._tables, self._table_of_row[rows], z)

    def _range(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        largest_variance = (self.variance[rows] + self.source.ss * self.precision[rows])[:, 0]
        _, upper = self.table.log_g_range(self.source, largest_variance)
        lower = 2 * math.log(self.source.scale) - _BELOW_SCALE
        return np.full_like(upper, lower), upper - _SHORTER_TAIL

    def _log_density(self, rows: Ints | slice, log_g: Floats) -> Floats:
        variance = self.source.variance_with(log_g, self.variance[rows])
        log_likelihood = self.source.log_likelihood(self.precision[rows], variance)
        return log_prior(log_g, self.source.scale) + log_likelihood


class NearlyBalanced:
    """The posterior of any model's g's under an ANOVA table, tabulated so that it can be drawn."""

    def __init__(self, table: AnovaTable) -> None:
        self.table = table
        lower, upper = table.log_precision_range()
        # The log density is of size n, and a cubic's error grows as the step's fourth power.
        step = min(_PRECISION_STEP, table.n**-0.25)
        self.nodes = lower + step * np.arange(math.ceil((upper - lower) / step) + 1)
        self.precision = np.exp(self.nodes)
        self._of_terms: dict[Effect, _TermTables] = {}
        for stratum, terms in table.strata.items():
            largest = 0.0
            if stratum is not None:
                largest_estimate = table.stratum_ss(stratum) / table.residual_ss * table.n
                largest = math.log1p(largest_estimate) + _VARIANCE_MARGIN
            log_variance = np.arange(0, largest + _VARIANCE_STEP, _VARIANCE_STEP)
            for term in terms:
                self._of_terms[term] = _TermTables(table, term, self.precision, log_variance)
        self._of_strata: dict[tuple[Effect, Effects], tuple[Floats, Floats]] = {}

    def draw(self, terms: Effects, z: Floats) -> tuple[Floats, Floats]:
        """Turn (points, terms + 1) normal scores into (points, terms) log g, with its log density.

        The last score draws the precision. Its balanced posterior given the g's is divided out of
        the density, which is then right on average for the g's alone.
        """
        table, column = self.table, {term: i for i, term in enumerate(terms)}
        log_g = np.empty((len(z), len(terms)))
        log_precision, log_density = self._draw_precision(terms, z[:, -1])
        position = (log_precision - self.nodes[0]) / (self.nodes[1] - self.nodes[0])
        node_below = np.clip(position.astype(np.int64), 0, self.nodes.size - 2)
        toward_next = np.clip(position - node_below, 0, 1)
        nearest_node = np.where(toward_next > 0.5, node_below + 1, node_below)

        weighted_ss = np.full(len(z), table.residual_ss)
        for stratum, members in table.strata.items():
            variance = np.ones(len(z))
            if stratum is not None:
                i, error = column[stratum], table.sources[stratum]
                _, tables = self._stratum(stratum, terms)
                log_g[:, i], density = draw_from_tables(tables, node_below, z[:, i], toward_next)
                log_density += density
                variance = error.variance_with(log_g[:, i])
                weighted_ss += error.ss / variance
            for term in members:
                source, own_variance = table.sources[term], variance
                if term in column:
                    i = column[term]
                    log_g[:, i], density = self._of_terms[term].draw(
                        nearest_node, variance, z[:, i]
                    )
                    log_density += density
                    own_variance = source.variance_with(log_g[:, i], variance)
                weighted_ss += source.ss / own_variance

        # Given the g's, the precision times half that sum of squares is Gamma(shape).
        shape, log_gamma = (table.n - 1) / 2, log_precision + np.log(weighted_ss / 2)
        return log_g, log_density - (shape * log_gamma - np.exp(log_gamma) - math.lgamma(shape))

    def _draw_precision(self, model: Effects, z: Floats) -> tuple[Floats, Floats]:
        """Turn normal scores into the log precision, with its log density."""
        values = self.table.log_residual_likelihood(self.nodes)
        values += self._log_terms(None, model, np.ones((self.nodes.size, 1)))[:, 0]
        for stratum in self.table.strata:
            if stratum is not None:
                log_integral, _ = self._stratum(stratum, model)
                values += log_integral
        log_density = partial(interpolate_cubic, self.nodes, values)
        _, tables = quantile_tables(*grid_over_mass(log_density, self.nodes[:1], self.nodes[-1:]))
        return draw_from_tables(tables, np.zeros(z.size, dtype=np.int64), z)

    def _stratum(self, stratum: Effect, model: Effects) -> tuple[Floats, Floats]:
        """The log integral over a stratum's g, and that g's table, at each precision."""
        in_model = tuple(term for term in self.table.strata[stratum] if term in model)
        if (stratum, in_model) not in self._of_strata:
            error = self.table.sources[stratum]

            def log_density(log_g: Floats) -> Floats:
                variance = error.variance_with(log_g)
                value = log_prior(log_g, error.scale) + self._log_terms(stratum, in_model, variance)
                return value + error.log_likelihood(self.precision[:, None], variance)

            bounds = self.table.log_g_range(error, self.table.stratum_ss(stratum) * self.precision)
            grid = grid_over_mass(log_density, *np.broadcast_arrays(*bounds))
            self._of_strata[stratum, in_model] = quantile_tables(*grid)
        return self._of_strata[stratum, in_model]

    def _log_terms(self, stratum: Effect | None, model: Effects, variance: Floats) -> Floats:
        """The log likelihood of a stratum's terms, at (precisions, points) of its variance."""
        total, position = np.zeros_like(variance), np.log(variance) / _VARIANCE_STEP
        for term in self.table.strata[stratum]:
            if term not in model:
                total += self.table.sources[term].log_likelihood(self.precision[:, None], variance)
            elif stratum is None:  # whose variance is always 1, the first node
                total += self._of_terms[term].log_integral[:, :1]
            else:
                total += _interpolate_rows(self._of_terms[term].log_integral, position)
        return total


def _interpolate_rows(values: Floats, position: Floats) -> Floats:
    """Interpolate each row of values linearly, at its row of fractional column indices."""
    cell = np.minimum(position.astype(np.int64), values.shape[1] - 2)
    low, high = (np.take_along_axis(values, cell + i, axis=1) for i in (0, 1))
    return low + (position - cell) * (high - low)
