"""An ANOVA's Stan program: its data, and its draws in the data's units."""

import math
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import helmert

from crossbf.audits.sampled import Programs
from crossbf.backends.stan.linear import WeightedRows, linear_program, log_jacobian
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.engines.variances import Spreads
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effect, Effects, term_name, tested_models
from crossbf.model.specification import Model, Variances
from crossbf.numerics.arrays import Floats, Ints

_MAX_MATRIX = 5_000_000
_MAX_LEVELS_SHOWN = 200
_OUT_OF_REACH = 10.0  # seconds an iteration: so many that the sweep is declined


class _DesignMatrix:
    """The design matrix of a model: a row for each cell that holds data, if those say it all."""

    def __init__(self, design: CellDesign) -> None:
        self.design = design
        self.units = {unit.name: unit for unit in design.groupings}
        self.factors = {factor.name: factor for factor in design.factors} | self.units
        if not design.is_plain:
            self.sizes, self.y, self.cells = np.ones(design.n), design.y, design.cells
            self.codes = {name: factor.codes for name, factor in self.factors.items()}
            return
        clusters, within = np.nonzero(design.counts)
        self.sizes, self.y = design.counts[clusters, within], design.means[clusters, within]
        self.cells = design.group[clusters] * design.counts.shape[1] + within
        places = np.unravel_index(self.cells, list(map(len, design.factors)))
        self.codes = dict(zip(self.factors, (*places, clusters), strict=False))

    def keeps_indicators(self, name: str) -> bool:
        return self.design.model.random_factors or name in self.units

    def width(self, term: Effect) -> int:
        if (covariates := self.design.covariates) and term == covariates.term:
            return len(covariates.names)
        return math.prod(len(self.factors[f]) - (not self.keeps_indicators(f)) for f in term)

    def basis(self, term: Effect) -> Floats:
        """Map the term's coefficients to its effect in each of its cells: (cells, coefficients)."""
        sizes = {name: len(self.factors[name]) for name in term}
        bases = [np.eye(k) if self.keeps_indicators(f) else helmert(k).T for f, k in sizes.items()]
        return reduce(np.kron, bases)

    def of(self, term: Effect) -> Floats:
        if (covariates := self.design.covariates) and term == covariates.term:
            return covariates.whitened()[0]
        shape = [len(self.factors[name]) for name in term]
        return self.basis(term)[np.ravel_multi_index([self.codes[name] for name in term], shape)]

    def fits(self, terms: Effects) -> bool:
        return self.sizes.size * (1 + sum(map(self.width, terms))) <= _MAX_MATRIX


def _orthogonal_last(gram: Floats) -> tuple[Ints, int]:
    """Order the columns so that they end in mutually orthogonal ones, and count those."""
    chosen: list[int] = []
    for column in range(len(gram) - 1, 0, -1):
        if not (np.abs(gram[column, chosen]) > 1e-9).any():
            chosen.append(column)
    return np.append(np.setdiff1d(np.arange(len(gram)), chosen), chosen).astype(int), len(chosen)


class _Layout(NamedTuple):
    """A model's design matrix, whose first column is the mean's.

    `owner` has each column's term, counted from 1. `order` is the program's order of the columns,
    whose last `n_orthogonal` are orthogonal to each other.
    """

    columns: _DesignMatrix
    matrix: Floats
    owner: Ints
    order: Ints
    n_orthogonal: int


def _layout(design: CellDesign, terms: Effects) -> _Layout:
    columns = _DesignMatrix(design)
    if not columns.fits(terms):
        raise InputError(
            f"The design is too large for Stan: its matrix has over {_MAX_MATRIX:,} numbers. "
            "Leave bridge out of routes."
        )
    matrix = np.hstack([np.ones((columns.sizes.size, 1)), *map(columns.of, terms)])
    owner = np.repeat(np.arange(len(terms) + 1), [1, *map(columns.width, terms)])
    gram = matrix.T @ (columns.sizes[:, None] * matrix)
    return _Layout(columns, matrix, owner, *_orthogonal_last(gram))


def cell_matrix(design: CellDesign) -> Floats:
    """Map the full model's `beta` to the cell means. The shape is (cells, coefficients)."""
    if design.unequal_variances:
        return np.eye(len(design.counts))
    columns, matrix, owner, order, _ = _layout(design, design.terms + design.shared_terms)
    one_each = matrix[np.unique(columns.cells, return_index=True)[1]]
    return np.where(owner <= len(design.terms), one_each, 0)[:, order]


