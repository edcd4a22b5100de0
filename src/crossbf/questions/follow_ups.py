"""Put follow-up questions to any model of a design's cells, and tabulate its answers.

A table whose labels are a user's factors has them as its index, apart from the results' columns.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from operator import attrgetter, itemgetter, methodcaller
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from crossbf.checks.guard import Guard
from crossbf.data.transforms import TRANSFORMS
from crossbf.errors import InputError, suggestion
from crossbf.model.cells import cell_codes, check_cells, marginal_weights
from crossbf.model.constraints import Constraints, Margins, parse, parse_margins
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import saturating_exp
from crossbf.questions import text
from crossbf.questions.cells import Cells
from crossbf.questions.hypothesis import Hypothesis
from crossbf.questions.keys import Questions
from crossbf.report import tables
from crossbf.report.progress import progress_bar
from crossbf.report.report import Table
from crossbf.report.tables import TextTable

_MAX_LEVELS_PAIRED = 20
_CAPTIONS = {
    "means": "Estimated means, with 95% credible intervals.",
    "hypotheses": "Each hypothesis against the full model, the null and its complement.",
    "posthoc": "Each pair of levels.",
    "simple_effects": "An effect at each level of another factor.",
}
_INTERVAL = ["median", "lower", "upper"]
Answer = TypeVar("Answer")


class _Both(NamedTuple, Generic[Answer]):
    """A question's two answers, and the one whose estimate goes with the classical answer."""

    classical: Answer
    robust: Answer
    estimated: Answer
    prefers_robust: bool


