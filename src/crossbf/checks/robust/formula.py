"""A formula with robust errors: the sandwich around its generalised least-squares estimates.

The rows are whitened at the fitted covariances, and clustered by the outermost grouping. For
another family than the Gaussian, the normal working model for each row's likelihood takes the place
of the row.
"""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from crossbf.checks.robust import assumptions, rules, sandwich
from crossbf.checks.robust.assumptions import Assumed, Score
from crossbf.checks.robust.evidence import KNOWN, NEGLIGIBLE
from crossbf.checks.robust.sandwich import ClusteredRows
from crossbf.checks.robust.terms import (
    MAX_NUMBERS,
    IndependentRows,
    TermSandwich,
    default_scales,
    independent_rows,
)
from crossbf.data.transforms import normal_scores
from crossbf.engines.sampled.assembly import assemble, group_places
from crossbf.engines.sampled.fit import SampledFit
from crossbf.engines.sampled.system import System
from crossbf.model.design import Design
from crossbf.model.effects import Effect
from crossbf.model.factors import combinations_of
from crossbf.model.families import GAUSSIAN, Outcome
from crossbf.model.likelihoods import Binomial, Sites
from crossbf.model.terms import EACH_ROW, fixed_terms, group_terms
from crossbf.model.trials import means_by
from crossbf.model.variables import Number
from crossbf.numerics.arrays import Floats, Ints


def robust_fit(fit: SampledFit, forced: bool) -> "IndependentRows | Grouped | None":
    """The robust fit of a formula, or None if its rows fall into no independent clusters.

    Single successes and ratings have none either, since their variance follows from their mean.
    """
    design, family = fit.design, fit.design.family
    if group_terms(design.model):
        if not design.has_clusters:
            return None
        width = sum(grouping.width for grouping in fit.system.sets)
        if max(grouping.levels for grouping in fit.system.sets) * width**2 > MAX_NUMBERS:
            return None
        return (Grouped if family is GAUSSIAN else Generalised)(fit, forced)
    if family.likelihood:
        return Generalised(fit, forced)
    return independent_rows(design, forced) if family is GAUSSIAN else None


def _cells(design: Design, by: Effect | None = None) -> Ints:
    """Each row's cell of the factors, or of those that are constant within a grouping's levels."""
    factors = (
        factor for factor in design.factors if not (by and design.varies_within(by, (factor.name,)))
    )
    return combinations_of([factor.codes for factor in factors], design.n)


def wild_rows(fit: SampledFit) -> Ints:
    """The rows whose residuals are wild, given the groups' effects; or else a wild group's rows."""
    design = fit.design
    if design.family.outcome is Outcome.COUNTS:
        approximation = fit.approximation
        mean = design.response.relative_exposure * np.exp(approximation.eta)
        log_dispersion = approximation.log_dispersion
        variance = mean + (0 if log_dispersion is None else np.exp(2 * log_dispersion) * mean**2)
        return rules.wild_rows(((design.response.values - mean) / np.sqrt(variance))[:, None])
    if design.family is not GAUSSIAN:
        return np.zeros(0, np.int64)  # a bounded response cannot stray
    residuals = fit.residuals()
    if (rows := rules.wild_rows(residuals[:, None])).size or not design.has_clusters:
        return rows
    # With few rows a subject, a slip spreads over all of them.
    codes = design.codes(design.nested_groupings[0])
    sizes = np.sqrt(means_by(residuals**2, codes)) * np.sign(means_by(residuals**3, codes))
    groups = rules.wild_rows(sizes[:, None], means_by(design.fixed_residuals(), codes)[:, None])
    return np.flatnonzero(np.isin(codes, groups))


