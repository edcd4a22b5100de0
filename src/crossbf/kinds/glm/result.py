"""The result of a model by formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from crossbf import apa
from crossbf.core.follow_ups.result import WithFollowUps
from crossbf.core.result import Analysed, Tested
from crossbf.kinds.glm import estimates, words
from crossbf.kinds.glm.fitted import Fitted, coefficients, slopes
from crossbf.models.glm.design import Design
from crossbf.models.glm.posterior import Estimates, Posterior
from crossbf.models.glm.terms import group_terms
from crossbf.models.specification import Comparison
from crossbf.numerics.arrays import saturating_exp
from crossbf.present import tables, wording
from crossbf.present.report import Table
from crossbf.present.tables import TextTable
from crossbf.routes.exact import Integral

if TYPE_CHECKING:
    from crossbf.core.follow_ups.asking import Answers

_CITED = "Rouder et al., 2012"


class Formula(Analysed, Protocol):
    """What the result needs of its analysis, `ByFormula`."""

    written: Design

    @property
    def fitted(self) -> Fitted: ...
    @property
    def reported(self) -> "Formula": ...
    @property
    def estimates(self) -> Estimates: ...
    @property
    def why_widened(self) -> apa.Remark: ...
    def further_tests(self, comparisons: Sequence[Comparison]) -> dict[Comparison, Integral]: ...


@dataclass(frozen=True, repr=False, kw_only=True)
class GlmResult(WithFollowUps):
    """The evidence for each term in `tests`, with `coefficients`, `slopes` and `group_sds`.

    `model` is the formula that was fitted, and `log_bf10` is its evidence against the model with
    no fixed term. Effects are differences in the data's units for the Gaussian family, and
    otherwise ratios of odds or of rates.
    """

    fitted: Fitted
    evidence: Mapping[Comparison, Integral]
    analysis: Formula = field(compare=False)
    response: str

    @property
    def family(self) -> str:
        """That of the model that was fitted."""
        return self.fitted.model.family

    @property
    def tested(self) -> list[Tested]:
        return words.tested(self.fitted.design, self.fitted.tests, self.evidence)

    def drop(self, *terms: str) -> pd.DataFrame:
        """Test terms together, such as "age + sex", or a group's slope, such as "(load | id)".

        Each text gets a row like those of `tests`, with the smaller model as `against`.
        """
        found = self.analysis.further_tests([self.fitted.comparison_named(text) for text in terms])
        rows = [
            (test.name, test.against.name, own.log_bf10, saturating_exp(own.log_bf10), own.error)
            for test, own in found.items()
        ]
        return pd.DataFrame(rows, columns=["effect", "against", "log_bf10", "bf10", "error"])

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each term's differences from its first level, or its slope per unit."""
        return coefficients(self.analysis.estimates)

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """The slope of each number that is in an interaction, at each value of its moderators."""
        return slopes(self.analysis.estimates)

    @cached_property
    def group_sds(self) -> pd.DataFrame:
        """How far each group term varies between levels, on the linear predictor's scale."""
        return self.analysis.reported.fitted.spreads()

    @property
    def findings(self) -> list[str]:
        findings = []
        for test in self.tested:
            finding = wording.sentence(wording.evidence_about(test.log_bf10, test.claim))
            number = f": BF10 = {wording.either_way(test.log_bf10)}" if self.basis else ""
            findings.append(finding + number)
        return self.with_asides(findings)

    @property
    def basis(self) -> str | None:
        return wording.EACH_EFFECT if len(self.fitted.tests) > 1 else None

    @property
    def facts(self) -> dict[str, str]:
        formula = {"M1": self.model} if self.basis else {}
        return {"Model": words.family(self.fitted.design)} | formula | super().facts

    def show_tests(self) -> list[TextTable]:
        return [tables.effect_table(self.tests)] if self.basis else []

    @property
    def tables(self) -> list[Table]:
        size = wording.sentence(words.EFFECT_SIZES[self.family])
        unit = "in the data's units" if self.family == "gaussian" else words.SCALES[self.family]
        titles = {"coefficients": f"{size}s, under the full model"}
        if any(len(term.columns) > 1 for term in self.fitted.terms) and not self.slopes.empty:
            titles["slopes"] = f"{size}s per unit, by group"
        if group_terms(self.fitted.model):
            titles["group_sds"] = f"SDs between the groups' levels, {unit}"
        return [*(self._table(name, title) for name, title in titles.items()), *super().tables]

    def _table(self, name: str, title: str) -> Table:
        def show() -> list[TextTable]:
            table = getattr(self, name)
            labels = table.drop(columns=["median", "lower", "upper"]).rename(columns=str.capitalize)
            columns = {**labels, **tables.intervals_by_row(table)}
            return [tables.text_table(title, columns, labels.shape[1])]

        return Table(name, f"{title}.", lambda: getattr(self, name), show)

    def main_passage(self, answers: "Answers | None") -> apa.Passage:
        design = self.fitted.design
        transform = self.analysis.data.transform
        results, terms = [], {term.name: term for term in self.fitted.terms}
        for place, test in enumerate(self.tested):
            evidence = wording.evidence_about(test.log_bf10, test.claim)
            results.append(f"There was {evidence}, {apa.factor(test.log_bf10)}{self.aside(place)}.")
            if term := terms.get(test.effect):
                results += estimates.of_term(term, design, self.coefficients, transform)
        results += estimates.by_group(design, self.slopes, transform)
        error = self.tests["error"].max()
        on_assumptions = []
        if self.measured and design.factors and self.family == "binomial":
            results += words.observed_shares(self.measured, design.response)
        elif self.measured and design.factors:
            results += wording.describe_groups(self.measured)
        if self.analysis.written is not design:
            on_assumptions = self.analysis.why_widened.sentences
        return apa.Passage(
            self._method(answers),
            [" ".join(results)],
            self.remarks,
            error,
            [_CITED],
            on_assumptions=on_assumptions,
        )

    def _method(self, answers: "Answers | None") -> list[str]:
        design = self.analysis.written
        levels = words.levels(design)
        rows = f"{design.n:,} observations" + (f" from {apa.joined(levels)}" if levels else "")
        method = [
            f"We fitted a Bayesian {words.family(design)}, {design.model.name}, to {rows}.",
            *self.analysis.data.methods,
            *wording.left_out(self.n_dropped),
            *words.lost_levels(design, self.analysis.data.frame),
        ]
        if design.factors:
            method.append("Factors had orthonormal sum-to-zero contrasts.")
        if design.numbers:
            method.append("Numeric predictors were centred and standardised.")
        method.append(f"Fixed effects had {self.prior} ({_CITED}).")
        kept = ""
        if group_terms(self.fitted.model):
            method.append("Random effects had the default inverse Wishart priors.")
            kept = ", and with the same random effects"
        method.append(f"Each term was tested against the same model without it{kept}.")
        if self.weighed and design is self.fitted.design:
            method.append(words.not_needed([own.name for own in self.weighed]))
        are_classical = isinstance(self.analysis.estimates, Posterior)
        if are_classical and self.analysis.reported.fitted.has_wider_estimates:
            method.append(wording.WIDER_ESTIMATES)
        elif are_classical and self.fitted.has_stated_priors:
            method.append("Estimates come from the model with default priors.")
        if answers and answers.questions.means and levels and self.family != "gaussian":
            method.append("Estimated means are those of a typical level of each grouping.")
        return method

    def to_frame(self) -> pd.DataFrame:
        """Return a row a test."""
        return self.tests
