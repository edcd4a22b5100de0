"""Sort a program's terms into priors, likelihood and constants, and find what the priors lack."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.backends.stan.priors import gaps
from crossbf.backends.stan.priors.distributions import FAMILIES, OF_CONSTRAINT
from crossbf.backends.stan.priors.gaps import Gap
from crossbf.backends.stan.priors.trace import Parameter, Term, Trace
from crossbf.backends.stan.priors.values import LITERAL, OBSERVED, UNBOUNDED, Density
from crossbf.numerics.arrays import Floats, Ints
from crossbf.records import Improper

_ELEMENTWISE_CONSTRAINTS = {
    *("Identity", "Lower", "Upper", "LowerUpper"),
    *("Offset", "Multiplier", "OffsetMultiplier"),
}


class Target:
    """`priors` are Stan's densities of parameters as they stand, and `shifted` of `x - anything`.

    `improper` has the parameters whose priors no constant can complete.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace, self.improper = trace, dict[str, Improper]()
        self.constants = [term.value for term in trace.terms if not term.value.parameters]
        terms = [term for term in trace.terms if term.value.parameters]
        self.by_hand = [term for term in terms if not term.value.densities]
        every = {d: term for term in trace.terms for d in term.value.densities}
        # A density that is mixed, weighted or under a condition cannot be given a constant.
        self.whole = {
            d for d, t in every.items() if t.value.is_density and t.value.densities[0] is d
        }
        # Corrections that vary with parameters are known by the distribution that they are of.
        self.corrected = {
            (d.name, d.arguments_text)
            for d, term in every.items()
            if term.value.known is None
            and ("cdf" in d.function or (d.variate.is_zero and d not in self.whole))
        }
        self.likelihoods = {(d.name, d.arguments_text) for d in every if is_likelihood(d)}
        # Whether a term that cannot be evaluated may be the correction of some prior.
        stated = {(d.name, d.arguments_text) for d in every if "cdf" not in d.function}
        self.has_unread = any(
            c.known is None and c.source < OBSERVED and not c.is_density for c in self.constants
        ) or any(
            "cdf" in d.function
            and term.value.known is None
            and not (d.variate.parameters or d.variate.source == OBSERVED)
            and (d.name, d.arguments_text) not in stated
            for d, term in every.items()
        )
        self.residuals = [d.variate for d in every if d.variate.is_residual]
        self.priors: list[Density] = []
        self.shifted: list[Density] = []
        self.transformed: list[Density] = []
        self.own = np.zeros(trace.n_elements + 1, dtype=bool)  # the last stands for -1
        for d in every:
            if d.function == "own" and d.variate.elements is not None:
                self.own[d.variate.elements] = True
            elif d.function == "lpdf" and not is_likelihood(d):
                is_shifted = d.variate.shifted and d.variate.elements is not None
                other = self.shifted if is_shifted else self.transformed
                (self.priors if d.variate.is_plain else other).append(d)
        self.owner = np.full(trace.n_elements + 1, -1)

    def gaps(self) -> Iterator[Gap]:
        for i, prior in enumerate(self.priors):
            yield from self._of_prior(i, prior)
        for density in self.shifted:
            if (self.owner[_elements(density)] < 0).all():
                self.own[_elements(density)] = True
                yield from self._cut(density)
            elif density.variate.source == LITERAL:
                self.transformed.append(density)
        formulas = [t for t in self.by_hand if t.value.formula and t.value.source < OBSERVED]
        unknown = {
            name
            for term in self.by_hand
            if not term.value.formula and term.value.source < OBSERVED
            for name in term.value.parameters
        }
        for density in self.transformed:
            names = density.variate.parameters
            if (term := _as_formula(density)) and (self.owner[_elements(density)] < 0).all():
                formulas.append(term)
            elif any(term.value.parameters & names for term in self.by_hand):
                unknown |= names
            else:
                unknown |= names
                yield _lacks_a_jacobian(density, math.nan)
        by_element = gaps.by_element(formulas)
        for parameter in self.trace.parameters:
            if parameter.elements.size:
                yield from self._of_parameter(parameter, by_element, parameter.name in unknown)

    def _of_prior(self, index: int, prior: Density) -> Iterator[Gap]:
        elements = _elements(prior)
        earlier = [self.priors[i] for i in np.unique(self.owner[elements]) if i >= 0]
        repeated = len(np.unique(elements)) < len(elements)
        if prior in self.whole and (repeated or self.whole.intersection(earlier)):
            fault = (
                f"{prior.variate_text} gets more than one prior, and their product is no density."
            )
            yield Gap(prior.variate_text, prior.place, math.nan, fault, "Keep one.", depends=None)
        self.owner[elements] = index
        # Censored and missing observations are parameters, whose bounds are part of the data.
        is_data = prior.variate.source == OBSERVED and elements.size < np.size(
            prior.variate.elements
        )
        given = any(value.parameters for value in prior.arguments)
        if not (is_data or (given and (prior.name, prior.arguments_text) in self.likelihoods)):
            yield from self._cut(prior)

    def _cut(self, prior: Density) -> Iterator[Gap]:
        elements = np.ravel(prior.variate.elements)
        for parameter in self.trace.parameters:
            if parameter.name not in prior.variate.parameters or not parameter.elements.size:
                continue
            first, kind = parameter.elements.flat[0], parameter.constraint
            mask = (first <= elements) & (elements < first + parameter.elements.size)
            if not mask.any() or (prior.name, prior.arguments_text) in self.corrected:
                continue
            gap = None
            if kind == "SumToZero":
                gap = gaps.of_a_zero_sum(parameter, prior, self.by_hand)
            elif kind in OF_CONSTRAINT and prior.name not in OF_CONSTRAINT[kind]:
                fault = f"{prior.name} does not integrate to one over what {parameter.name} can be."
                usual = " or ".join(OF_CONSTRAINT[kind]) or "no prior, which is uniform"
                gap = Gap(parameter.name, prior.place, math.nan, fault, f"Give it {usual}.")
            else:
                gap = gaps.cut_by_bounds(prior, parameter, mask)
            if gap:
                yield replace(gap, sure=gap.sure and prior in self.whole)

    def _of_parameter(
        self, parameter: Parameter, formulas: dict[int, list[Term]], unknown: bool
    ) -> Iterator[Gap]:
        owner = self.owner[parameter.elements]
        if "Ordered" in parameter.constraint and (owner >= 0).all():
            gap = gaps.of_an_order(parameter, self.priors, owner)
            yield replace(gap, sure=all(self.priors[i] in self.whole for i in np.unique(owner)))
        left = parameter.elements[owner < 0]
        is_written = np.isin(left, list(formulas))
        is_free = parameter.constraint in _ELEMENTWISE_CONSTRAINTS and all(
            bound.known is not None for bound in parameter.bounds
        )
        if left.size and (unknown or (is_written.any() and not is_free)):
            self.improper[parameter.name] = Improper(None, parameter.place)
            return
        if is_written.any():
            for group in gaps.alike(parameter, left[is_written], formulas):
                yield from self._integrated(parameter, bool(self.own[left].any()), *group)
        if (bare := left[~is_written & ~self.own[left]]).size:
            if uniform := gaps.without_a_prior(parameter, bare):
                # A term with data in it may be the likelihood, or a prior written by hand.
                doubts = [*(t.value for t in self.by_hand), *self.residuals]
                yield replace(uniform, sure=not any(parameter.name in v.parameters for v in doubts))
            else:
                sides = list(map(bool, parameter.bound_texts))
                self._is_improper(parameter.name, f"{bare.size} flat {sides}", parameter.place)

    def _is_improper(self, name: str, form: str, place: str) -> None:
        earlier = self.improper[name].form if name in self.improper else ""
        self.improper[name] = Improper(f"{earlier}{form};", place)

    def _integrated(
        self, parameter: Parameter, is_own: bool, count: int, terms: Any, lower: float, upper: float
    ) -> Iterator[Gap]:
        """For `count` elements whose prior is a formula of each alone."""

        def log_density(x: Floats) -> Any:
            return sum(term.value.formula(x) for term in terms)

        name, log_mass = parameter.name, gaps.log_integral(log_density, lower, upper)
        amount = -count * log_mass if parameter.sized or abs(log_mass) < 1e-5 else math.nan
        if stated := [density for term in terms for density in term.value.densities]:
            yield _lacks_a_jacobian(stated[0], amount)
        elif math.isinf(log_mass):
            start = lower if math.isfinite(lower) else min(upper - 1, 0)
            values = log_density(start + min(upper - start, 1) * np.array([0.2, 0.5, 0.9]))
            self._is_improper(name, f"{count} like {np.diff(values).round(6)}", terms[0].place)
        else:
            fault = (
                f"The prior written for {name} integrates to {math.exp(log_mass):.4g}, not to one."
            )
            # With data in them, the terms may as well be a likelihood.
            optional = not is_own and any(term.value.source > LITERAL for term in terms)
            rewrite = f"Add: target += {amount:.6g};"
            yield Gap(name, terms[0].place, amount, fault, rewrite, optional=optional)


