"""The result of a regression with interactions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crossbf import apa
from crossbf.core.result import Result, Tested
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.terms import Effect, term_name
from crossbf.numerics.arrays import Floats
from crossbf.present import sizes, tables, wording
from crossbf.present.report import Table
from crossbf.present.tables import TextTable

_CITED = "Rouder et al., 2012"


def _claim(term: Effect) -> str:
    first, *others = term
    if not others:
        return f"a slope of {first}"
    return f"a curve in {first}" if others == [first] else wording.interaction(term)


@dataclass(frozen=True, repr=False, kw_only=True)
class ModerationResult(Result):
    """The evidence for each term, with its slope in `coefficients`.

    `log_bf10` is the full model's against the null. `estimate` gives each term's median and 95%
    interval, in the shape (terms, 3).
    """

    evidence: ModelEvidence
    estimate: Callable[[], Floats]
    response: str
    n: int

    @property
    def tested(self) -> list[Tested]:
        tests = self.evidence.term_tests()
        return [Tested(term_name(term), _claim(term), *test) for term, test in tests.items()]

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Each slope under the full model, in the data's units."""
        table = pd.DataFrame(self.estimate(), columns=["median", "lower", "upper"])
        table.insert(0, "effect", [test.effect for test in self.tested])
        return table

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The same as `slopes`, since no models are averaged over."""
        return self.slopes.copy()

    @property
    def findings(self) -> list[str]:
        return self.with_asides(
            f"{wording.sentence(wording.evidence_about(test.log_bf10, test.claim))}: "
            f"BF10 = {wording.either_way(test.log_bf10)}"
            for test in self.tested
        )

    @property
    def basis(self) -> str | None:
        return wording.EACH_EFFECT if len(self.tested) > 1 else None

    def show_tests(self) -> list[TextTable]:
        return [tables.effect_table(self.tests)]

    @property
    def tables(self) -> list[Table]:
        caption = "Each term's slope."
        return [
            Table("slopes", caption, lambda: self.slopes, self._show_slopes),
            Table("coefficients", caption, lambda: self.coefficients),
        ]

    def _show_slopes(self) -> list[TextTable]:
        slopes = self.coefficients
        columns = {"Term": slopes["effect"], **tables.intervals_by_row(slopes, "b")}
        title = "Slopes, under the full model"
        return [tables.text_table(title, columns)]

    def passage(self) -> apa.Passage:
        terms = list(map(apa.crossed, self.evidence.term_tests()))
        method = [
            f"We ran a Bayesian linear regression (N = {self.n:,}) of "
            f"{self.response} on {apa.joined(terms)}, with {self.prior} ({_CITED}).",
            *(self.analysis.data.methods if self.analysis else ()),
            *wording.left_out(self.n_dropped),
            "Each term was tested by comparing the full model with the same model without it.",
        ]
        transform = self.analysis.data.transform if self.analysis else None
        results = [
            f"There was {wording.evidence_about(test.log_bf10, test.claim)}, "
            f"{apa.factor(test.log_bf10)}, "
            f"{sizes.with_ratio('b', (b.median, b.lower, b.upper), transform)}{self.aside(place)}."
            for place, (test, b) in enumerate(
                zip(self.tested, self.slopes.itertuples(), strict=True)
            )
        ]
        error = self.tests["error"].max()
        return self.with_guard(
            apa.Passage(method, [" ".join(results)], self.remarks, error, [_CITED])
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row a term, with its test and its slope."""
        return self.tests.merge(self.coefficients)
