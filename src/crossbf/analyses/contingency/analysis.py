"""A table of counts, on each route and in the figures."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from crossbf.analyses.contingency.result import ContingencyResult, prior_in_words
from crossbf.analyses.shared.guarded import Guarded
from crossbf.audits.bayesfactor import OneCallInR
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends import r
from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.source import PROGRAMS
from crossbf.checks.guard import Guard, Method
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.tables import ScoreTest, log_bf_of_risks, log_bf_of_tables, scale_of
from crossbf.data.dataset import Dataset
from crossbf.data.tally import Tally
from crossbf.engines import contingency
from crossbf.engines.contingency import Fixed
from crossbf.engines.shares import log_bf_of_margins
from crossbf.errors import InputError
from crossbf.model.factors import Factor
from crossbf.model.priors import Region
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.numerics.arrays import Floats, Value
from crossbf.questions.curves import Curves, LogBfs, affordable_sizes, title_of
from crossbf.records import Integral
from crossbf.report.report import Plot

_IN_R = {
    "rows": {"sampleType": "indepMulti", "fixedMargin": "rows"},
    "columns": {"sampleType": "indepMulti", "fixedMargin": "cols"},
    "total": {"sampleType": "jointMulti"},
    "none": {"sampleType": "poisson"},
    "both": {"sampleType": "hypergeom"},
}
_MAX_CASES_IN_R = {"both": 100_000}
_LARGEST_INTEGER_IN_R = 2**31 - 1
# With over this many categories, most of which have one case, a column is no category.
_MANY_CATEGORIES = 10


def check_tables(tables: Floats, fixed: Fixed, side: int) -> None:
    """Stop at tables that this test cannot take. They have the shape (tables, rows, columns)."""
    shape = " x ".join(map(str, tables.shape[1:]))
    if min(tables.shape[1:]) < 2:
        raise InputError(f"A table needs at least two rows and two columns; this one is {shape}.")
    if tables.shape[1:] != (2, 2) and (side or fixed == "both"):
        what = "A direction" if side else "Fixing both margins"
        raise InputError(f"{what} needs a 2 x 2 table; this one is {shape}.")
    if not tables.any(axis=(1, 2)).all():
        raise InputError("There is nothing to count: all of a table's cells are 0.")
    for margin, axis in (("rows", 2), ("columns", 1)):
        if fixed in (margin, "both") and not tables.any(axis=axis).all():
            raise InputError(
                f"One of the table's {margin} is empty, and with fixed: {fixed} that is a group "
                "with nobody in it. Leave it out."
            )


def _check_categories(factor: Factor, totals: Floats) -> None:
    if len(factor) < 2:
        raise InputError(
            f"{factor.name!r} is constant: it has only the value {factor.levels[0]}, so nothing "
            "can be associated with it."
        )
    if len(factor) > _MANY_CATEGORIES and np.median(totals) < 2:
        raise InputError(
            f"{factor.name!r} has {len(factor):,} values, and most occur once. It seems to be a "
            "measurement or an ID, and a table needs categories."
        )


class CrossTable(Guarded):
    """The counts of two factors, with what the design `fixed`."""

    margins: Region | None = None

    def __init__(
        self,
        tally: Tally,
        fixed: Fixed,
        concentration: float,
        side: int,
        errors: Errors,
        data: Dataset,
    ) -> None:
        self.errors = errors
        self.tally, self.data, self.counts = tally, data, tally.table()
        self.fixed, self.concentration, self.side = fixed, concentration, side
        if data.columns:
            for factor, axis in zip(tally.factors, (1, 0), strict=True):
                _check_categories(factor, self.counts.sum(axis=axis))
        check_tables(self.counts[None], fixed, side)

    def _integral(self, counts: Floats, side: int) -> Integral:
        check_tables(counts[None], self.fixed, side)
        value, error = contingency.log_bf10(counts[None], self.fixed, self.concentration, side)
        return Integral(value.item(), error.item())

    def _result_of(self, test: Callable[[int], Value], prior: str) -> ContingencyResult:
        """Make the result of a `test`, which takes the side that M1 allows."""
        log_bf10, error = test(self.side)
        return ContingencyResult.of(
            self.tally,
            self.side,
            log_bf10=log_bf10,
            error=error,
            log_bf_other_side=test(-self.side)[0] if self.side and log_bf10 < 0 else -np.inf,
            prior=prior,
            margins=self.margins,
            fixed=self.fixed,
            concentration=self.concentration,
            remarks=(*self.data.methods, *self.data.remarks),
            analysis=self,
        )

    def classical_result(self) -> ContingencyResult:
        prior = prior_in_words(self.fixed, self.concentration)
        return self._result_of(lambda side: self._integral(self.counts, side)[:2], prior)

    def guarded_result(self, classical: ContingencyResult, guard: Guard[Self]) -> ContingencyResult:
        if not guard.is_robust:
            return classical
        return self._result_of(partial(self._score_test, self.counts), classical.prior)

    @property
    def robust(self) -> ScoreTest:
        return ScoreTest(self.counts)

    @property
    def method(self) -> Method:
        scale = 2 * scale_of(self.concentration)  # a log odds ratio is a contrast of length 2
        return Method(
            "a Cauchy prior on the log odds ratios",
            ("Johnson, 2005",),
            "A contingency table's robust test works from Pearson's \u03c7²",
            (f"The robust test had a Cauchy prior with scale {scale:.3g} on each log odds ratio.",),
        )

    def _score_test(self, counts: Floats, side: int) -> Value:
        value, error = log_bf_of_tables(counts[None], self.concentration, side)
        return value.item(), error.item()

    def test_robustly(self, fit: ScoreTest, multiple: float) -> list[Value]:
        return [self._score_test(fit.counts, self.side)]

    def _comparison(self, name: str, side: int) -> Comparison:
        names = tuple(factor.name for factor in self.tally.factors)
        region = Region.on_side(side)
        term = Term("association", names, Prior(self.concentration, (region,)))
        model = Model(name, terms=(term,))
        return Comparison(term.name, model, model.without(term, name=self.bare_result.against))

    @property
    def headline(self) -> Comparison:
        return self._comparison(self.bare_result.model, self.side)

    @property
    def comparisons(self) -> list[Comparison]:
        """R has no direction, so the two-sided test is listed too, for it to audit."""
        if not self.side:
            return [self.headline]
        return [self.headline, self._comparison("an association of either sign", 0)]

    def integrate(self, comparison: Comparison) -> Integral:
        return self._integral(self.counts, comparison.tested_terms[0].prior.side)

    def curves(self) -> Curves:
        n, is_robust = self.tally.rows.size, self.guard and self.guard.is_robust

        def on_first(size: int) -> LogBfs:
            counts = self.tally.table(size)
            log_bf10, *_ = self._integral(counts, self.side)  # which also checks the table
            return {"": self._score_test(counts, self.side)[0] if is_robust else log_bf10}

        return Curves(
            title=title_of(self.headline),
            at_multiple=lambda _: {},  # the prior has no scale
            scale=None,
            on_first=on_first,
            first=2,
            last=n,
            counted="cases",
            n_sizes=affordable_sizes(n),
        )

    def plots(self) -> list[Plot]:
        return self.curves().plots()[1:] if self.tally.is_raw else []

    def in_stan(self) -> list[Bridge]:
        cells = self.counts.size
        return [Bridge(Programs(self._program, 1e-4 + 2e-5 * cells, cells), [self.headline])]

    def _program(self, model: Model) -> StanModel:
        counts = self.counts.T if self.fixed == "columns" else self.counts
        data = {
            "n_rows": counts.shape[0],
            "n_columns": counts.shape[1],
            "counts": counts,
            "concentration": self.concentration,
            "has_effect": len(model.terms),
            "side": self.side,
            "rows_are_random": int(self.fixed in ("total", "none")),
            "total_is_random": int(self.fixed == "none"),
        }
        return StanModel(PROGRAMS / "contingency.stan", data)

    def in_r(self) -> list[OneCallInR]:
        most, limit = _MAX_CASES_IN_R.get(self.fixed, _LARGEST_INTEGER_IN_R), None
        if self.counts.sum() > most:
            limit = f"R takes only up to {most:,} cases here."
        return [OneCallInR(self.comparisons[-1:], "contingencyTableBF", self._ask_r, 1e-4, limit)]

    def _ask_r(self, comparison: Comparison) -> float:
        session = r.session()
        table = session.r["matrix"](session.FloatVector(self.counts.T.ravel()), len(self.counts))
        return r.first_value(
            "contingencyTableBF", table, priorConcentration=self.concentration, **_IN_R[self.fixed]
        )


class RiskMargins(CrossTable):
    """A 2 x 2 table, with the margins within which its risk difference counts as none."""

    margins: Region
    is_of_equivalence = True

    def __init__(
        self,
        tally: Tally,
        fixed: Fixed,
        concentration: float,
        margins: Region,
        errors: Errors,
        data: Dataset,
    ) -> None:
        super().__init__(tally, fixed, concentration, 0, errors, data)
        self.margins = margins
        if self.counts.shape != (2, 2):
            raise InputError("equivalence needs a 2 x 2 table.")

    def _integral(self, counts: Floats, side: int) -> Integral:
        return Integral(
            *log_bf_of_margins(self._by_group(counts), self.concentration, self.margins)
        )

    def _score_test(self, counts: Floats, side: int) -> Value:
        return log_bf_of_risks(self._by_group(counts), self.concentration, self.margins)

    def _by_group(self, counts: Floats) -> Floats:
        return counts.T if self.fixed == "columns" else counts

    @property
    def method(self) -> Method:
        detail = "Margins get the robust prior by its slope at the overall risk"
        return super().method._replace(detail=detail)

    def in_stan(self) -> list[Bridge]:
        return []

    def in_r(self) -> list[OneCallInR]:
        return []