def _elements(density: Density) -> Ints:
    elements = np.ravel(density.variate.elements)
    return elements[elements >= 0]


def is_likelihood(density: Density) -> bool:
    variate = density.variate
    # mu ~ normal(y, 1) has the observations on the right.
    turned = variate.shape == () and any(
        v.source == OBSERVED and v.shape for v in density.arguments
    )
    return "cdf" not in density.function and (
        not variate.parameters or turned or variate.is_residual
    )


def _as_formula(density: Density) -> Term | None:
    variate, family = density.variate, FAMILIES.get(density.name)
    known = all(value.is_number for value in density.arguments) and density.truncation is UNBOUNDED
    if not (family and known and (inner := variate.formula)):
        return None
    frozen = family.frozen(*(value.known for value in density.arguments))
    whole = replace(variate, formula=lambda x: frozen.logpdf(inner(x)), densities=(density,))
    return Term(whole, density.place)


def _lacks_a_jacobian(density: Density, amount: float) -> Gap:
    names = " and ".join(sorted(density.variate.parameters))
    return Gap(
        names,
        density.place,
        amount if math.isfinite(amount) else math.nan,
        f"{density.variate_text} is a function of {names}, and its density lacks the Jacobian "
        "or does not integrate to one.",
        "Declare it as the parameter, or add the log of the absolute derivative to target: "
        "for log(x), that is target += -log(x);",
        depends=density.variate.parameters if math.isnan(amount) else None,
    )
