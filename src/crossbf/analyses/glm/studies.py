"""The planned studies of a formula, from its pilot or from what a user states."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.glm import plan_words, priors, words
from crossbf.analyses.glm.pilot import generating_model
from crossbf.analyses.glm.term_tests import FormulaTests
from crossbf.checks.guard import Guard
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset
from crossbf.errors import InputError, suggestion
from crossbf.model.design import Design
from crossbf.model.specification import Comparison, Term
from crossbf.model.stated_terms import named_terms
from crossbf.model.terms import fixed_terms
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL
from crossbf.replicates.generating import GeneratingModel
from crossbf.replicates.keys import ROWS, TRIALS, Counts, FormulaSimulation
from crossbf.replicates.pilot_layout import PilotLayout, outer_groupings
from crossbf.replicates.stated import StatedLayout
from crossbf.replicates.studies import Account, PlannedStudies, Replicate, StudySize, TrueEffect


class Planned(Replicate, Protocol):
    """What a plan needs of the analysis, `ByFormula`."""

    data: Dataset
    design: Design
    errors: Errors
    as_written: FormulaTests

    @property
    def for_questions(self) -> FormulaTests: ...
    @property
    def reported(self) -> Self: ...
    @property
    def guard(self) -> Guard | None: ...
    def of_table(self, frame: pd.DataFrame) -> Self: ...


class FormulaStudies(PlannedStudies):
    """Studies that have a `layout`, respond as a `model` says, and are treated as `analysis` is."""

    def __init__(
        self,
        analysis: Planned,
        model: GeneratingModel,
        layout: PilotLayout | StatedLayout,
        recipe: FormulaSimulation,
    ) -> None:
        self.analysis, self.layout, self.recipe, self.seed = analysis, layout, recipe, recipe.seed
        self.shares = _shares(recipe.effects, model.design)
        for term, share in self.shares.items():
            model = model.with_share(term, share)
        self.model = model
        self._outer = outer_groupings(analysis.design)
        numbers = recipe.numbers
        self._varied = [counted for counted in numbers if len(numbers[counted]) > 1]
        self._along = next(iter([*self._varied, *numbers]), ROWS)  # the figure's axis
        self._counts = {self._size(counts): counts for counts in recipe.sizes}
        self.sizes = sorted(self._counts, key=lambda size: (size.rows, size.x))

    @classmethod
    def of_pilot(cls, analysis: Planned, recipe: FormulaSimulation) -> Self:
        """Take the model behind the pilot's estimates, with whatever its data called for."""
        check_sizes(recipe, list(outer_groupings(analysis.design)), analysis.design.response.out_of)
        reported = analysis.reported
        fit = reported.for_questions.sampled
        model = generating_model(fit)
        # A test of one side is planned for an effect that lies on the side where the pilot has it.
        sided = {term.name for term in analysis.design.places if term.prior.side}
        for term in fit.design.places:
            if term.name in sided:
                is_positive = model.values_of(term)[:, 0] > 0
                model = model.take(np.flatnonzero(is_positive == (is_positive.mean() > 0.5)))
        layout = PilotLayout(reported.data.frame, fit.design, recipe.equal_groups)
        return cls(analysis, model if recipe.uncertain else model.typical(), layout, recipe)

    def simulate(self, size: StudySize, rng: np.random.Generator) -> Planned:
        for_layout, for_response = rng.spawn(2)
        rows = self.layout.draw(self._counts[size], for_layout)
        return self.analysis.of_table(self.model.respond(rows, for_response))

    @cached_property
    def truths(self) -> list[TrueEffect]:
        return list(map(self._truth, self.analysis.as_written.tests))

    def _truth(self, test: Comparison) -> TrueEffect:
        true_terms = {term.name: term for term in self.model.design.model.terms}
        exists = False
        for term in test.tested_terms:
            values = self.model.values_of(true_terms[term.name])
            exists |= bool((term.prior.side * values > 0 if term.prior.side else values).any())
        claim = words.claim(test.tested_terms, self.model.design)
        effect, had_article = re.subn("^(an?|the) ", "", claim)
        if not had_article:
            effect = f"effect of {claim}"
        elif claim.startswith("the "):
            effect = f"interaction of {apa.joined(test.tested_terms[0].columns)}"
        return TrueEffect(test.name, claim, effect, exists)

    def _name(self, counted: str) -> str:
        outer = self._outer.get(counted)
        return f"{counted} per {outer[-1]}" if outer else counted.strip("`")

    def _size(self, counts: Counts) -> StudySize:
        """Describe a size by two of its layouts, which may differ if the pilot had gaps."""
        frames = [self.layout.draw(counts, self.stream(number)).frame for number in (1, 2)]
        for factor in self.model.design.factors:
            if frames[0][factor.name].nunique() < len(factor):
                raise InputError(f"simulate: n is too small for the levels of {factor.name}.")
        labels = {counted: f"{self._name(counted)} {n}" for counted, n in counts.items()}
        return StudySize(
            label=", ".join(labels.values()) or "as the pilot",
            words=plan_words.size(frames, self.analysis.design),
            rows=len(frames[0]),
            x=counts.get(self._along, len(frames[0])),
            series=", ".join(labels[counted] for counted in self._varied[1:]),
        )

    @cached_property
    def account(self) -> Account:
        design = self.example(self.sizes[-1]).design
        pilot = self.analysis if isinstance(self.layout, PilotLayout) else None
        values = plan_words.TrueValues(self.model, self.analysis.data.transform)
        counted = {ROWS: "Rows", TRIALS: "Trials in a cell"}
        return Account(
            design=plan_words.layout(design),
            assumed=[*self._origin(pilot), *values.sentences(with_means=not pilot)],
            true_values=values.table(),
            prior=priors.of_fixed_effects(design),
            basis=plan_words.tests(self.analysis.errors),
            counted=counted.get(self._along, f"Levels of {self._name(self._along)}"),
            remarks=list(self._doubts(pilot)) if pilot else [],
        )

    def _origin(self, pilot: Planned | None) -> Iterator[str]:
        if pilot:
            yield plan_words.pilot(self.model.design, pilot.design, self.recipe.uncertain)
        if self.shares:
            yield plan_words.shares(self.shares, "the pilot's" if pilot else "that stated")

    def _is_open(self, term: Term) -> bool:
        """Say whether the 95% interval of each of a term's coefficients has zero inside it."""
        _, lower, upper = np.quantile(self.model.values_of(term), MEDIAN_AND_INTERVAL, axis=0)
        return bool(((lower < 0) & (upper > 0)).all())

    def _doubts(self, pilot: Planned) -> Iterator[str]:
        """Say where a plan trusts its pilot too far, or departs from it."""
        shrunk = {term.name for term in self.shares}
        whole = [term.name for term in fixed_terms(pilot.design.model) if term.name not in shrunk]
        if unsure := [term.name for term in self.model.design.places if self._is_open(term)]:
            yield apa.Remark(
                f"The pilot left the direction of {apa.joined(unsure)} open, so some studies had "
                "next to no effect, and some a reversed one.",
                "To plan for the smallest effect that matters to you, reach it with a share under "
                "effects, and set uncertain to false.",
            )
        if whole:
            yield apa.Remark(
                f"We did not scale down the pilot's estimate for {apa.joined(whole)}.",
                "A pilot that looked promising tends to overstate its effects. Under effects, give "
                "each a share, such as 0.5, or 0 for none.",
            )
        assumptions = pilot.guard.assumptions if pilot.guard else []
        if failed := [each.words or each.name for each in assumptions if not each.kept]:
            yield apa.Remark(
                f"The simulated studies have {apa.joined(failed)}, although the pilot spoke "
                "against that, so the real chances may be lower."
            )


def check_sizes(recipe: FormulaSimulation, groupings: list[str], out_of: str | None) -> None:
    """Refuse numbers of things that the formula does not have."""
    for name in recipe.numbers:
        if name == ROWS and groupings:
            raise InputError(f"n must say what it counts, as in {{'{groupings[0]}': {recipe.n}}}.")
        if name not in (ROWS, TRIALS, *groupings):
            hint = suggestion(name, groupings) if groupings else "Give just the numbers of rows."
            raise InputError(f"n names {name!r}, which is not a grouping of the formula. {hint}")
    if recipe.trials and not (groupings or out_of):
        raise InputError("trials needs a grouping, or out_of. Give the numbers of rows as n.")


def _shares(effects: Mapping[str, float], design: Design) -> dict[Term, float]:
    """Find the terms that `effects` names. One that the data called for goes by its full name."""
    by_name = {term.name: [term] for term in design.model.terms}
    return {
        term: share
        for text, share in effects.items()
        for term in by_name.get(text) or named_terms(text, design.model, "effects")
    }
