"""The methods by which a result answers follow-up questions."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.core.follow_ups.questions import Questions
from crossbf.core.result import Result
from crossbf.errors import InputError
from crossbf.present import tables
from crossbf.present.report import Table

if TYPE_CHECKING:
    from crossbf.core.follow_ups.asking import Answers, CellModel, FollowUps
    from crossbf.core.follow_ups.hypothesis import Hypothesis


@dataclass(frozen=True, repr=False, kw_only=True)
class WithFollowUps(Result):
    """A result with means, hypotheses, post hoc tests and simple effects.

    `cell_model` gives the fitted model that answers them, and is None without data. `questions`
    are those that the settings ask, which the report then answers.
    """

    cell_model: Callable[[], "CellModel"] | None = field(default=None, compare=False)
    questions: Questions | None = None

    @cached_property
    def follow_ups(self) -> "FollowUps":
        """What puts the questions to the model. It is loaded only when one is asked."""
        from crossbf.core.follow_ups.asking import FollowUps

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
        """Test each pair of levels. A row has the test, Westfall's odds, and `a` minus `b`."""
        return self.follow_ups.posthoc(factor)

    def simple_effects(self, factor: str, by: str) -> pd.DataFrame:
        """Test `factor` at each level of `by`, with a row a level."""
        return tables.with_labels(self.follow_ups.simple_effects(factor, by))

    def _answers_to(self, questions: Questions | None) -> "Answers | None":
        if questions is None or not questions.asked:
            return None
        from crossbf.core.follow_ups.asking import Answers

        return Answers(self.follow_ups, questions)

    @cached_property
    def _answers(self) -> "Answers | None":
        return self._answers_to(self.questions)

    @property
    def tables(self) -> list[Table]:
        return self._answers.tables if self._answers else []

    @abstractmethod
    def main_passage(self, answers: "Answers | None") -> apa.Passage:
        """Write the method and the main results. The paragraphs of `answers` will follow them."""

    def passage(self, **follow_ups: Any) -> apa.Passage:
        answers = self._answers
        if follow_ups:
            answers = self._answers_to(Questions.checked(follow_ups, "summary"))
        main = self.with_guard(self.main_passage(answers))
        if answers is None:
            return main
        return replace(
            main,
            results=[*main.results, *answers.paragraphs()],
            error=max(main.error, answers.error),
            cited=[*main.cited, *answers.cited],
        )

    def summary(self, **follow_ups: Any) -> str:
        """Return the method and the results in words, for a paper.

        Parameters
        ----------
        **follow_ups
            Any of `means`, `hypotheses`, `posthoc` and `simple_effects`, as a config gives them.
        """
        return str(self.passage(**follow_ups))
