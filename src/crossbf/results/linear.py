"""The result of an ANOVA, a regression or a formula: a test a term, and the follow-ups."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.engines.fit import Evidence
from crossbf.errors import InputError
from crossbf.model.effects import Effect
from crossbf.questions.keys import Questions
from crossbf.records import Tested, inconclusive, is_against
from crossbf.report import tables, wording
from crossbf.report.report import Table
from crossbf.results.result import Result

if TYPE_CHECKING:
    from crossbf.questions.cells import Cells
    from crossbf.questions.follow_ups import Answers, FollowUps
    from crossbf.questions.hypothesis import Hypothesis


@dataclass(frozen=True)
class Words:
    """What a kind says in its paragraph, around the sentence that each test gets.

    `sizes` has a clause for the inside of a test's sentence, and `estimates` the sentences that
    follow it, both by the test's `effect`. The others are those of an `apa.Passage`.
    """

    method: Sequence[str]
    cited: Sequence[str]
    sample: Sequence[str] = ()
    on_assumptions: Sequence[str] = ()
    opening: str = "There was"
    sizes: Mapping[str, str] = field(default_factory=dict)
    estimates: Mapping[str, Sequence[str]] = field(default_factory=dict)
    closing: Sequence[str] = ()
    general: Sequence[str] = ()
    observed: Sequence[str] = ()


def how_to_read(log_bfs: Mapping[Effect, float], n_levels: Mapping[str, int]) -> list[str]:
    """Word remarks against the claims that tests of terms are most often stretched to."""
    supported = [term for term, log_bf in log_bfs.items() if is_against(-log_bf)]
    remarks = inconclusive(*log_bfs.values())
    if many := [name for name, *others in supported if not others and n_levels.get(name, 0) > 2]:
        remarks.append(
            apa.Remark(
                fact="",
                advice=f"Evidence for an effect of {' or of '.join(many)} says only that its "
                "levels are not all equal: not which of them differ, or in which direction. For "
                "that, see posthoc and hypotheses.",
            )
        )
    if crossed := dict.fromkeys(name for term in supported if len(set(term)) > 1 for name in term):
        fact = [f"Since {apa.joined(crossed)} interact, their main effects are only averages."]
        if any(is_against(log_bfs.get((name,), 0)) for name in crossed):
            fact.append("Evidence against one does not mean that its predictor does not matter.")
        remarks.append(apa.Remark(fact, "One need not hold at each level of the others."))
    return remarks


@dataclass(frozen=True, repr=False, kw_only=True)
class LinearResult(Result):
    """The evidence for each term, with means, hypotheses, post hoc tests and simple effects.

    `log_bf10` is the full model's against the null: with several terms, it says only whether
    anything matters. `cell_model` gives what answers the follow-ups, and is None without data.
    `questions` are those that the settings ask, which the report then answers.
    """

    term_tests: Sequence[Tested]
    evidence: Evidence = field(default_factory=dict)
    cell_model: Callable[[], "Cells"] | None = field(default=None, compare=False)
    questions: Questions | None = None

    @abstractmethod
    def words(self, answers: "Answers | None") -> Words:
        """Word the method and the estimates. The paragraphs of `answers` will follow them."""

    @property
    def tested(self) -> list[Tested]:
        return list(self.term_tests)

    @property
    def claims(self) -> list[str]:
        """What each test's sentence calls its term."""
        return [test.claim for test in self.tested]

    @property
    def basis(self) -> str | None:
        return wording.EACH_EFFECT if len(self.tested) > 1 else None

    @property
    def clauses(self) -> list[str]:
        where = " in the ranks" if self._is_of_ranks else ""
        pairs = zip(self.tested, self.claims, strict=True)
        return [wording.evidence_about(test.log_bf10, claim + where) for test, claim in pairs]

    def show_tests(self) -> list[tables.TextTable]:
        return [tables.effect_table(self.tests)] if self.basis else []

    def to_frame(self) -> pd.DataFrame:
        """Return `tests`, which has a row a term."""
        return self.tests

    # Follow-ups

    @cached_property
    def follow_ups(self) -> "FollowUps":
        """What puts the questions to the model. It is loaded only when one is asked."""
        from crossbf.questions.follow_ups import FollowUps

        if self.cell_model is None:
            raise InputError("Follow-ups need the data themselves, not only a published statistic.")
        return FollowUps(self.cell_model(), self.guard)

    def means(self, *factors: str | Sequence[str]) -> pd.DataFrame:
        """Estimate the mean at each level of a factor, or in each cell of several.

        Each row has the posterior's `median`, and its 95% interval from `lower` to `upper`.
        """
        names = [name for given in factors for name in np.ravel(given).tolist()]
        return tables.with_labels(self.follow_ups.means(names))

    def hypothesis(self, text: str) -> "Hypothesis":
        """Weigh an order, an equality, a contrast, or several of these joined by commas."""
        return self.follow_ups.weigh([text])[0]

    def hypotheses(self, texts: Sequence[str]) -> pd.DataFrame:
        """Weigh several hypotheses. Each has a row, with its posterior probability among them."""
        asked = Questions.checked({"hypotheses": texts}).hypotheses
        return self.follow_ups.hypotheses(asked or [""])

    def posthoc(self, factor: str) -> pd.DataFrame:
        """Test each pair of levels, or of cells of "A:B". A row has its test, and `a` - `b`."""
        return self.follow_ups.posthoc(factor)

    def simple_effects(
        self, factor: str, by: str, at: float | Sequence[float] = ()
    ) -> pd.DataFrame:
        """Test a predictor at each level of `by` or, if that is a number, `at` some values of it.

        A row has a factor's level `a` minus `b`, or a number's slope.
        """
        keys = {"simple_effects": {factor: by}, "at": {by: at} if np.size(at) else {}}
        answers = self._answers_to(Questions.checked(keys))
        assert answers is not None
        return tables.with_labels(answers.frames["simple_effects"][0])

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Estimate the mean for each row of predictors, in a typical subject and item.

        Each has the `median`, and the 95% interval of that mean from `lower` to `upper`.
        """
        return self.follow_ups.predict(frame)

    def _answers_to(self, questions: Questions | None) -> "Answers | None":
        if questions is None or not (questions.asked or questions.at):
            return None
        from crossbf.questions.follow_ups import Answers

        return Answers(self.follow_ups, questions)

    @cached_property
    def _answers(self) -> "Answers | None":
        return self._answers_to(self.questions)

    def overview(self) -> list[list[str]]:
        rows = super().overview()  # none, if the tests are too many to list
        if rows and self.questions and (texts := self.questions.hypotheses):
            rows += [hypothesis.in_overview for hypothesis in self.follow_ups.weigh(texts)]
        return rows

    @property
    def tables(self) -> list[Table]:
        return self.tables_asked_for

    @property
    def tables_asked_for(self) -> list[Table]:
        """Those of the follow-ups."""
        return self._answers.tables if self._answers else []

    def _main_passage(self, words: Words) -> apa.Passage:
        sentences = []
        for place, (test, clause) in enumerate(zip(self.tested, self.clauses, strict=True)):
            parts = [clause, apa.factor(test.log_bf10)]
            parts += filter(None, [words.sizes.get(test.effect)])
            opening = "There was" if place else words.opening
            sentences.append(f"{opening} {', '.join(parts)}{self.aside(place)}.")
            sentences += words.estimates.get(test.effect, ())
        results, error = (
            " ".join([*sentences, *words.closing]),
            max(test.error for test in self.tested),
        )
        return apa.Passage(
            words.method,
            [results],
            self.notes,
            error,
            words.cited,
            words.sample,
            words.on_assumptions,
            words.general,
            words.observed,
        )

    def passage(self, **follow_ups: Any) -> apa.Passage:
        answers = self._answers
        if follow_ups:
            answers = self._answers_to(Questions.checked(follow_ups, "summary"))
        main = self.with_guard(self._main_passage(self.words(answers)))
        if answers is None:
            return main
        return replace(
            main,
            results=[*main.results, *answers.paragraphs(self.tested)],
            error=max(main.error, answers.error),
            cited=[*main.cited, *answers.cited],
        )
