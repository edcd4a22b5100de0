"""Put follow-up questions to any model of a design's cells, and tabulate its answers.

A table whose labels are a user's factors has them as its index, apart from the results' columns.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from operator import attrgetter, methodcaller
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from crossbf.checks.guard import Guard
from crossbf.data.dataset import from_frame
from crossbf.data.descriptives import named_level
from crossbf.data.source import Roles
from crossbf.data.transforms import RANK, TRANSFORMS
from crossbf.engines.effect_size import INTERVAL
from crossbf.errors import InputError, suggestion
from crossbf.model.cells import cell_codes, check_cells, marginal_weights, n_cells
from crossbf.model.constraints import Constraints, Margins, parse_hypothesis
from crossbf.model.contrasts import columns_at, usual_values
from crossbf.model.factors import Factor, find_level, make_factor
from crossbf.model.hypothesis_parser import ZERO
from crossbf.model.variables import Number, Power, Variable
from crossbf.model.within_between import splits_in
from crossbf.numerics.arrays import saturating_exp
from crossbf.numerics.checks import numeric_sample
from crossbf.questions import text
from crossbf.questions.cells import Cells, LevelTest
from crossbf.questions.hypothesis import Hypothesis
from crossbf.questions.keys import Questions
from crossbf.records import Tested
from crossbf.report import tables
from crossbf.report.progress import progress_bar
from crossbf.report.report import Table
from crossbf.report.tables import TextTable

_MAX_LEVELS_PAIRED = 20
_CAPTIONS = {
    "means": "Estimated means, with 95% credible intervals.",
    "hypotheses": "Each hypothesis against the full model, the null, its complement and equality.",
    "posthoc": "Each pair of levels.",
    "simple_effects": "An effect at each level or value of another predictor.",
}
_NEEDS_A_FORMULA = "To ask about values of a covariate, use a formula such as y ~ group * x."
_NO_VALUES = "A test of ranks ranks its numeric predictors too, so it takes no values of them."
_OF_SLOPES = "Each simple slope was tested and estimated within the full model of all the data."
Answer = TypeVar("Answer")
Row = dict[str, float | int | str | bool]


class HasCells(Protocol):
    """An analysis that answers follow-ups with classical errors, and perhaps with robust ones."""

    @property
    def cell_model(self) -> Cells: ...
    @property
    def robust_cells(self) -> Cells | None: ...


class _Both(NamedTuple, Generic[Answer]):
    """A question's two answers, and the one whose estimate goes with the classical answer."""

    classical: Answer
    robust: Answer
    estimated: Answer
    prefers_robust: bool


