"""A formula's study as a user states it, without a pilot: its layout and its true values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crossbf.data.simulate import nested_cells
from crossbf.data.transforms import transformed
from crossbf.errors import InputError, suggestion
from crossbf.model.cells import contrasts
from crossbf.model.contrasts import at_values, columns_at, sd_per_step
from crossbf.model.design import Design
from crossbf.model.factors import Factor, combinations_of
from crossbf.model.families import BINOMIAL, GAUSSIAN, NEGATIVE_BINOMIAL, ORDINAL, Family
from crossbf.model.formula import Formula
from crossbf.model.specification import Term
from crossbf.model.stated_terms import named_terms
from crossbf.model.terms import by_grouping, group_terms
from crossbf.model.variables import Number, Variable
from crossbf.numerics.arrays import Floats, Ints
from crossbf.replicates.generating import GeneratingModel, StudyRows
from crossbf.replicates.keys import ROWS, TRIALS, Counts, StatedTruth
from crossbf.replicates.pilot_layout import refuse_if_large

_NEEDS = {"sd": GAUSSIAN, "dispersion": NEGATIVE_BINOMIAL, "categories": ORDINAL}
_NEGLIGIBLE = 1e-9
_MOST_LOG_SD = 5


class StatedLayout:
    """A formula's groupings, fully crossed, with its predictors where the user has placed them.

    A predictor with a slope is a number, and any other is a factor. A factor or a number with
    `values` has its `points` in equal shares, and any other number is standard normal.
    """

    def __init__(
        self, formula: Formula, stated: StatedTruth, family: Family, out_of: str | None
    ) -> None:
        self.formula, self.stated, self.family, self.out_of = formula, stated, family, out_of
        self.groupings = [x for x in formula.grouping_columns if x not in formula.predictors]
        numbers = {name for term in stated.slopes for name in term.split(":")}
        self.numbers = [name for name in formula.predictors if name in numbers]
        self.factors = [name for name in formula.predictors if name not in numbers]
        for conflict in self._conflicts():
            raise InputError(f"simulate: {conflict}")
        levels, self.means = nested_cells(stated.means, self.factors, "means")
        if formula.transform:
            self.means = transformed(
                self.means.ravel(), formula.transform, lambda _: "means"
            ).reshape(self.means.shape)
        self.points: dict[str, list[Any]] = dict(zip(self.factors, levels, strict=True))
        self.points |= stated.values
        self.variables = {name: self._variable(name) for name in formula.predictors}

    def _conflicts(self) -> Iterator[str]:
        formula, stated = self.formula, self.stated
        if formula.powers or formula.offset:
            yield "a formula with a power or an offset needs a pilot."
        is_computed = formula.response in formula.derived and not formula.transform
        if is_computed and self.family is GAUSSIAN:
            yield "the response must be a name, or its log or sqrt, so that means have its units."
        for name, family in _NEEDS.items():
            if (getattr(stated, name) is None) == (self.family is family):
                yield f"give {name} if, and only if, the family is {family.name}."
        if (
            formula.transform == "log"
            and max([stated.sd or 0, *stated.sds.values()]) > _MOST_LOG_SD
        ):
            yield "these SDs are too large for logs, where 0.2 is a spread of about 20%."
        if stated.categories and abs(sum(stated.categories) - 1) > 0.02:
            yield "the shares under categories must add up to 1."
        placed = [*chain(*stated.between.values()), *stated.within, *stated.counterbalanced]
        sloped = [name for term in stated.slopes for name in term.split(":")]
        for key, names, known, what in (
            ("slopes", sloped, set(formula.predictors) - formula.factors, "numeric predictor"),
            ("values", stated.values, self.numbers, "predictor with a slope"),
            ("between", stated.between, self.groupings, "grouping"),
            ("between, within or counterbalanced", placed, formula.predictors, "predictor"),
            (
                "counterbalanced",
                stated.counterbalanced,
                [*self.factors, *stated.values],
                "condition",
            ),
        ):
            for name in set(names).difference(known):
                hint = suggestion(name, known) if known else ""
                yield f"{key} names {name!r}, which is no {what}. {hint}".strip()
        if placed and not self.groupings:
            yield "without groupings, all predictors vary between rows, and need no place."
        for name in formula.predictors if self.groupings else ():
            if placed.count(name) != 1:
                yield (
                    f"name {name} once: under within, under counterbalanced, or as in between: "
                    f"{{{self.groupings[0]}: [{name}]}}."
                )
        if stated.counterbalanced and len(self.groupings) < 2:
            yield "counterbalanced needs two groupings, such as subjects and items."

    def _variable(self, name: str) -> Variable:
        if name in self.factors:
            return Factor(name, tuple(self.points[name]), np.arange(len(self.points[name])))
        return Number.of(name, np.array(self.points.get(name, [-1.0, 1.0])))

    def draw(self, size: Counts, rng: np.random.Generator) -> StudyRows:
        """Lay out a study of this size."""
        stated, counted = self.stated, self.groupings or [ROWS]
        for name in set(counted).difference(size):
            raise InputError(f"simulate: n must give the number of {name.strip('`')}.")
        if self.out_of and TRIALS not in size:
            raise InputError(f"simulate: trials must give the number in {self.out_of}.")
        within = [name for name in stated.within if name in self.points]
        shape = [*map(size.__getitem__, counted), *(len(self.points[x]) for x in within)]
        shape.append(1 if self.out_of else size.get(TRIALS, 1))
        refuse_if_large(math.prod(shape))
        grid = np.indices(shape).reshape(len(shape), -1)
        codes = dict(zip([*counted, *within], grid, strict=False))
        normals = {x: rng.normal(size=grid.shape[1]) for x in stated.within if x not in within}

        turn = np.zeros(grid.shape[1], np.int64)
        for grouping in counted:
            names = stated.between.get(grouping, []) if self.groupings else list(self.variables)
            dealt, rounds = self._dealt(codes[grouping], names)
            codes, turn = codes | dealt, turn + rounds
            nested = (group.by for group in self.formula.groups if grouping in group.by)
            by = min(nested, key=len, default=[ROWS])
            units = combinations_of([codes[name] for name in by if name in codes], turn.size)
            normals |= {x: rng.normal(size=units.max() + 1)[units] for x in names if x not in dealt}
        codes |= self._dealt(turn, stated.counterbalanced)[0]
        return self._rows(codes, normals, size)

    def _dealt(self, turns: Ints, names: list[str]) -> tuple[dict[str, Ints], Ints]:
        """Deal out the cells of some predictors in turn. Also count the full rounds before each."""
        codes = {}
        for name in filter(self.points.__contains__, names):
            turns, codes[name] = np.divmod(turns, len(self.points[name]))
        return codes, turns

    def _rows(
        self, codes: Mapping[str, Ints], normals: Mapping[str, Floats], size: Counts
    ) -> StudyRows:
        table: dict[str, Any] = {name: codes[name] for name in self.groupings}
        columns = {}
        for name, variable in self.variables.items():
            if isinstance(variable, Factor):
                table[name] = pd.Categorical.from_codes(
                    codes[name], pd.Index(variable.levels), True
                )
                columns[name] = contrasts(variable)[codes[name]]
            else:
                table[name] = normals[name] if name in normals else self._planned(name)[codes[name]]
                columns[name] = columns_at(variable, table[name])
        table |= {self.out_of: size[TRIALS]} if self.out_of else {}
        return StudyRows(pd.DataFrame(table), columns)

    def _planned(self, name: str) -> Floats:
        return np.array(self.points[name])

    def placeholder(self, size: Counts) -> pd.DataFrame:
        """Return a study's table with any response that suits the family, to make a design of."""
        rng = np.random.default_rng(0)
        frame = self.draw(size, rng).frame
        values = np.arange(len(frame)) % len(self.stated.categories or "01")
        response = rng.normal(size=len(frame)) if self.family is GAUSSIAN else values
        return frame.assign(**{self.formula.response: response})

    # The true values

    def generating_model(self, design: Design) -> GeneratingModel:
        """Return what was stated, given the design of a `placeholder`."""
        stated = self.stated
        for factor in design.factors:
            if len(factor) < len(self.points[factor.name]):
                raise InputError(f"simulate: n is too small for the levels of {factor.name}.")
        ratings = tuple(str(i + 1) for i, _ in enumerate(stated.categories or ()))
        response = replace(design.response, centre=0.0, unit=1.0, categories=ratings)
        design = replace(design, variables=self.variables, response=response)
        noise = np.array([stated.sd or stated.dispersion or 1.0])
        return GeneratingModel(design, self._fixed(design)[None], self._covariances(design), noise)

    def _fixed(self, design: Design) -> Floats:
        """Fit the formula to the stated means and slopes, in all cells and an SD to each side."""
        axes = [*map(range, self.means.shape), *[(-1.0, 1.0)] * len(self.numbers)]
        at = dict(zip([*self.factors, *self.numbers], np.array([*product(*axes)]).T, strict=True))
        cells, columns, numbers = tuple(at[x].astype(int) for x in self.factors), {}, {}
        for name, variable in self.variables.items():
            if isinstance(variable, Factor):
                columns[name] = contrasts(variable)[at[name].astype(int)]
            else:
                columns[name] = at[name][:, None]
                numbers[name] = variable.centre + variable.unit * at[name]
        shares = np.cumsum(self.stated.categories or [])
        thresholds = logit(shares[:-1] / shares[-1:])
        eta = _on_link_scale(self.means, design.family, thresholds)[cells]
        for term, given in self.stated.slopes.items():
            slopes = self._in_cells(given, f"the slopes of {term}")[cells]
            eta = eta + slopes * math.prod(numbers[name] for name in term.split(":"))
        terms = at_values(design, columns)[:, design.n_intercepts :]
        intercept, coefficients = eta.mean(), np.linalg.lstsq(terms, eta - eta.mean())[0]
        coefficients[np.abs(coefficients) < _NEGLIGIBLE * np.abs(eta).max()] = 0
        first = thresholds - intercept if design.family is ORDINAL else [intercept]
        return np.concatenate([first, coefficients])

    def _in_cells(self, given: Any, what: str) -> Floats:
        if not isinstance(given, dict):
            return np.full(self.means.shape, given)
        levels, values = nested_cells(given, self.factors, what)
        if levels != [self.points[name] for name in self.factors]:
            raise InputError(f"simulate: {what} must list the levels as means does.")
        return values

    def _covariances(self, design: Design) -> dict[tuple[str, ...], Floats]:
        sds = {
            term: sd
            for text, sd in self.stated.sds.items()
            for term in named_terms(text, design.model, "sds")
        }
        terms = group_terms(design.model)
        if sds.keys() != set(terms):
            names = ", ".join(f"'{term.name}'" for term in terms) or "none"
            raise InputError(f"simulate: sds must name just the formula's group terms: {names}.")
        covariances = {}
        for by, of_grouping in by_grouping(design.model).items():
            variances = [(sds[term] / sd_per_step(design, term)) ** 2 for term in of_grouping]
            widths = [design.width(term.columns) for term in of_grouping]
            to_means = _from_zero_to_means(design, of_grouping)
            covariances[by] = (to_means * np.repeat(variances, widths) @ to_means.T)[None]
        return covariances


