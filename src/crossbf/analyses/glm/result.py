"""The result of a model by formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from crossbf import apa
from crossbf.analyses.glm import priors, words
from crossbf.analyses.glm.studies import FormulaStudies, Planned
from crossbf.checks.omitted_terms import Addition
from crossbf.checks.robust.fit import RobustFit
from crossbf.data.source import ReplicatedFile
from crossbf.engines.effect_size import INTERVAL, estimate_table
from crossbf.engines.fit import Evidence, Fit
from crossbf.model.design import Design
from crossbf.model.families import BINOMIAL, GAUSSIAN
from crossbf.model.terms import GroupTerm, group_terms, normal_terms
from crossbf.model.within_between import Split, splits_in
from crossbf.numerics.arrays import Floats, saturating_exp
from crossbf.questions import slopes
from crossbf.replicates.chances import Chances
from crossbf.replicates.keys import FormulaSimulation
from crossbf.report import tables, wording
from crossbf.report.report import Table
from crossbf.report.sizes import UNITS, Size
from crossbf.report.tables import TextTable
from crossbf.results.linear import LinearResult, Words
from crossbf.results.result import Analysed

if TYPE_CHECKING:
    from crossbf.questions.follow_ups import Answers

_CITED = "Rouder et al., 2012"
_SAME_RANDOM_EFFECTS = "A fixed term's test kept the same random effects in both models."
_CONDITIONAL = (
    "In a generalised mixed model, effects are conditional on the random effects, and not averaged "
    "over the population."
)


class FormulaAnalysis(Analysed, Planned, Protocol):
    """What the result needs of its analysis, `ByFormula`."""

    @property
    def estimates(self) -> Fit: ...
    @property
    def additions(self) -> list[Addition | Split]: ...
    @property
    def why_extended(self) -> apa.Remark: ...
    def further_tests(self, texts: Sequence[str]) -> Evidence: ...
    def group_sds(self) -> dict[GroupTerm, Floats]: ...
    def icc(self) -> dict[str, Floats]: ...


@dataclass(frozen=True, repr=False, kw_only=True)
class GlmResult(LinearResult):
    """The evidence for each term in `tests`, with `coefficients`, `slopes` and `group_sds`.

    `model` is the formula that was fitted, and `log_bf10` is its evidence against the model with
    no fixed term. Effects are differences in the data's units for the Gaussian family, and
    otherwise ratios of odds or of rates.
    """

    design: Design
    analysis: FormulaAnalysis = field(compare=False)
    main_table = "coefficients"

    @property
    def family(self) -> str:
        """That of the model that was fitted."""
        return self.design.family.name

    def drop(self, *terms: str) -> pd.DataFrame:
        """Test terms together, such as "age + sex", or a group's slope, such as "(load | id)".

        Each text gets a row like those of `tests`, with the smaller model as `against`.
        """
        evidence = self.analysis.further_tests(terms)
        rows = [
            (
                test.name,
                test.against.name,
                value.log_bf10,
                saturating_exp(value.log_bf10),
                value.error,
            )
            for test, value in evidence.items()
        ]
        return pd.DataFrame(rows, columns=["effect", "against", "log_bf10", "bf10", "error"])

    def plan(
        self,
        n: int | Sequence[int] | Mapping[str, int | Sequence[int]] | None = None,
        *,
        trials: int | Sequence[int] | None = None,
        effects: Mapping[str, float] | None = None,
        uncertain: bool = True,
        equal_groups: bool = False,
        replicates: int = 500,
        threshold: float | tuple[float, float] = 10,
        seed: int = 1,
    ) -> Chances:
        """Plan a study, with these data as its pilot.

        Parameters
        ----------
        n
            For each grouping, the numbers of its levels in all, or in each level that it is nested
            in. Without groupings, the numbers of rows. What is left out stays as in the pilot.
        trials
            The numbers of trials that a subject has of each item in each condition.
        effects
            For a term, the share of the fitted effect that is taken to be true. 0 is no effect.
        uncertain
            Draw each study's true values from the posterior. Otherwise all have its medians.
        equal_groups
            Give all groups one size, where they would keep their shares of the pilot.
        replicates, seed
            The number of studies of each size, and the seed of their simulation.
        threshold
            The Bayes factor that counts as evidence, or a BF10 and a BF01.

        Returns
        -------
        Chances
            Each effect's chances of compelling and of misleading evidence at each combination of
            the numbers, with `to_frame()`, `plot()` and `summary()`.

        Examples
        --------
        >>> frame = pd.DataFrame({"arm": ["drug", "placebo"], "well": [14, 9], "of": [20, 20]})
        >>> pilot = crossbf.glm(frame, "well ~ arm", out_of="of")
        >>> plan = pilot.plan(trials=[50, 200], effects={"arm": 0.75}, replicates=10)
        >>> plan.to_frame()["n"].tolist()
        ['trials 50', 'trials 200']
        """
        source, recipe = ReplicatedFile.of_call(locals()), FormulaSimulation.of_call(locals())
        studies = FormulaStudies.of_pilot(self.analysis, recipe)
        return Chances(studies, studies.first_replicates(source.replicates or 1), source.threshold)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each term's differences from its first level, or its slope per unit."""
        return slopes.coefficients(self.analysis.estimates)

    @property
    def sizes(self) -> list[Size]:
        transform = self.analysis.data.transform
        return [
            slopes.size_of(test.effect, self.design, self.coefficients, transform)
            for test in self.tested
        ]

    @property
    def sizes_as_text(self) -> list[str]:
        transform = self.analysis.data.transform
        return [
            text or slopes.range_of(test.effect, self.design, self.coefficients, transform)
            for test, text in zip(self.tested, super().sizes_as_text, strict=True)
        ]

    @property
    def has_predictions(self) -> bool:
        return bool(normal_terms(self.design.model))

    def excluding_null(self) -> list[str]:
        null = 0 if self.design.family is GAUSSIAN else 1
        return tables.effects_excluding(null, self.coefficients)

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """The slope of each number that is in an interaction, at each value of its moderators."""
        return slopes.simple_slopes(self.analysis.estimates)

    @cached_property
    def group_sds(self) -> pd.DataFrame:
        """How far each group term varies between levels, on the linear predictor's scale."""
        sds = self.analysis.group_sds()
        return estimate_table(list(sds.values()), term=[term.name for term in sds])

    @cached_property
    def icc(self) -> pd.DataFrame:
        """Each grouping's intraclass correlation, given the fixed terms. Counts have none."""
        shares = self.analysis.icc()
        return estimate_table(list(shares.values()), grouping=list(shares))

    @property
    def _icc_name(self) -> str:
        return "given the fixed effects" + ", on the latent scale" * (
            self.design.family is not GAUSSIAN
        )

    @property
    def facts(self) -> dict[str, str]:
        formula = {"M1": self.model} if self.basis else {}
        return {"Model": words.family(self.design)} | formula | super().facts

    @property
    def tables(self) -> list[Table]:
        size = wording.sentence(self.design.family.link.effect)
        transform, unit = self.analysis.data.transform, self.design.family.link.scale
        if self.design.family is GAUSSIAN:
            unit = f"in {UNITS[transform]}" if transform else "in the data's units"
        sizes = f"{size}s, {unit}" if transform else f"{size}s"
        titles = {"coefficients": f"{sizes}, under the full model"}
        if any(len(term.columns) > 1 for term in self.design.places) and not self.slopes.empty:
            titles["slopes"] = f"{sizes} per unit, by group"
        if group_terms(self.design.model):
            titles["group_sds"] = f"SDs between the groups' levels, {unit}"
            titles["group_sds"] += ", at the numbers' means" * words.has_group_slopes(self.design)
        if group_terms(self.design.model) and not self.icc.empty:
            titles["icc"] = f"Intraclass correlations, {self._icc_name}"
        return [*(self._table(name, title) for name, title in titles.items()), *super().tables]

    def _table(self, name: str, title: str) -> Table:
        def show() -> list[TextTable]:
            table = getattr(self, name)
            labels = table.drop(columns=INTERVAL).rename(columns=str.capitalize)
            if "Effect" in labels:
                crossed = {term.name: apa.crossed(term.columns) for term in self.design.places}
                labels["Effect"] = labels["Effect"].replace(crossed)
            columns = {**labels, **tables.intervals_by_row(table)}
            return [tables.text_table(title, columns, labels.shape[1])]

        return Table(name, f"{title}.", lambda: getattr(self, name), show)

    def words(self, answers: "Answers | None") -> Words:
        design, transform = self.design, self.analysis.data.transform
        closing = list(slopes.by_group(design, self.slopes, transform))
        observed, is_rate = [], design.family is BINOMIAL or design.response.offset
        if self.measured and design.factors and is_rate:
            observed = words.observed_rates(self.measured, design.response)
        elif self.measured and design.factors:
            observed = wording.describe_groups(self.measured)
        if each := [f"{apa.interval(row, bounded=True)}, for {by}" for by, *row in self.icc.values]:
            closing.append(f"The intraclass correlation, {self._icc_name}, was {'; '.join(each)}.")
        is_extended, is_mixed = self.analysis.design is not design, group_terms(design.model)
        numbers = {number.name for number in design.numbers}
        has_numeric_moderator = any(len(numbers & set(term)) > 1 for term in design.fixed_effects)
        return Words(
            self._method(answers),
            [_CITED, words.CITED_FOR_SPLITS] if splits_in(design) else [_CITED],
            on_assumptions=self.analysis.why_extended.sentences if is_extended else (),
            estimates={
                term.name: slopes.of_term(term, design, self.coefficients, transform)
                for term in design.places
            },
            closing=closing,
            general=[
                *([wording.CONTRASTS] if design.factors else ()),
                *([wording.STANDARDISED] if design.numbers else ()),
                *([wording.NORMAL_PRIORS] if design.family is GAUSSIAN else ()),
                wording.EACH_TERM,
                *([wording.USUAL_VALUES] if has_numeric_moderator else ()),
                *([_SAME_RANDOM_EFFECTS] if is_mixed else ()),
                *([_CONDITIONAL] if is_mixed and design.family is not GAUSSIAN else ()),
            ],
            observed=observed,
        )

    def _method(self, answers: "Answers | None") -> list[str]:
        design = self.analysis.design
        levels, rows = words.levels(design), words.observations(design)
        method = [
            f"We fitted a Bayesian {words.family(self.design)}, {design.model.name}, to {rows}.",
            *self._on_the_rows,
            *words.lost_levels(design, self.analysis.data.frame),
            f"Fixed effects had {self.prior} ({_CITED}).",
            *priors.of_random_effects(self.design),
            *priors.of_family(self.design.family),
            *priors.of_additions(self.design, self.analysis.additions, self.weighed),
        ]
        estimates, default = self.analysis.estimates, self.design.with_default_priors()
        if default.model != self.design.model and not isinstance(estimates, RobustFit):
            method.append(f"Estimates came from the default {priors.of_fixed_effects(default)}.")
        method += wording.wider_estimates(estimates.wider_scales)
        if answers and answers.questions.means and levels and self.design.family is not GAUSSIAN:
            method.append("Estimated means are those of a typical level of each grouping.")
        return method