class FollowUps:
    """Checks questions against a model's factors, and answers each with a table.

    With a `guard`, each question is also put to the robust fit. That answer is reported if the main
    tests are robust, or if it differs from the classical one.
    """

    def __init__(self, model: Cells, guard: Guard | None = None) -> None:
        self.model, self.guard = model, guard

    @property
    def _for_estimates(self) -> Cells:
        source = self.guard and self.guard.for_estimates
        return (source.robust_cells or source.cell_model) if source else self.model

    def _both(
        self, ask: Callable[[Cells], Answer], log_bf: Callable[[Answer], float], whole: bool = False
    ) -> "_Both[Answer]":
        """Ask the classical and the robust fit. A question on the `whole` leaves out no row."""
        classical = ask(self.model)
        if (guard := self.guard) is None:
            return _Both(classical, classical, classical, prefers_robust=False)

        def robustly(source: HasCells) -> Answer:
            """Where there is no robust answer, the classical one on the same rows stands."""
            if source.robust_cells and not math.isnan(log_bf(answer := ask(source.robust_cells))):
                return answer
            return classical if source is guard.analysis else ask(source.cell_model)

        source = guard.analysis if whole else guard.trimmed
        robust, estimated = robustly(source), classical
        if guard.for_estimates:
            estimated = robust if guard.for_estimates is source else robustly(guard.for_estimates)
        prefers = robust is not classical and guard.prefers_robust(
            log_bf(classical), log_bf(robust)
        )
        return _Both(classical, robust, estimated, prefers)

    def _factor(self, name: Hashable, argument: str) -> Factor:
        factors = {factor.name: factor for factor in self.model.factors}
        if str(name) not in factors:
            hint = suggestion(name, [*factors, *self.model.numbers])
            if str(name) in self.model.design.variables and not self.model.numbers:
                hint = _NEEDS_A_FORMULA
            raise InputError(f"{argument} names {name!r}, which is not a factor. {hint}")
        return factors[str(name)]

    def _crossed(self, names: Sequence[Hashable], argument: str = "means") -> list[Factor]:
        """Return the factors that are named, singly or as A:B, in the design's order."""
        known = {factor.name for factor in self.model.factors}
        if not known:
            raise InputError(f"{argument} needs a factor, and this model has none.")
        chosen = set()
        for name in map(str, names):
            parts = [name] if name in known else map(str.strip, name.split(":"))
            chosen |= {self._factor(part, argument).name for part in parts}
        return [factor for factor in self.model.factors if factor.name in (chosen or known)]

    def _two_predictors(self, name: Hashable, by: Hashable) -> tuple[Variable, Variable]:
        """Return those of a simple effect. If one is a number, the two must interact."""
        numbers = self.model.numbers
        first, second = (
            numbers.get(str(each)) or self._factor(each, "simple_effects") for each in (name, by)
        )
        if isinstance(first, Factor) and isinstance(second, Factor):
            if first is second:
                raise InputError(f"A simple effect of {name!r} is at the levels of another factor.")
            return first, second
        both, design = Counter([first.name, second.name]), self.model.design
        squares = {p.name: [p.base] * 2 for p in design.numbers if isinstance(p, Power)}
        crossed = (
            [n for name in e for n in squares.get(name, [name])] for e in design.fixed_effects
        )
        if not any(both <= Counter(names) for names in crossed):
            raise InputError(
                f"The model has no interaction of {name} with {by}, so the effect of {name} is the "
                f"same at every value of {by}. Add {name}:{by} to it."
            )
        return first, second

    def _parse(self, statement: str) -> Constraints | Margins:
        return parse_hypothesis(statement, self.model.factors, self.model.slopes)

    def check(self, questions: Questions) -> None:
        """Find what is wrong with these questions, before anything is computed."""
        for hypothesis in questions.hypotheses:
            self._parse(hypothesis)
        for name in questions.means:
            self._crossed([name])
        for name in questions.posthoc:
            self._crossed([name], "posthoc")
        moderators = [self._two_predictors(*pair)[1] for pair in questions.simple_pairs]
        for name in questions.at.keys() - {by.name for by in moderators if isinstance(by, Number)}:
            raise InputError(f"at names {name!r}, which is no number of a simple effect's A=B.")

    def means(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """Estimate the mean of each cell of the named factors, or without names of all factors."""
        factors = self._crossed(names)
        check_cells(self.model.factors)
        weights = marginal_weights(self.model.factors, [factor.name for factor in factors])
        table = pd.DataFrame(self._for_estimates.estimate(weights), _cells_of(factors), INTERVAL)
        response = self.model.design.response
        sums = pd.DataFrame({"total": response.observed, "out_of": 1.0})
        sums = sums.mul(response.denominators, axis=0).groupby(cell_codes(factors, len(sums))).sum()
        by_cell = sums["total"] / sums["out_of"]
        return self._with_data_units(
            table.assign(observed=by_cell.reindex(range(len(table))).to_numpy())
        )

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Estimate the mean at each row's predictors. A row that lacks one gets none."""
        design, values = self.model.design, {}
        if design.numbers and not self.model.numbers:
            raise InputError(_NEEDS_A_FORMULA)
        if design.numbers and self.model.transform == RANK:
            raise InputError(_NO_VALUES)
        if splits_in(design):
            raise InputError("predict takes no model with separate slopes within and between.")
        names = [*(factor.name for factor in design.factors), *self.model.numbers]
        rows = from_frame(frame, Roles(names)).frame
        complete = rows.notna().all(axis=1).to_numpy()
        for number in self.model.numbers.values():
            values[number.name] = numeric_sample(rows[number.name][complete], repr(number.name))
        for factor in design.factors:
            given = make_factor(factor.name, rows[factor.name].array[complete])
            levels = [find_level(level, factor.levels, "frame") for level in given.levels]
            values[factor.name] = np.array(levels)[given.codes]
        table = pd.DataFrame(np.nan, frame.index, INTERVAL)
        if complete.any():
            table.loc[complete] = self._for_estimates.predict(values)
        return self._with_data_units(table)

    def _with_data_units(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.model.transform not in TRANSFORMS:
            return table
        back = TRANSFORMS[self.model.transform].inverse(table)
        back[["lower", "upper"]] = np.sort(back[["lower", "upper"]])  # a reciprocal swaps them
        return table.join(back.add_prefix("back_"))

    def weigh(self, statements: Sequence[str]) -> list[Hypothesis]:
        """Weigh hypotheses in the levels' names. They are rivals, so all have the same errors."""
        parsed = list(map(self._parse, statements))
        answers = []
        for hypothesis in parsed:
            ask = methodcaller("test_hypothesis", hypothesis)
            is_margins = isinstance(hypothesis, Margins)
            answers.append(self._both(ask, attrgetter("log_bf_rival"), whole=is_margins))
        is_robust = any(answer.prefers_robust for answer in answers)
        reported = (
            replace(answer.robust, errors="robust")
            if is_robust
            else replace(answer.classical, estimate=answer.estimated.estimate)
            for answer in answers
        )
        return [
            replace(answer, estimated=hypothesis.difference, transform=self.model.transform)
            for answer, hypothesis in zip(reported, parsed, strict=True)
        ]

    def _test_levels(self, ask: Callable[[Cells], LevelTest]) -> Row:
        """Put a test to the fit that the guard chooses, and make its row of a table."""
        both = self._both(ask, attrgetter("log_bf10"))
        test, estimated = both.classical, both.estimated
        if both.prefers_robust:
            test = estimated = both.robust
        row: Row = {"bf10": saturating_exp(test.log_bf10), "log_bf10": test.log_bf10}
        row |= {"error": test.error, **dict(zip(INTERVAL, estimated.difference, strict=True))}
        is_log = self.model.transform == "log"
        ratio = np.exp([*estimated.difference]) if is_log else estimated.ratio
        if ratio is not None:
            row |= zip(("ratio", "ratio_lower", "ratio_upper"), ratio, strict=True)
        errors = "robust" if both.prefers_robust else "classical"
        return row | estimated.details | {"errors": errors}

    def hypotheses(self, statements: Sequence[str]) -> pd.DataFrame:
        """Weigh several hypotheses, and give each one's probability among them."""
        rows = [hypothesis.to_frame() for hypothesis in self.weigh(statements)]
        table = pd.concat(rows, ignore_index=True)
        table["probability"] = softmax(table["log_bf_full"].to_numpy())
        # The best of several poor hypotheses is still poor, which the full model as a rival shows.
        *beside_full, _ = softmax([*table["log_bf_full"], 0])
        return table.assign(probability_with_full=beside_full)

    def posthoc(self, name: Hashable) -> pd.DataFrame:
        """Test each pair of a factor's levels, with Westfall's prior odds for multiplicity."""
        factors, rows = self._crossed([name], "posthoc"), []
        names = [factor.name for factor in factors]
        if n_cells(factors) > _MAX_LEVELS_PAIRED:
            raise InputError(f"posthoc takes up to {_MAX_LEVELS_PAIRED} levels, or cells.")
        name, levels = ":".join(names), factors[0].levels
        if is_crossed := len(factors) > 1:
            levels = tuple(":".join(map(named_level, names, cell)) for cell in _cells_of(factors))
        # These odds leave an even chance that all levels are equal.
        odds = 0.5 ** (-2 / len(levels)) - 1
        with progress_bar(f"Pairs of {name}", math.comb(len(levels), 2)) as tick:
            for (i, a), (j, b) in combinations(enumerate(levels), 2):
                ask = methodcaller("test_pair", name, (a, b))
                if is_crossed:
                    ask = methodcaller("test_cells", names, (i, j))
                with _at(name, [a, b]):
                    rows.append({"factor": name, "a": a, "b": b} | self._test_levels(ask))
                tick()
        table = pd.DataFrame(rows)
        after_the_test = list(table).index("median")
        table.insert(after_the_test, "posterior_odds", odds * table["bf10"])
        table.insert(after_the_test, "prior_odds", odds)
        return table

    def simple_effects(
        self, name: Hashable, by: Hashable, at: Sequence[float] = ()
    ) -> pd.DataFrame:
        """Test a predictor at each level of another, or `at` values of it.

        A factor's estimate is its first level minus its last, and a number's is its slope.
        """
        (tested, other), rows = self._two_predictors(name, by), []
        if at and self.model.transform == RANK:
            raise InputError(_NO_VALUES)
        places: Sequence[str | float] = (
            other.levels if isinstance(other, Factor) else at or usual_values(other).tolist()
        )
        ends = {"a": tested.levels[0], "b": tested.levels[-1]} if isinstance(tested, Factor) else {}
        test = "test_at_level" if ends and isinstance(other, Factor) else "test_at_value"
        with progress_bar(f"Simple effects of {tested.name}", len(places)) as tick:
            for place in places:
                with _at(other.name, [str(place)]):
                    row = self._test_levels(methodcaller(test, tested.name, other.name, place))
                if isinstance(other, Number):
                    standard = columns_at(other, place).item()
                    row["extrapolated"] = not (
                        other.values.min() - ZERO <= standard <= other.values.max() + ZERO
                    )
                rows.append({"effect": tested.name} | ends | row)
                tick()
        return pd.DataFrame(rows, pd.MultiIndex.from_arrays([places], names=[other.name]))


class Answers:
    """The answers to a set of questions, as the report's tables and as paragraphs."""

    def __init__(self, follow_ups: FollowUps, questions: Questions) -> None:
        follow_ups.check(questions)
        self.follow_ups, self.model, self.questions = follow_ups, follow_ups.model, questions

    @cached_property
    def frames(self) -> dict[str, list[pd.DataFrame]]:
        """For each kind of follow-up, a table a question."""
        ask, questions = self.follow_ups, self.questions
        return {
            "means": [ask.means([name]) for name in questions.means],
            "hypotheses": [ask.hypotheses(questions.hypotheses)] if questions.hypotheses else [],
            "posthoc": [ask.posthoc(name) for name in questions.posthoc],
            "simple_effects": [
                ask.simple_effects(name, by, questions.at.get(by, ()))
                for name, by in questions.simple_pairs
            ],
        }

    @property
    def tables(self) -> list[Table]:
        """One table for each kind of follow-up that was asked for."""
        return [
            Table(
                name,
                _CAPTIONS[name],
                partial(self._joined, name),
                partial(self._as_text, name),
                requested=True,
            )
            for name in self.questions.asked
        ]

    def _joined(self, name: str) -> pd.DataFrame:
        each = map(tables.with_labels, self.frames[name])
        return tables.text_first(pd.concat(each, ignore_index=True))

    def _as_text(self, name: str) -> Iterator[TextTable]:
        transform = self.model.transform
        show: dict[str, Callable[[pd.DataFrame], Iterator[TextTable]]] = {
            "means": partial(
                text.means_tables,
                adjusted=self.model.adjusted,
                transform=transform,
                design=self.model.design,
            ),
            "hypotheses": text.hypotheses_tables,
            "posthoc": partial(text.posthoc_tables, transform=transform),
            "simple_effects": partial(
                text.simple_effects_tables, design=self.model.design, transform=transform
            ),
        }
        for frame in self.frames[name]:
            yield from show[name](frame)

    def paragraphs(self, term_tests: Sequence[Tested]) -> Iterator[str]:
        """Write a paragraph for each question, to follow the one on these tests."""
        model = self.model
        for means in self.frames["means"]:
            yield text.means_paragraph(means, model.response, model.adjusted, model.transform)
        if statements := self.questions.hypotheses:
            noun = " or ".join(["means"] * bool(model.factors) + ["slopes"] * bool(model.slopes))
            yield text.hypotheses_paragraph(self.follow_ups.weigh(statements), term_tests, noun)
        for posthoc in self.frames["posthoc"]:
            method = model.in_full_model("pair")
            if (name := posthoc["factor"][0]) in model.design.variables:
                is_paired = np.all(posthoc.get("paired", False))
                method = model.how_tested("pair", name if is_paired else None)
            yield text.posthoc_paragraph(posthoc, method, model.transform)
        for effects in self.frames["simple_effects"]:
            method = model.how_tested("simple effect") if "a" in effects else _OF_SLOPES
            yield text.simple_effects_paragraph(effects, method, model.design, model.transform)

    @property
    def cited(self) -> list[str]:
        """The works that the paragraphs cite."""
        cited = ["Klugkist et al., 2005"] if self.questions.hypotheses else []
        if any(len(pairs) > 1 for pairs in self.frames["posthoc"]):
            cited.append("Westfall et al., 1997")
        return cited

    @property
    def error(self) -> float:
        """The largest numerical error of the answers' Bayes factors."""
        frames = (frame for tables in self.frames.values() for frame in tables if "error" in frame)
        return max((frame["error"].max() for frame in frames), default=0)


def _cells_of(factors: Sequence[Factor]) -> pd.MultiIndex:
    names = [factor.name for factor in factors]
    return pd.MultiIndex.from_product([factor.levels for factor in factors], names=names)


@contextmanager
def _at(name: str, levels: Sequence[str]) -> Iterator[None]:
    """Name the levels in an error about their rows."""
    try:
        yield
    except InputError as error:
        raise InputError(f"At {name} = {' and '.join(levels)}: {error}") from None