def anova_programs(design: CellDesign) -> Programs:
    """Return how the design's models are stated in Stan, with their cost."""
    return Programs(partial(_program, design), *_cost(design))


def _program(design: CellDesign, model: Model) -> StanModel:
    tested = design.effects_of(model)
    if model.variances is Variances.UNEQUAL:
        return _unequal_program(design, has_effect=bool(tested))
    terms = tested + design.shared_terms
    columns, matrix, owner, order, n_orthogonal = _layout(design, terms)
    if design.is_plain:
        rows = WeightedRows(design.n, matrix[:, order], columns.y, columns.sizes, design.ss_within)
    else:
        rows = WeightedRows.of_observations(matrix[:, order], columns.y)

    def in_data_units(draws: Variables) -> Variables:
        beta = np.stack([draws[f"beta[{place + 1}]"] for place in np.argsort(order)], axis=-1)
        shown = {"mu": design.response.centre + design.response.unit * beta[..., 0]}
        shown["sigma"] = design.response.unit * draws["sigma"]
        for i, term in enumerate(terms, start=1):
            of_covariates = design.covariates and term == design.covariates.term
            label = " + ".join(term) if of_covariates else term_name(term)
            name = "g" if len(terms) == 1 else f"g[{label}]"
            shown[name] = np.exp(draws[f"log_g[{i}]"])
        for i, term in enumerate(tested, start=1):
            effects = design.response.unit * beta[..., owner == i] @ columns.basis(term).T
            cells = product(*(columns.factors[name].levels for name in term))
            prefix = "" if len(tested) == 1 else f"{term_name(term)} = "
            for j, cell in zip(range(_MAX_LEVELS_SHOWN), cells, strict=False):
                shown[f"effect[{prefix}{':'.join(cell)}]"] = effects[..., j]
        if covariates := design.covariates:
            slopes = (
                design.response.unit
                * beta[..., owner == len(tested) + 1]
                @ covariates.whitened()[1].T
            )
            shown |= {f"slope[{name}]": slopes[..., j] for j, name in enumerate(covariates.names)}
        return shown

    by_effect = {design.effect_of(term): term for term in model.terms}
    in_order, term_of_column = [by_effect[term] for term in terms], owner[order][1:].tolist()
    return linear_program(
        rows, in_order, term_of_column, n_orthogonal, design.response.unit, in_data_units
    )


def _unequal_program(design: CellDesign, has_effect: bool) -> StanModel:
    spreads, (factor,) = Spreads.of(design.y, design.cells), design.factors
    data = {"n_columns": len(factor), "size": spreads.n, "group_mean": spreads.means}
    data |= {"ss": spreads.ss, "has_effect": int(has_effect)}

    def in_data_units(draws: Variables) -> Variables:
        shown = {"g": np.exp(draws["log_g[1]"])} if has_effect else {}
        for i, level in enumerate(factor.levels, start=1):
            name = f"mean[{level}]" if has_effect else "mu"
            shown[name] = design.response.centre + design.response.unit * draws[f"beta[{i}]"]
            shown[f"sigma[{level}]"] = (
                design.response.unit * draws["sigma"] / np.sqrt(draws[f"weight[{i}]"])
            )
        return shown

    data |= {"prior_scale": design.scales[design.terms[0]]}
    constant = log_jacobian(design.n, design.response.unit)
    return StanModel(PROGRAMS / "unequal.stan", data, constant, in_data_units)


def _cost(design: CellDesign) -> tuple[float, int]:
    """Estimate the seconds for an iteration of all models with their bridges, and M1's dimension.

    The constants are nanoseconds for the program's operations. benchmarks/costs.py checks them.
    """
    if design.unequal_variances:
        return 2e-4 + 2e-5 * len(design.counts), 2 * len(design.counts) + 2
    if not _DesignMatrix(design).fits(design.terms + design.shared_terms):
        return _OUT_OF_REACH, 0
    data: Any = _program(design, design.model).data
    total, dense = data["n_columns"], data["n_columns"] - data["n_orthogonal"]
    gradient = 3e3 + 100 * total + data["n_cells"] * total + 8 * dense**2 * total
    leapfrogs = 5 + 2 * math.log2(total)
    seconds = 1e-9 * (7e4 + 0.5 * leapfrogs * gradient + 4e3 * total)
    # A rival costs about as much as M1, but for a null that has only a mean.
    n_models = len(tested_models(design.terms))
    if not design.shared_terms:
        n_models -= 1
    return seconds * n_models, total + 1 + data["n_terms"]
