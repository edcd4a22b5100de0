"""The terms that an author wrote by hand, and the gap in a prior that each one fills."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from crossbf.programs.priors.gaps import NEGLIGIBLE, NOT_KNOWN, TOLERANCE, Gap, constant_in
from crossbf.programs.priors.probes import N_PROBES
from crossbf.programs.priors.tape import CDF, LIKELIHOOD, OBSERVED, PRIOR, UNFOLLOWED
from crossbf.programs.priors.target import SortedTarget, Summand

T = TypeVar("T")
# Of more terms or gaps than this, there are too many small combinations to try.
_MAX_COMBINED = 12


class Ledger:
    """An account of the terms that are written by hand, such as `target += log(2)`.

    All start as `spare`. One whose purpose is found is `assigned` to its parameter, by name.
    """

    def __init__(self, target: SortedTarget) -> None:
        self.target, self.parameters, self.tape = target, target.parameters, target.tape
        self.spare = list(target.written)
        self.assigned: dict[str, list[Summand]] = defaultdict(list)

    def assign(self, summands: Sequence[Summand], name: str) -> None:
        """Take these terms from the spare ones, as part of the prior of `name`."""
        self.spare = [one for one in self.spare if one not in summands]
        self.assigned[name] += summands

    def _corrections(self) -> list[Summand]:
        """List the spare terms that could correct a prior."""
        return [
            one
            for one in self.spare
            if UNFOLLOWED not in one.marks
            if CDF in one.marks or not one.parameters or LIKELIHOOD not in one.marks
        ]

    def match_what_varies(self, pending: list[Gap]) -> list[Gap]:
        """Reduce gaps that vary to a constant, where terms of the author's vary alike."""
        for group in _selections([gap for gap in pending if gap.varies]):
            if not all(gap.varies for gap in group):
                continue
            marks = frozenset().union(*(gap.marks for gap in group))
            amount = np.sum([gap.amount for gap in group], axis=0)
            rounding = NEGLIGIBLE * (10 + np.abs(amount[np.isfinite(amount)]).max(initial=0))
            candidates = [
                one
                for one in self._corrections()
                if one.parameters <= marks and (one.parameters or CDF in one.marks)
            ]
            for chosen in _selections(candidates):
                self.tape.spend(1)
                rest = constant_in(amount - sum(one.total for one in chosen), rounding)
                if np.isfinite(rest):
                    self.assign(chosen, group[0].name)
                    for gap in group:
                        is_first = gap is group[0] and abs(rest) > rounding
                        gap.amount = np.full(N_PROBES, rest if is_first else 0.0)
                    break
        return pending

    def match_constants(self, pending: list[Gap]) -> list[Gap]:
        """Close gaps with the author's own constants, and give those that remain."""
        waiting = [gap for gap in pending if np.isfinite(gap.constant)]
        constants = {
            one: constant_in(one.total)
            for one in (self._corrections() if waiting else [])
            if not one.parameters or (CDF in one.marks and OBSERVED not in one.marks)
        }
        places = {one.place for one in constants}
        # A constant goes first to a gap that surely needs one, and then to one on its own line.
        waiting.sort(key=lambda gap: (not gap.done, gap.place not in places))
        for group in _selections(waiting):
            if not all(gap in pending for gap in group):
                continue
            amount = sum(gap.constant for gap in group)
            for chosen in _selections([one for one in constants if one in self.spare]):
                # Observations could come near to any number by chance.
                by_chance = any(OBSERVED in one.marks for one in chosen)
                if abs(sum(map(constants.__getitem__, chosen)) - amount) < (
                    NEGLIGIBLE if by_chance else TOLERANCE
                ):
                    self.assign(chosen, group[0].name)
                    pending = [gap for gap in pending if gap not in group]
                    break
        return pending

    def gaps_of_spare_terms(self, pending: list[Gap]) -> Iterator[Gap]:
        """Make a gap for each term that is not likelihood, prior, or a needed correction."""
        likelihood = [one for one in self.spare if self.target.is_likelihood(one)]
        # A likelihood written by hand has constants, and without parameters all is likelihood.
        excuses_constants = not self.parameters or any(
            not one.marks & {LIKELIHOOD, CDF} for one in likelihood
        )
        doubted = [gap.name for gap in pending if not gap.done and gap.improper is None]
        for one in sorted(self.spare, key=lambda one: not one.parameters):
            if one in likelihood:
                continue
            is_correction = PRIOR not in one.marks and (CDF in one.marks or not one.parameters)
            if is_correction and abs(constant_in(one.total)) < TOLERANCE:
                self.assign([one], "target")
            elif owner := next((name for name in doubted if self._goes_with(one, name)), None):
                self.assign([one], owner)
            elif not is_correction:
                name = [p.name for p in self.parameters if p.name in one.marks][-1]
                doubted.append(name)
                self.assign([one], name)
                problem = (
                    f"{name} has a prior, and also this term, which crossbf cannot place. If it "
                    "is part of the prior, their product must integrate to one."
                )
                yield Gap(name, one.place, problem, NOT_KNOWN)
            elif self.parameters and (CDF in one.marks or not excuses_constants):
                problem = (
                    "this term is not what any prior needs. If it is meant as a correction, "
                    "delete it. If it is part of the likelihood, the line is right."
                )
                is_fault = not doubted and UNFOLLOWED not in one.marks
                yield Gap(
                    "target", one.place, problem, NOT_KNOWN, is_fault=is_fault, summands=[one]
                )

    def _goes_with(self, spare: Summand, name: str) -> bool:
        """Whether a term may be part of a prior that is in doubt already."""
        statements = [one.statement for one in self.assigned[name]]
        return name in spare.marks or any(spare.statement is other for other in statements)

    def may_be_meant_for(self, spare: Summand, amount: float) -> bool:
        """Whether a term may be the author's attempt at a correction by this amount."""
        if CDF in spare.marks:
            return not self.target.is_likelihood(spare)
        if spare.parameters or OBSERVED in spare.marks:
            return False
        return not constant_in(spare.total) * amount < 0


def _selections(items: Sequence[T]) -> Iterator[tuple[T, ...]]:
    """Go through each item alone, then all, and then any two to four if they are few."""
    items = list(items)
    yield from ((item,) for item in items)
    if len(items) > 1:
        yield tuple(items)
    for size in range(2, min(len(items), 5)) if len(items) <= _MAX_COMBINED else ():
        yield from combinations(items, size)
