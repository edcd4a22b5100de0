"""A predictor's two effects: that within the levels of a grouping, and that between them.

People may feel less pain on their more stressful days, though stressed people feel more. One slope
blends the two, and answers neither question. Each level's mean of the predictor, as a further term,
keeps them apart (Mundlak, 1978).
"""

from dataclasses import dataclass, replace

import numpy as np

from crossbf.model.design import Design
from crossbf.model.effects import Effect, term_name
from crossbf.model.formula import written
from crossbf.model.specification import Term
from crossbf.model.terms import NormalTerm, fixed_terms, group_terms
from crossbf.model.trials import means_by
from crossbf.model.variables import Number, Variable
from crossbf.numerics.arrays import Ints


@dataclass(frozen=True)
class LevelMean(Number):
    """For each row, the mean that a `predictor` has in its level of a grouping."""

    predictor: str
    by: Effect


@dataclass(frozen=True)
class Split:
    """The parting of the predictor with this `name`, by the levels of a grouping.

    A number keeps its deviations from the levels' means, so that the means have the slope between
    levels. A factor stays as it is, so its levels' shares have what they add to that within.
    """

    name: str
    by: Effect

    @property
    def assumption(self) -> str:
        """What the model takes for granted without it."""
        return f"one effect of {self.name} within and between the levels of {written(self.by)}"

    def applied_to(self, design: Design) -> Design:
        """Give each fixed term of the predictor a twin, with the levels' means in its place."""
        variable, codes = design.variables[self.name], design.codes(self.by)
        means, shrunk = self._level_means(variable, codes), 1.0
        variables = {**design.variables, **{mean.name: mean for mean in means}}
        if isinstance(variable, Number):
            deviations = variable.values - means_by(variable.values, codes)[codes]
            shrunk = float(deviations.std())
            values, unit = deviations / shrunk, variable.unit * shrunk
            variables[self.name] = replace(variable, values=values, unit=unit)
        fixed = []
        for term in fixed_terms(design.model):
            if self.name in term.columns:
                fixed += [_in_new_unit(term, shrunk), *(self._twin(term, mean) for mean in means)]
            else:
                fixed.append(term)
        return replace(design, variables=variables).with_terms([*fixed, *group_terms(design.model)])

    def _level_means(self, variable: Variable, codes: Ints) -> list[LevelMean]:
        """A number's mean, or the share of each level of a factor but the first."""
        if isinstance(variable, Number):
            columns = {f"mean {self.name}": variable.centre + variable.unit * variable.values}
        else:
            marks = zip(variable.levels, np.eye(len(variable))[:, variable.codes], strict=True)
            columns = {f"share of {self.name} = {level}": mark for level, mark in list(marks)[1:]}
        means = (
            Number.of(f"{name} per {' and '.join(self.by)}", means_by(column, codes)[codes])
            for name, column in columns.items()
        )
        return [LevelMean(**vars(mean), predictor=self.name, by=self.by) for mean in means]

    def _twin(self, term: Term, mean: LevelMean) -> Term:
        columns = tuple(mean.name if name == self.name else name for name in term.columns)
        prior = term.default if isinstance(term, NormalTerm) else term.prior
        return Term(term_name(columns), columns, prior)


def _in_new_unit(term: Term, ratio: float) -> Term:
    """A prior that was stated in the data's units must stay the same in them."""
    if not isinstance(term, NormalTerm):
        return term
    scale, location = ratio * term.prior.scale, ratio * term.prior.location
    return replace(term, prior=replace(term.prior, scale=scale, location=location))


def splits_in(design: Design) -> list[Split]:
    """Those that a design has had."""
    means = (number for number in design.numbers if isinstance(number, LevelMean))
    return list(dict.fromkeys(Split(mean.predictor, mean.by) for mean in means))