class Grouped(TermSandwich):
    """The robust fit of a Gaussian formula whose groupings are nested.

    `design` is that of the `fit`, or has other values in the same rows.
    """

    def __init__(self, fit: SampledFit, forced: bool, design: Design | None = None) -> None:
        self.fit, self.design = fit, design or fit.design
        system = assemble(design) if design else fit.system
        terms = list(self.design.places.values())
        super().__init__(self._clusters(system), terms, default_scales(self.design), forced)

    def _clusters(self, system: System) -> ClusteredRows:
        sites = Sites(np.ones(system.n_rows), self.design.response.values)
        grams = _whitened_grams(self.fit, system, sites)
        variance = np.square(np.linalg.qr(_rows_of(grams.sum(axis=0)[None])[0], mode="r")[-1, -1])
        variance /= system.n_rows - system.fixed.width
        within, between = _parts(self.design)
        df = (
            system.n_rows
            - sum(grouping.size for grouping in system.groupings)
            - np.count_nonzero(within)
        )
        places = self.design.places.items()
        slopes = [set(term.columns) for term in group_terms(self.design.model)]
        modelled = {
            int(place): max(float(df), 1.0)
            for term, columns in places
            for place in columns[within[columns] == columns]
            if set(term.columns) not in slopes
        }
        x, y = _with_response(grams / variance)
        plain = system.fixed.columns.T @ system.fixed.columns
        return ClusteredRows(x, y, None, within, between, plain, modelled)

    def wild_rows(self) -> Ints:
        return wild_rows(self.fit)

    def of_ranks(self) -> "Grouped | None":
        """The same fit of the normal scores of the response and of the numeric predictors."""
        design = self.design
        variables = dict(design.variables)
        for number in design.numbers:
            scores = normal_scores(number.values)
            variables[number.name] = Number(
                number.name, (scores - scores.mean()) / scores.std(), 0, 1
            )
        response = replace(design.response, values=normal_scores(design.response.values))
        return Grouped(
            self.fit, self.forced, replace(design, response=response, variables=variables)
        )

    def assumptions(self) -> dict[str, float]:
        """The log Bayes factor against each assumption that applies."""
        design, within = self.design, self.clusters.within
        by, columns = design.nested_groupings[0], design.fixed_columns()[:, 1:]
        of_rows = assumptions.of_residuals([self.fit.residuals()[:, None]], _cells(design), columns)
        codes = design.codes(by)
        _, first = np.unique(codes, return_index=True)
        of_groups = assumptions.of_residuals(
            [means_by(design.fixed_residuals(), codes)[:, None]],
            _cells(design, by)[first],
            columns[first][:, within[1:] == 0],
        )
        scores = {name: of_name + of_groups[name] for name, of_name in of_rows.items()}
        scores[Assumed.SPHERICITY] = self.sphericity_scores()
        return assumptions.log_bfs_against(scores)


class Generalised(Grouped):
    """The robust fit of another family, whose priors are on the scale of its link.

    The working model is only close to the likelihood. So the sandwich counts only where it exceeds
    the model's own variance, and otherwise a test is NaN, which leaves the classical value
    standing.
    """

    def _clusters(self, system: System) -> ClusteredRows:
        sites, columns = self.fit.approximation.sites, system.fixed.columns
        plain = columns.T @ (sites.precision[:, None] * columns)
        if system.groupings:
            x, y = _with_response(_whitened_grams(self.fit, system, sites))
            return ClusteredRows(x, y, None, *_parts(self.design), plain)
        root = np.sqrt(sites.precision)
        return ClusteredRows.of_rows(root[:, None] * columns, sites.shift / root)

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        return self.each, self.each

    def _excess(self, weights: Floats) -> tuple[float, Floats, tuple[Floats, float, float]]:
        """The sandwich's mean ratio to the model's covariance, and then those two."""
        turned, robust = weights @ self.root, self.sandwich(weights, 1.0)
        modelled = turned @ turned.T
        return np.linalg.solve(modelled, robust[0]).trace() / len(weights), modelled, robust

    def covariance(self, weights: Floats) -> tuple[Floats, float, float]:
        ratio, modelled, robust = self._excess(weights)
        is_larger = ratio > 1 + sandwich.STANDARD_ERRORS * math.sqrt(2 / robust[2])
        return robust if is_larger else (modelled, KNOWN, KNOWN)

    def of_ranks(self) -> None:
        return None

    def assumptions(self) -> dict[str, float]:
        each = (self._excess(self.each[places]) for places in self.terms)
        scores = [
            Score(max(math.log(ratio), 0) ** 2 * df / 2, 1, df) for ratio, _, (*_, df) in each
        ]
        return assumptions.log_bfs_against({Assumed.SPREADS: scores})


