"""The gaps of parameters with no stated prior: one is written by hand, or there is none."""

from collections.abc import Iterator

import numpy as np

from crossbf.numerics.arrays import Ints
from crossbf.programs.priors import gaps
from crossbf.programs.priors.gaps import NOT_KNOWN, TOLERANCE, Gap, constant_in
from crossbf.programs.priors.ledger import Ledger
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.probes import Sections
from crossbf.programs.priors.stated import StatedPriors
from crossbf.programs.priors.tape import CDF, DATA, LIKELIHOOD, OBSERVED
from crossbf.programs.priors.target import Summand


class UnstatedPriors:
    """Finds the priors of the elements that the `stated` ones leave free.

    The terms that make up such a prior are taken from the `ledger`'s spare ones.
    """

    def __init__(self, stated: StatedPriors, ledger: Ledger) -> None:
        self.stated, self.ledger = stated, ledger
        self.target, self.probes, self.tape = stated.target, stated.probes, stated.tape

    def gaps_of(self, parameter: Parameter) -> Iterator[Gap]:
        """Find the gaps of a parameter's elements that have no stated prior."""
        free = np.zeros_like(self.stated.free)
        free[parameter.elements] = self.stated.free[parameter.elements]
        written = [
            one
            for one in self.ledger.spare
            if free.any() and parameter.name in one.marks and not self.target.is_likelihood(one)
            if (Sections(self.probes, one.ids, free).moving >= 0).any()
        ]
        if written:
            self.ledger.assign(written, parameter.name)
            terms = Sections(self.probes, np.concatenate([one.ids for one in written]), free)
            yield self._of_written(parameter, written, terms, terms.elements[free[terms.elements]])
            free[terms.elements] = False
        if free.any():
            yield self._of_bare(parameter, np.flatnonzero(free))

    def _of_written(
        self, parameter: Parameter, written: list[Summand], terms: Sections, elements: Ints
    ) -> Gap:
        """Find the gap of a prior that is written by hand, by integrating it."""
        name, place, amount = parameter.name, written[0].place, NOT_KNOWN
        if parameter.is_elementwise and np.array_equal(np.unique(terms.moving), elements):
            self.stated.conditions += terms.conditions()
            weights = np.concatenate([one.weights for one in written])
            amount = gaps.of_a_formula(self.probes, terms, weights)
        if np.isneginf(amount).all():
            return _improper(parameter, place, elements)
        marks = parameter.bound_marks.union(*(one.marks for one in written))
        if np.isnan(needed := constant_in(amount, TOLERANCE)):
            problem = f"crossbf cannot show that the terms written for {name} integrate to one."
            return Gap(name, place, problem, amount, marks)
        problem = (
            f"the prior written for {name} does not integrate to one. With no other constant for "
            f"it, it needs target += {needed:.6g};"
        )
        if parameter.bound_marks & DATA:
            problem += gaps.BOUND_FROM_DATA
        # With data in them, the terms may as well be a likelihood.
        return Gap(name, place, problem, amount, marks, is_fault=not marks & DATA)

    def _of_bare(self, parameter: Parameter, elements: Ints) -> Gap:
        """Find the gap of elements with no prior at all, which is uniform or improper."""
        name, marks = parameter.name, parameter.bound_marks
        amount, statement = gaps.of_no_prior(parameter, elements, self.probes)
        # A term with data in it is taken for the likelihood, but could be a prior.
        by_hand = [
            one
            for one in self.ledger.spare
            if name in one.marks and not one.marks & {LIKELIHOOD, CDF}
        ]
        if np.isneginf(amount).any():
            gap = _improper(parameter, parameter.place, elements)
            gap.summands = [
                one
                for one in by_hand
                if self.target.of_observations
                or (one.parameters == {name} and OBSERVED not in one.marks)
            ]
            by_hand = list(gap.summands)
        else:
            problem = (
                f"{name} has no stated prior, so its range counts with a weight other than one. "
                f"For a uniform prior, write {statement}"
            )
            gap = Gap(name, parameter.place, problem, amount, marks)
            if marks & self.tape.parameters:
                gap.problem += " For one over the joint range, subtract the log of its volume."
            if marks & DATA:
                gap.problem += gaps.BOUND_FROM_DATA
            elif not by_hand:
                gap.done, gap.is_fault = "was given a uniform prior", True
        if by_hand:
            gap.problem += f" But if {by_hand[0].place} is its prior, that must integrate to one."
        return gap


def _improper(parameter: Parameter, place: str, elements: Ints) -> Gap:
    """Make the gap of elements whose prior no constant can complete."""
    name = parameter.name
    problem = (
        f"the prior of {name} is missing or improper. Give it a proper one on the scale that you "
        f"expect, as in {name} ~ normal(0, 1);"
    )
    return Gap(name, place, problem, NOT_KNOWN, improper=elements)
