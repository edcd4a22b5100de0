"""Settle each parameter's prior: it is proper, or crossbf corrects it, or a gap is left."""

from collections.abc import Sequence

import numpy as np

from crossbf.programs.priors.circles import circular_gaps
from crossbf.programs.priors.gaps import NOT_KNOWN, Gap
from crossbf.programs.priors.ledger import Ledger
from crossbf.programs.priors.stated import StatedPriors
from crossbf.programs.priors.tape import CDF, UNFOLLOWED, Marks
from crossbf.programs.priors.target import SortedTarget
from crossbf.programs.priors.trace import Trace
from crossbf.programs.priors.unstated import UnstatedPriors


class Review:
    """The review of one trace's priors.

    The gaps that crossbf can fill are `corrected`, and those that it cannot are `left`. Nothing is
    added for a name that is `vouched` for, and nothing is left of it.
    """

    def __init__(self, trace: Trace, vouched: Sequence[str]) -> None:
        self.trace, self.target = trace, SortedTarget(trace)
        self.parameters, self.tape = self.target.parameters, trace.tape
        stated, self.ledger = StatedPriors(self.target), Ledger(self.target)
        unstated = UnstatedPriors(stated, self.ledger)

        lacking = self.ledger.match_what_varies(stated.gaps)
        for parameter in reversed(self.parameters):  # what a prior depends on mostly comes first
            lacking += self.ledger.match_what_varies(list(unstated.gaps_of(parameter)))
        unsized = {p.name for p in self.parameters if not p.sized}
        for gap in lacking:
            if gap.name in unsized and not gap.is_closed:
                gap.amount, gap.is_fault = NOT_KNOWN, False
        lacking = self.ledger.match_constants([gap for gap in lacking if not gap.is_closed])
        lacking += circular_gaps(stated)
        lacking += list(self.ledger.gaps_of_spare_terms(lacking))
        for gap in lacking:
            self.ledger.assigned[gap.name] += gap.summands
        self.corrected, self.left = self._divide([g for g in lacking if g.name not in vouched])

    def _divide(self, lacking: list[Gap]) -> tuple[list[Gap], list[Gap]]:
        """Divide gaps into those to fill and those that are left."""
        left = []
        for gap in lacking:
            if gap.varies and gap.is_fault:
                # Either it is no constant and changes the model, or its size is merely not known.
                gap.is_fault = (
                    bool(gap.marks & self.tape.parameters) and UNFOLLOWED not in gap.marks
                )
                gap.may_cancel = not gap.is_fault
            if not gap.done or np.isnan(gap.constant):
                left.append(gap)
            elif any(self.ledger.may_be_meant_for(one, gap.constant) for one in self.ledger.spare):
                gap.problem += (
                    f" It needs {gap.constant:.6g}, and the program adds another constant."
                )
                left.append(gap)
        unsettled = {gap.name for gap in left if gap.improper is None}
        return [gap for gap in lacking if gap not in left and gap.name not in unsettled], left

    @property
    def loops_worth_following(self) -> Marks:
        """The summarised loops that go into the priors, if any gap is left."""
        if not self.left:
            return frozenset()
        written = self.target.written
        summands = [
            one for one in written if CDF in one.marks or not self.target.is_likelihood(one)
        ]
        marks = frozenset().union(
            *(one.marks for one in (*self.target.priors, *summands)),
            *(parameter.size_marks | parameter.bound_marks for parameter in self.parameters),
        )
        return marks & self.trace.summarised
