"""The studies that a design could give, each analysed as the real one will be."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.records import Tested
from crossbf.report.progress import progress_bar
from crossbf.report.tables import TextTable

_COLUMNS = ["replicate", "n", "effect", "log_bf10", "error", "stopped"]
_MAX_HOURS = 1000
_SECONDS_A_ROW = 1e-6
# A size is refused if none of its first so many studies can be analysed.
_TRIES = 10


class TrueEffect(NamedTuple):
    """Whether an effect exists in a population.

    `name` and `claim` are those of its test. `effect` can follow "there is no" in a sentence.
    """

    name: str
    claim: str
    effect: str
    exists: bool


@dataclass(frozen=True)
class StudySize:
    """A size of study: its `label` in a table, its `words` in a sentence, and its number of `rows`.

    A figure has it at `x`, on the line of those that share its `series`.
    """

    label: str
    words: str
    rows: int
    x: float
    series: str = ""


@dataclass(frozen=True)
class Account:
    """What a report says of a design.

    Attributes
    ----------
    design
        Words that can follow "We simulated studies, with".
    assumed, true_values
        What is taken to be true, as sentences and as a table.
    prior, basis
        The priors of the analysis, and a sentence on what its tests compare.
    counted
        What the sizes' `x` counts.
    """

    design: str
    assumed: Sequence[str]
    true_values: TextTable
    prior: str
    basis: str | None
    counted: str
    remarks: Sequence[str] = ()


class Replicate(Protocol):
    """The analysis of one simulated study."""

    def roughly_tested(self) -> list[Tested]: ...
    def exact_cost(self) -> float: ...


class PlannedStudies(ABC):
    """The studies of a design, at some `sizes` from the smallest to the largest.

    A study's data depend on the `seed`, its number and its size alone.
    """

    seed: int
    sizes: Sequence[StudySize]

    @property
    @abstractmethod
    def truths(self) -> Sequence[TrueEffect]:
        """The effects that each study tests."""

    @property
    @abstractmethod
    def account(self) -> Account:
        """The design in words."""

    @abstractmethod
    def simulate(self, size: StudySize, rng: np.random.Generator) -> Replicate:
        """Draw one study, and open its analysis."""

    def stream(self, number: int) -> np.random.Generator:
        """Return the random numbers of the replicate with this number."""
        return np.random.default_rng([self.seed % 2**32, number])

    def example(self, size: StudySize) -> Any:
        """Open the first study of this size that can be analysed, or say why none can."""
        for number in range(1, _TRIES):
            try:
                return self.simulate(size, self.stream(number))
            except InputError:
                continue
        try:
            return self.simulate(size, self.stream(_TRIES))
        except InputError as error:
            raise InputError(f"A study with {size.words} cannot be analysed. {error}") from None

    def seconds_a_replicate(self, count: int) -> float:
        """Estimate the cost, and refuse a design that cannot be analysed, or not `count` times."""
        seconds = _SECONDS_A_ROW * sum(size.rows for size in self.sizes)
        for size in self.sizes:
            _refuse_if_slow(count * seconds)
            seconds += self.example(size).exact_cost()
        _refuse_if_slow(count * seconds)
        return seconds

    def replicates(self, numbers: Iterable[int]) -> pd.DataFrame:
        """Analyse some replicates. The table has a row for each of them, each size and each effect.

        A study that stops with an error has no Bayes factors, and that error under `stopped`.
        """
        rows = [
            (number, size.label, truth.claim, *outcome)
            for number in numbers
            for size in self.sizes
            for truth, outcome in zip(self.truths, self._outcomes(number, size), strict=True)
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def first_replicates(self, count: int) -> pd.DataFrame:
        """Analyse so many replicates in this process, and show the progress."""
        self.seconds_a_replicate(count)
        tables = []
        with progress_bar("Replicates", count) as tick:
            for number in range(1, count + 1):
                tables.append(self.replicates([number]))
                tick()
        return pd.concat(tables, ignore_index=True)

    def _outcomes(self, number: int, size: StudySize) -> list[tuple[float, float, str]]:
        try:
            tested = self.simulate(size, self.stream(number)).roughly_tested()
        except InputError as error:
            return [(math.nan, math.nan, str(error))] * len(self.truths)
        outcomes = {test.effect: (float(test.log_bf10), float(test.error), "") for test in tested}
        return [outcomes[truth.name] for truth in self.truths]


def _refuse_if_slow(seconds: float) -> None:
    if (hours := seconds / 3600) > _MAX_HOURS:
        raise InputError(
            f"These replicates would take over {hours:,.0f} CPU hours, and the limit is "
            f"{_MAX_HOURS:,}. Use fewer replicates or sizes, or equal groups."
        )
