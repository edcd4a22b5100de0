"""What the three rules of `checks/robust/rules.py` find in one analysis, and the words for that."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from crossbf import apa
from crossbf.checks.assumptions import Assumption, against_assumptions, named_factors
from crossbf.checks.robust import rules
from crossbf.checks.robust.assumptions import Assumed
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset
from crossbf.numerics.arrays import Ints, Value
from crossbf.records import is_conclusive
from crossbf.report import wording

_WHICH_IS_REPORTED = (
    "A robust test has the classical test's priors unless others are stated, and we report it "
    "where the two Bayes factors differ more than threefold."
)
_ROBUST_INTERVALS = "Estimates in {} are least-squares ones, with robust intervals."


class Method(NamedTuple):
    """How a paper names the robust test, and explains it in `detail`, with the works to cite.

    `prior` has the sentence on its prior, if that is not the classical test's.
    """

    name: str
    cited: tuple[str, ...]
    detail: str
    prior: tuple[str, ...] = ()

    @property
    def general(self) -> list[str]:
        """The sentences that any analysis with this method has."""
        return [_WHICH_IS_REPORTED, f"{self.detail} ({'; '.join(self.cited)})."]


SANDWICH = Method(
    "robust standard errors",
    ("Bell & McCaffrey, 2002", "Johnson, 2005", "Pustejovsky & Tipton, 2018"),
    "A test with robust standard errors uses the least-squares estimates with their sandwich "
    "covariance",
)
JACKKNIFE = Method(
    "the jackknife's standard error",
    ("Efron & Stein, 1981",),
    "A correlation's robust test takes the smaller number of normal pairs that would be as precise "
    "as the jackknife shows the data to be",
)


def by_subject(scales: Iterable[float]) -> Method:
    """Describe the sandwich of subjects with several rows, whose terms have these prior scales."""
    values = [f"{scale:.3g}" for scale in sorted({round(scale, 9) for scale in scales})]
    prior = (
        f"The robust test had Cauchy priors with scale {' or '.join(values)}, in units of the SD "
        "by which subjects differ in each effect."
    )
    return SANDWICH._replace(prior=(prior,))


class Guardable(Protocol):
    """What the rules need of an analysis. `Guarded` explains each."""

    errors: Errors
    data: Dataset
    is_of_equivalence: bool

    @property
    def method(self) -> Method | None: ...
    @property
    def name_of_classical(self) -> str: ...
    @property
    def classical_tests(self) -> list[Value]: ...
    def robust_tests(self, multiple: float = 1.0) -> list[Value]: ...
    def rank_tests(self) -> list[Value]: ...
    def wild_rows(self) -> Ints: ...
    def without_if_possible(self, rows: Ints) -> Self | None: ...
    def name_rows(self, rows: Ints) -> list[str]: ...
    def weigh_assumptions(self) -> list[Assumption]: ...


Analysis = TypeVar("Analysis", bound=Guardable)


class Guard(Generic[Analysis]):
    """An analysis's classical and robust tests, and which of them are reported.

    `trimmed` is the analysis without its `wild` rows, which is the analysis itself if it has none.
    """

    def __init__(self, analysis: Analysis, classical: Sequence[Value]) -> None:
        self.analysis, self.classical = analysis, [log_bf10 for log_bf10, _ in classical]
        wild = analysis.wild_rows()
        trimmed = analysis.without_if_possible(wild) if wild.size else None
        self.wild, self.trimmed = (wild, trimmed) if trimmed else (wild[:0], analysis)
        self.robust = self._tests_of(self.trimmed, classical)
        robust = [log_bf10 for log_bf10, _ in self.robust]
        differs = rules.differ(self.classical, robust, analysis.is_of_equivalence)
        self.is_robust = analysis.errors is Errors.ROBUST or bool(differs.any())
        self._classical_values = classical

    def _tests_of(self, analysis: Analysis, classical: Sequence[Value]) -> list[Value]:
        """Where a test has no robust errors, its classical value on the same rows stands."""
        robust = analysis.robust_tests()
        if not any(math.isnan(log_bf10) for log_bf10, _ in robust):
            return robust
        pairs = zip(
            robust,
            classical if analysis is self.analysis else analysis.classical_tests,
            strict=True,
        )
        return [other if math.isnan(test[0]) else test for test, other in pairs]

    def prefers_robust(self, classical: float, robust: float) -> bool:
        """Say whether a further question, with these two answers, gets the robust one."""
        return not math.isnan(robust) and (self.is_robust or bool(rules.differ(classical, robust)))

    @cached_property
    def assumptions(self) -> list[Assumption]:
        """The assumptions that apply, weighed on all rows."""
        return self.analysis.weigh_assumptions()

    @cached_property
    def for_estimates(self) -> Analysis | None:
        """The analysis whose robust estimates are reported, or None for the classical ones."""
        if self.is_robust:
            return self.trimmed
        failed = {assumption.name for assumption in self.assumptions if not assumption.kept} - {
            Assumed.TAILS
        }
        return self.analysis if failed and self.analysis.method else None

    # Words

    @cached_property
    def _wild_in_words(self) -> str:
        names = self.analysis.name_rows(self.wild)
        return "; ".join(names) if any(" and " in name for name in names) else apa.joined(names)

    @cached_property
    def asides(self) -> list[str]:
        """For each test, what its finding must add: the rows that decide it, and other ranks."""
        reported = [log_bf for log_bf, _ in self.robust] if self.is_robust else self.classical
        asides = [""] * len(reported)
        if self.is_robust and self.wild.size:
            for i, (of_all, _) in enumerate(self._tests_of(self.analysis, self._classical_values)):
                if rules.differ(reported[i], of_all) or _side(reported[i]) != _side(of_all):
                    with_all = f"with all the data, {apa.factor(of_all)}"
                    asides[i] = f", without {self._wild_in_words} ({with_all})"
        if any(
            rules.conflict(log_bf, rival) for log_bf in reported for rival in (-math.inf, math.inf)
        ):
            for i, (of_ranks, _) in enumerate(self.analysis.rank_tests()):
                if rules.conflict(reported[i], of_ranks):
                    evidence = wording.evidence_about(of_ranks, "an effect")
                    asides[i] += f"; the ranks, however, gave {evidence} ({apa.factor(of_ranks)})"
        return asides

    def remarks(self, effects: Sequence[str]) -> list[apa.Remark]:
        """Tell the reader why robust results are reported, and of any wild rows."""
        remarks, check = [], "Check those data for a mistake."
        if self.wild.size and self.is_robust:
            fact = f"The robust test left out {self._wild_in_words}, which lay far from the rest."
            remarks.append(apa.Remark(fact, check))
        elif self.wild.size:
            fact = f"We kept {self._wild_in_words}, which lay far from the rest."
            remarks.append(apa.Remark(fact, check))
        if not self.is_robust:
            return remarks
        why = "The robust test and the classical one differed more than threefold"
        if self.analysis.errors is Errors.ROBUST:
            why = "The robust test was asked for"
        classical = named_factors(effects, self.classical)
        sentences = [f"{why}, so we report the robust results."]
        sentences.append(f"{self.analysis.name_of_classical} gave {classical}.")
        sentences += against_assumptions(self.assumptions)
        return [apa.Remark(sentences, "For the classical test, set errors to classical."), *remarks]

    def fact(self) -> str:
        """The line of a printed report on the robust test."""
        if self.is_robust:
            return "these results are the robust test's"
        held = "the robust test gives much the same"
        if len(self.robust) == 1:
            held = f"the robust test gives BF10 = {wording.either_way(self.robust[0][0])}"
        return f"{held}, and the intervals are its own" if self.for_estimates else held

    def completed(self, passage: apa.Passage, effects: Sequence[str]) -> apa.Passage:
        """Add to a passage whether its conclusions held under the robust test."""
        method, remarks = self.analysis.method, self.remarks(effects)
        sentences = [fact for remark in remarks for fact in remark.sentences]
        if not self.is_robust:
            sentences.append(self._whether_they_held(effects))
        if method:
            passage = replace(
                passage,
                method=[*passage.method, *method.prior],
                general=[*passage.general, *method.general],
                cited=[*passage.cited, *method.cited],
            )
        if method and method.name == SANDWICH.name and self.for_estimates:
            reason = [] if self.is_robust else against_assumptions(self.assumptions)
            units = "normal scores" if self.analysis.data.is_ranked else "the data's units"
            sentences += [*reason, _ROBUST_INTERVALS.format(units)]
        return replace(passage, on_assumptions=[*passage.on_assumptions, *sentences])

    def _whether_they_held(self, effects: Sequence[str]) -> str:
        method = self.analysis.method
        if not (method or self.wild.size):
            return "No observation lay far from the rest."
        how = [f"with {method.name}"] if method else []
        how += ["without those data"] if self.wild.size else []
        robust = [log_bf10 for log_bf10, _ in self.robust]
        moved = [i for i, log_bf in enumerate(robust) if _side(log_bf) != _side(self.classical[i])]
        if not moved:
            return f"The conclusions held {' and '.join(how)}."
        names = [effects[i] for i in moved] if len(robust) > 1 else []
        return (
            f"The evidence changed less than threefold {' and '.join(how)}, though by enough to "
            f"alter a conclusion: {named_factors(names, [robust[i] for i in moved], bool(names))}."
        )


def _side(log_bf10: float) -> float:
    """Whether the evidence is for an effect, against one, or inconclusive."""
    return math.copysign(is_conclusive(log_bf10), log_bf10)