class FollowUps:
    """Checks questions against a model's factors, and answers each with a table.

    With a `guard`, each question is also put to the robust fit. That answer is reported if the main
    tests are robust, or if it differs from the classical one. The guard's analyses then each have a
    classical `cell_model`, and `robust_cells`, which may be None.
    """

    def __init__(self, model: Cells, guard: Guard | None = None) -> None:
        self.model, self.guard = model, guard

    @property
    def _for_estimates(self) -> Cells:
        source = self.guard and self.guard.for_estimates
        return (source.robust_cells or source.cell_model) if source else self.model

    def _both(
        self, ask: Callable[[Any], Answer], log_bf: Callable[[Answer], float], whole: bool = False
    ) -> "_Both[Answer]":
        """Ask the classical and the robust fit. A question on the `whole` leaves out no row."""
        classical = ask(self.model)
        if (guard := self.guard) is None:
            return _Both(classical, classical, classical, prefers_robust=False)
        source = guard.analysis if whole else guard.trimmed
        robust = ask(source.robust_cells) if source.robust_cells else None
        if robust is None or math.isnan(log_bf(robust)):
            robust = classical if source is guard.analysis else ask(source.cell_model)
        estimated = classical
        if guard.for_estimates:
            is_same = guard.for_estimates is source
            estimated = robust if is_same else ask(self._for_estimates) or classical
        prefers = robust is not classical and guard.prefers_robust(
            log_bf(classical), log_bf(robust)
        )
        return _Both(classical, robust, estimated, prefers)

    def _factor(self, name: Any, argument: str) -> Factor:
        factors = {factor.name: factor for factor in self.model.factors}
        if str(name) not in factors:
            hint = suggestion(name, factors)
            raise InputError(f"{argument} names {name!r}, which is not a factor. {hint}")
        return factors[str(name)]

    def _crossed(self, names: Sequence[Any]) -> list[Factor]:
        """Return the factors that are named, singly or as A:B, in the design's order."""
        known = {factor.name for factor in self.model.factors}
        chosen = set()
        for name in map(str, names):
            parts = [name] if name in known else map(str.strip, name.split(":"))
            chosen |= {self._factor(part, "means").name for part in parts}
        return [factor for factor in self.model.factors if factor.name in (chosen or known)]

    def _two_factors(self, name: Any, by: Any) -> tuple[Factor, Factor]:
        factor, other = self._factor(name, "simple_effects"), self._factor(by, "simple_effects")
        if factor is other:
            raise InputError(f"A simple effect of {name!r} is at the levels of another factor.")
        return factor, other

    def _parse(self, statement: str) -> Constraints | Margins:
        factors = self.model.factors
        return parse_margins(statement, factors) or parse(statement, factors)

    def check(self, questions: Questions) -> None:
        """Find what is wrong with these questions, before anything is computed."""
        for hypothesis in questions.hypotheses:
            self._parse(hypothesis)
        for name in questions.means:
            self._crossed([name])
        for name in questions.posthoc:
            self._factor(name, "posthoc")
        for name, by in questions.simple_pairs:
            self._two_factors(name, by)

    def means(self, names: Sequence[Any]) -> pd.DataFrame:
        """Estimate the mean of each cell of the named factors, or without names of all factors."""
        factors = self._crossed(names)
        check_cells(self.model.factors)
        weights = marginal_weights(self.model.factors, [factor.name for factor in factors])
        table = pd.DataFrame(self._for_estimates.estimate(weights), _cells_of(factors), _INTERVAL)
        observed = pd.Series(self.model.design.response.observed)
        by_cell = observed.groupby(cell_codes(factors, observed.size)).mean()
        table["observed"] = by_cell.reindex(range(len(table))).to_numpy()
        if self.model.transform is None:
            return table
        back = TRANSFORMS[self.model.transform].inverse(table)
        back[["lower", "upper"]] = np.sort(back[["lower", "upper"]])  # a reciprocal swaps them
        return table.join(back.add_prefix("back_"))

    def weigh(self, statements: Sequence[str]) -> list[Hypothesis]:
        """Weigh hypotheses in the levels' names. They are rivals, so all have the same errors."""
        parsed, answers = list(map(self._parse, statements)), []
        for hypothesis in parsed:
            ask, is_margins = (
                methodcaller("test_hypothesis", hypothesis),
                isinstance(hypothesis, Margins),
            )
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

    def _test_part(self, method: str, *arguments: Any) -> dict[str, Any]:
        """Ask a `Cells`'s method for a row of a table, and add which errors it has."""

        def ask(model: Cells) -> Any:
            # A model without the wild rows has factors of its own.
            factors = {factor.name: factor for factor in model.factors}
            matched = (factors[it.name] if isinstance(it, Factor) else it for it in arguments)
            return getattr(model, method)(*matched)

        both = self._both(ask, itemgetter("log_bf10"))
        if both.prefers_robust:
            return both.robust | {"errors": "robust"}
        test = {name: both.classical[name] for name in ("log_bf10", "error")}
        return both.estimated | test | {"errors": "classical"}

    def hypotheses(self, statements: Sequence[str]) -> pd.DataFrame:
        """Weigh several hypotheses, and give each one's probability among them."""
        rows = [hypothesis.to_frame() for hypothesis in self.weigh(statements)]
        table = pd.concat(rows, ignore_index=True)
        table["probability"] = softmax(table["log_bf_full"].to_numpy())
        # The best of several poor hypotheses is still poor, which the full model as a rival shows.
        *beside_full, _ = softmax([*table["log_bf_full"], 0])
        return table.assign(probability_with_full=beside_full)

    def posthoc(self, name: Any) -> pd.DataFrame:
        """Test each pair of a factor's levels, with Westfall's prior odds for multiplicity."""
        factor, rows = self._factor(name, "posthoc"), []
        if len(factor) > _MAX_LEVELS_PAIRED:
            raise InputError(f"posthoc takes a factor of up to {_MAX_LEVELS_PAIRED} levels.")
        # These odds leave an even chance that all levels are equal.
        odds = 0.5 ** (-2 / len(factor)) - 1
        with progress_bar(f"Pairs of {factor.name}", math.comb(len(factor), 2)) as tick:
            for a, b in combinations(factor.levels, 2):
                with _at(factor, [a, b]):
                    row = self._test_part("test_pair", factor, (a, b))
                test = _with_bf10({name: row[name] for name in ("log_bf10", "error")})
                test |= {"prior_odds": odds, "posterior_odds": odds * test["bf10"]}
                if self.model.transform == "log":
                    ratios = (math.exp(row[name]) for name in _INTERVAL)
                    row |= zip(("ratio", "ratio_lower", "ratio_upper"), ratios, strict=True)
                rows.append({"factor": factor.name, "a": a, "b": b} | test | row)
                tick()
        return pd.DataFrame(rows)

    def simple_effects(self, name: Any, by: Any) -> pd.DataFrame:
        """Test one factor at each level of another."""
        (factor, other), rows = self._two_factors(name, by), []
        with progress_bar(f"Simple effects of {factor.name}", len(other)) as tick:
            for level in other.levels:
                with _at(other, [level]):
                    row = self._test_part("test_at_level", factor, other, level)
                rows.append({"effect": factor.name} | _with_bf10(row))
                tick()
        return pd.DataFrame(rows, _cells_of([other]))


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
            "simple_effects": [ask.simple_effects(*pair) for pair in questions.simple_pairs],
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
        show: dict[str, Any] = {
            "means": partial(text.means_tables, adjusted=self.model.adjusted, transform=transform),
            "hypotheses": text.hypotheses_tables,
            "posthoc": partial(text.posthoc_tables, transform=transform),
            "simple_effects": text.simple_effects_tables,
        }
        for frame in self.frames[name]:
            yield from show[name](frame)

    def paragraphs(self) -> Iterator[str]:
        """Write a paragraph for each question."""
        model = self.model
        for means in self.frames["means"]:
            yield text.means_paragraph(means, model.response, model.adjusted, model.transform)
        if statements := self.questions.hypotheses:
            yield text.hypotheses_paragraph(self.follow_ups.weigh(statements))
        for posthoc in self.frames["posthoc"]:
            yield text.posthoc_paragraph(
                posthoc, model.how_pairs_were_tested(posthoc), model.transform
            )
        yield from map(text.simple_effects_paragraph, self.frames["simple_effects"])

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


def _with_bf10(test: dict[str, Any]) -> dict[str, Any]:
    return {"bf10": saturating_exp(test["log_bf10"])} | test


def _cells_of(factors: Sequence[Factor]) -> pd.MultiIndex:
    names = [factor.name for factor in factors]
    return pd.MultiIndex.from_product([factor.levels for factor in factors], names=names)


@contextmanager
def _at(factor: Factor, levels: Sequence[str]) -> Iterator[None]:
    """Name the levels in an error about their rows."""
    try:
        yield
    except InputError as error:
        raise InputError(f"At {factor.name} = {' and '.join(levels)}: {error}") from None