def _whitened_grams(fit: SampledFit, system: System, sites: Sites) -> Floats:
    """Each outermost level's cross-products of the fixed columns and the response, last.

    The groupings' coefficients are integrated out, from the innermost, at their fitted covariances.
    """
    order = [list(group_places(fit.design)).index(by) for by in fit.design.nested_groupings]
    of_groupings = [system.groupings[i] for i in order]
    each = system.priors(fit.typical_point[None]).precisions
    columns = [*(grouping.columns for grouping in of_groupings), system.fixed.columns]
    root = np.sqrt(sites.precision)[:, None]
    rows = np.hstack([*(root * column for column in columns), sites.shift[:, None] / root])
    # An ordinal model's last rows are the gaps between thresholds, which all levels share.
    n_own = system.likelihood.trials.size if isinstance(system.likelihood, Binomial) else len(rows)
    rows, gaps = rows[:n_own], rows[n_own:, -system.fixed.width - 1 :]
    members = _members(of_groupings[0].codes[:n_own])
    grams = np.stack([members @ (rows * column[:, None]) for column in rows.T], axis=1)
    for (grouping, outer), place in zip(pairwise([*of_groupings, None]), order, strict=True):
        assert grouping is not None
        width, crossed = grouping.width, grams[:, : grouping.width, grouping.width :]
        solved = np.linalg.solve(grams[:, :width, :width] + each[place], crossed)
        grams = grams[:, width:, width:] - crossed.mT @ solved
        if outer:
            parents = np.zeros(grouping.levels, np.int64)
            parents[grouping.codes[:n_own]] = outer.codes[:n_own]
            grams = (_members(parents) @ grams.reshape(grouping.levels, -1)).reshape(
                -1, *grams.shape[1:]
            )
    return grams + gaps.T @ gaps / len(grams)


def _members(codes: Ints) -> sparse.csr_array:
    return sparse.csr_array((np.ones(codes.size), (codes, np.arange(codes.size))))


def _rows_of(grams: Floats) -> Floats:
    """Rows (level, row, column) that have these cross-products, without the rows of zeros."""
    heights, axes = np.linalg.eigh(grams)
    heights = np.where(heights > NEGLIGIBLE**1.3 * heights[:, -1:], heights, 0)
    return (np.sqrt(heights)[:, :, None] * axes.mT)[:, heights.any(axis=0)]


def _with_response(grams: Floats) -> tuple[Floats, Floats]:
    rows = _rows_of(grams)
    return rows[..., :-1].copy(), rows[..., -1].copy()


def _parts(design: Design) -> tuple[Ints, Ints]:
    """The places of each column's within and between part, as `ClusteredRows` has them."""
    outermost = design.nested_groupings[-1]
    varying = {
        name
        for name in design.variables
        if outermost != EACH_ROW and design.varies_within(outermost, (name,))
    }
    columns: list[frozenset[tuple[str, int]]] = [frozenset()] * design.n_intercepts
    for term in fixed_terms(design.model):
        each = product(*(range(design.width((name,))) for name in term.columns))
        columns += (frozenset(zip(term.columns, pairs, strict=True)) for pairs in each)
    within = [frozenset(part for part in column if part[0] in varying) for column in columns]
    between = (column - part for column, part in zip(columns, within, strict=True))
    return np.array(list(map(columns.index, within))), np.array(list(map(columns.index, between)))
