"""The planned studies of an ANOVA or a t-test, whose cells have stated means."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from crossbf.analyses.shared.analysis import ExactAnalysis, Replicable
from crossbf.data.descriptives import listed
from crossbf.data.simulate import Population
from crossbf.data.source import Roles, Simulation
from crossbf.replicates.studies import Account, PlannedStudies, StudySize, TrueEffect
from crossbf.report import tables


class CellStudies(PlannedStudies):
    """The studies of a `recipe`, each of whose sizes is every group's n, or a list with each one's.

    `analysis_of` opens the analysis of a study's long table.
    """

    def __init__(
        self, recipe: Simulation, roles: Roles, analysis_of: Callable[[pd.DataFrame], ExactAnalysis]
    ) -> None:
        self.seed, self.analysis_of = recipe.seed, analysis_of
        given: Any = recipe.n if isinstance(recipe.n, list) else [recipe.n]
        self.population, *_ = [Population.of(recipe, roles, n) for n in given]
        self._groups = {self._size(n): n for n in given}
        self.sizes = sorted(self._groups, key=lambda size: size.rows)

    def _size(self, n: int | list[int]) -> StudySize:
        groups, width = self.population.shape
        label, words = " + ".join(map(str, np.ravel(n))), f"{np.ravel(n)[0]:,} subjects"
        if np.size(n) > 1:
            words = f"groups of {label}"
        elif groups > 1:
            words += f" in each of {groups} groups"
        return StudySize(
            label, words, int(self.population.each(n).sum()) * width, float(np.mean(n))
        )

    def simulate(self, size: StudySize, rng: np.random.Generator) -> Replicable:
        opened = self.analysis_of(self.population.replicate(self._groups[size], rng))
        assert isinstance(opened, Replicable)
        return opened

    @cached_property
    def _example(self) -> Replicable:
        return self.example(self.sizes[0])

    @cached_property
    def truths(self) -> list[TrueEffect]:
        example = self._example
        each = zip(example.roughly_tested(), example.truths_in(self.population), strict=True)
        return [TrueEffect(test.effect, test.claim, *truth) for test, truth in each]

    @cached_property
    def account(self) -> Account:
        population, roles, result = self.population, self.population.roles, self._example.result
        factors = "; ".join(
            f"{name} ({listed(levels)}) {'within' if name in roles.within else 'between'} subjects"
            for name, levels in zip(roles.factors, population.levels, strict=True)
        )
        design = f"{factors}; normal data with an SD of {population.sd:g}"
        if roles.within:
            design += f" and a correlation of {population.correlation:g} between a subject's cells"
        cells = [", ".join(cell) for cell in product(*population.levels)]
        means = [f"{mean:g}" for mean in population.means.flat]
        each = "; ".join(
            f"{mean} for {cell if population.is_named else f'level {cell}'}"
            for cell, mean in zip(cells, means, strict=True)
        )
        columns = {f"{', '.join(roles.factors)} ": cells, "Mean": means}
        return Account(
            design,
            assumed=[f"The cell means were {each}."],
            true_values=tables.text_table("The true means", columns),
            prior=result.prior,
            basis=result.basis if len(self.truths) > 1 else None,
            counted="Subjects in a group, on average" if population.shape[0] > 1 else "Subjects",
        )