def _from_zero_to_means(design: Design, terms: Sequence[Term]) -> Floats:
    """Carry a level's effects from where the numbers are zero, as stated, to their means."""
    shifts = {number.name: number.centre / number.unit for number in design.numbers}

    def block(lower: Term, term: Term) -> Floats:
        further = set(term.columns) - set(lower.columns)
        gains = set(lower.columns) <= set(term.columns) and further <= shifts.keys()
        shift = math.prod(map(shifts.__getitem__, further)) if gains else 0
        return shift * np.eye(design.width(lower.columns), design.width(term.columns))

    return np.block([[block(lower, term) for term in terms] for lower in terms])


def _on_link_scale(means: Floats, family: Family, thresholds: Floats) -> Floats:
    """Turn means into linear predictors. Ratings count from 1."""
    if family is GAUSSIAN:
        return means
    low, high = {BINOMIAL: (0, 1), ORDINAL: (1, thresholds.size + 1)}.get(family, (0, 1e9))
    if not ((low < means) & (means < high)).all():
        raise InputError(
            f"simulate: in the {family.name} family, means must lie between {low} and {high:,.0f}."
        )
    if family is not ORDINAL:
        return logit(means) if family is BINOMIAL else np.log(means)
    from scipy.optimize import brentq

    def predictor(mean: float) -> float:
        return brentq(lambda eta: 1 + expit(eta - thresholds).sum() - mean, -99, 99, xtol=1e-14)

    return np.vectorize(predictor)(means)
