"""The result of a regression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from crossbf import apa
from crossbf.engines.effect_size import INTERVAL, estimate_table
from crossbf.engines.fit import Fit
from crossbf.model.design import Design
from crossbf.model.effects import term_name
from crossbf.numerics.arrays import Floats
from crossbf.questions.slopes import by_group, simple_slopes
from crossbf.records import format_bf
from crossbf.report import sizes, tables, wording
from crossbf.report.report import Table
from crossbf.report.sizes import NO_SIZE, Size
from crossbf.report.tables import TextTable
from crossbf.results.linear import LinearResult, Words

_FULL_MODEL = "A slope b is that of the full model."


@dataclass(frozen=True, repr=False, kw_only=True)
class RegressionResult(LinearResult):
    """The evidence for each term in `tests`, with its slope in `slopes`.

    `estimate` gives each term's median and 95% interval, in the shape (terms, 3).
    """

    design: Design
    estimate: Callable[[], Floats]
    reported_fit: Callable[[], Fit]
    main_table = "slopes"

    @cached_property
    def simple_slopes(self) -> pd.DataFrame:
        """The slope of each predictor in an interaction, `at` usual values of its moderators."""
        return simple_slopes(self.reported_fit())

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Each slope in the data's units, with all the other terms in the model."""
        return estimate_table(self.estimate(), effect=self._labels)

    def excluding_null(self) -> list[str]:
        return tables.effects_excluding(0, self.to_frame())

    @property
    def sizes(self) -> list[Size]:
        slopes = self.slopes[INTERVAL].to_numpy()
        by_effect = dict(zip(map(term_name, self.design.fixed_effects), slopes, strict=True))
        return [
            Size("b", *by_effect[test.effect]) if test.effect in by_effect else self._size_of_all
            for test in self.tested
        ]

    @property
    def _size_of_all(self) -> Size:
        """The estimate that goes with a test of all predictors together."""
        return NO_SIZE

    def show_tests(self) -> list[TextTable]:
        return []  # the table of slopes has them

    def _show_slopes(self) -> list[TextTable]:
        tests = {test.effect: format_bf(test.log_bf10) for test in self.tested}
        effects = self.design.fixed_effects
        columns = {
            "Predictor": list(map(apa.crossed, effects)),
            "BF10": [tests.get(term_name(effect), "held") for effect in effects],
            **tables.intervals_by_row(self.slopes, "b"),
        }
        return [tables.text_table("Evidence for each predictor, and its slope", columns)]

    @property
    def _labels(self) -> list[str]:
        return list(map(term_name, self.design.fixed_effects))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The same as `slopes`, since no models are averaged over."""
        return self.slopes.copy()

    @property
    def tables(self) -> list[Table]:
        def show_simple() -> list[TextTable]:
            table = self.simple_slopes
            columns = {"Slope of": table["effect"], "At": table["at"]}
            return [
                tables.text_table(
                    "Simple slopes", {**columns, **tables.intervals_by_row(table, "b")}, 2
                )
            ]

        caption, of_simple = "Each term's slope.", "Each slope at values of what it interacts with."
        return [
            Table("slopes", caption, lambda: self.slopes, self._show_slopes),
            Table("coefficients", caption, lambda: self.coefficients),
            Table("simple_slopes", of_simple, lambda: self.simple_slopes, show_simple),
            *self.tables_asked_for,
        ]

    def _words(self, prior: str, cited: str, *details: str) -> Words:
        assert self.analysis is not None
        data, effects = self.analysis.data, self.design.fixed_effects
        ranks = "the ranks of " if data.is_ranked else ""
        design = (
            f"We ran a Bayesian linear regression (N = {self.design.n:,}) of "
            f"{ranks}{self.design.response.name} on {apa.joined(map(apa.crossed, effects))}, with "
            f"{prior} ({cited})."
        )
        slopes = {
            term_name(effect): sizes.with_ratio("b", (b.median, b.lower, b.upper), data.transform)
            for effect, b in zip(effects, self.slopes.itertuples(), strict=True)
        }
        method = [design, *self._on_the_rows, *details]
        general = [wording.STANDARDISED, wording.NORMAL_PRIORS]
        general += [wording.EACH_TERM, _FULL_MODEL] if len(effects) > 1 else []
        return Words(method, [cited], sizes=slopes, general=general)

    def words(self, answers: object) -> Words:
        assert self.analysis is not None
        closing = list(by_group(self.design, self.simple_slopes, self.analysis.data.transform))
        words = self._words(self.prior, "Rouder et al., 2012")
        return replace(words, closing=closing, general=[*words.general, wording.USUAL_VALUES])

    def to_frame(self) -> pd.DataFrame:
        """Return a row a term, with its test and its slope."""
        slopes = self.slopes.assign(effect=list(map(term_name, self.design.fixed_effects)))
        return self.tests.merge(slopes, how="right")
