"""The result of a regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crossbf import apa
from crossbf.model.design import Design
from crossbf.model.effects import term_name
from crossbf.numerics.arrays import Floats
from crossbf.report import sizes, tables, wording
from crossbf.report.report import Table
from crossbf.report.tables import TextTable
from crossbf.results.linear import LinearResult, Words


@dataclass(frozen=True, repr=False, kw_only=True)
class RegressionResult(LinearResult):
    """The evidence for each term in `tests`, with its slope in `slopes`.

    `estimate` gives each term's median and 95% interval, in the shape (terms, 3).
    """

    design: Design
    estimate: Callable[[], Floats]

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Each slope in the data's units, with all the other terms in the model."""
        table = pd.DataFrame(self.estimate(), columns=["median", "lower", "upper"])
        table.insert(0, "effect", self._labels)
        return table

    def excluding_null(self) -> list[str]:
        return tables.effects_excluding(0, self.to_frame())

    @property
    def _labels(self) -> list[str]:
        return list(map(term_name, self.design.fixed_effects))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The same as `slopes`, since no models are averaged over."""
        return self.slopes.copy()

    @property
    def tables(self) -> list[Table]:
        def show() -> list[TextTable]:
            columns = {"Term": self.slopes["effect"], **tables.intervals_by_row(self.slopes, "b")}
            return [tables.text_table("Slopes, under the full model", columns)]

        caption = "Each term's slope."
        return [
            Table("slopes", caption, lambda: self.slopes, show),
            Table("coefficients", caption, lambda: self.coefficients),
        ]

    def _words(self, prior: str, cited: str, how_tested: Sequence[str]) -> Words:
        assert self.analysis is not None
        data, effects = self.analysis.data, self.design.fixed_effects
        design = (
            f"We ran a Bayesian linear regression (N = {self.design.n:,}) of "
            f"{self.design.response.name} on {apa.joined(map(apa.crossed, effects))}, with "
            f"{prior} ({cited})."
        )
        slopes = {
            term_name(effect): sizes.with_ratio("b", (b.median, b.lower, b.upper), data.transform)
            for effect, b in zip(effects, self.slopes.itertuples(), strict=True)
        }
        method = [design, *data.methods, *wording.left_out(self.n_dropped), *how_tested]
        return Words(method, [cited], sizes=slopes)

    def words(self, answers: object) -> Words:
        how = "Each term was tested by comparing the full model with the same model without it."
        return self._words(self.prior, "Rouder et al., 2012", [how])

    def to_frame(self) -> pd.DataFrame:
        """Return a row a term, with its test and its slope."""
        slopes = self.slopes.assign(effect=list(map(term_name, self.design.fixed_effects)))
        return self.tests.merge(slopes, how="right")
