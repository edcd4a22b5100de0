"""What each prior lacks to integrate to one over its parameter."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from crossbf.backends.stan.priors.distributions import FAMILIES, OF_CONSTRAINT, log_mass
from crossbf.backends.stan.priors.trace import Parameter, Term
from crossbf.backends.stan.priors.values import UNBOUNDED, Density, Value, constant
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints
from crossbf.numerics.quadrature import log_integrate

_SIMPLEX_AXIS = {"Simplex": -1, "StochasticRow": -1, "StochasticColumn": -2}


@dataclass(frozen=True)
class Gap:
    """The target must gain `amount`, which is NaN if it is not known before sampling.

    crossbf adds it if it is `sure`, and says what was `done`. An `optional` gap may
    be none. One that is not known is taken as filled by the author's own term, which must hold
    the parameters on which it `depends`. That is None if no such term would do.
    """

    name: str
    place: str
    amount: float
    fault: str
    rewrite: str
    sure: bool = False
    done: str = "had its prior normalised"
    optional: bool = False
    depends: frozenset[str] | None = frozenset()


def _added(amount: float) -> str:
    return f"Add: target += {amount:.6g};"


def _picked(value: Value, shape: tuple[int, ...], at: Any) -> Any:
    """Its numbers for some elements of a container, if they are known."""
    try:
        return None if value.known is None else np.broadcast_to(value.known, shape).ravel()[at]
    except ValueError:
        return None


def bounds_at(parameter: Parameter, elements: Ints) -> list[Any]:
    at = elements - parameter.elements.flat[0]
    return [_picked(bound, parameter.elements.shape, at) for bound in parameter.bounds]


def cut_by_bounds(density: Density, parameter: Parameter, mask: Any) -> Gap | None:
    """For a prior on the elements of its variate that `mask` marks."""
    elements = density.variate.elements
    bounds, family = bounds_at(parameter, elements.ravel()[mask]), FAMILIES.get(density.name)
    support = [
        density.arguments[edge[0]] if isinstance(edge, list) else constant(edge)
        for edge in (family.support if family else (-math.inf, math.inf))
    ]

    def is_outside(side: int, edge: Value) -> bool:
        at = _picked(edge, elements.shape, mask)
        if bounds[side] is None or at is None:
            return parameter.bounds[side].equals(edge) or parameter.bounds[side] is UNBOUNDED[side]
        return bool(np.all(bounds[side] >= at if side else bounds[side] <= at))

    cutting = [
        s for s in (0, 1) if not any(is_outside(s, e[s]) for e in (support, density.truncation))
    ]
    is_circle = density.name == "von_mises" and all(b is not None for b in bounds)
    if not cutting or (is_circle and np.allclose(bounds[1] - bounds[0], 2 * np.pi, atol=1e-4)):
        return None
    ends = [bounds[side] if side in cutting else UNBOUNDED[side].known for side in (0, 1)]
    arguments = [_picked(value, elements.shape, mask) for value in density.arguments]
    limits = [_picked(value, elements.shape, mask) for value in density.truncation]
    amount = math.nan
    if family and density.variate.is_plain and parameter.sized:
        if all(known is not None for known in (*ends, *arguments, *limits)):
            frozen = family.frozen(*arguments)
            inside = log_mass(
                frozen, np.maximum(ends[0], limits[0]), np.minimum(ends[1], limits[1])
            )
            amount = float(np.sum(log_mass(frozen, *limits) - inside))
        elif family.centre is not None and len(cutting) == 1 and density.truncation is UNBOUNDED:
            at_centre = density.arguments[family.centre].equals(parameter.bounds[cutting[0]])
            amount = mask.sum() * math.log(2) if at_centre else math.nan
    shown = ", ".join(text * (side in cutting) for side, text in enumerate(parameter.bound_texts))
    written = f"{density.variate_text} ~ {density.name}({density.arguments_text})"
    given = (*density.arguments, *parameter.bounds)
    return Gap(
        parameter.name,
        density.place,
        amount,
        f"The bounds of {parameter.name} cut its prior, so that it does not integrate to one.",
        f"Write: {written} T[{shown}];" if family else "Subtract the log of the mass inside them.",
        sure=True,
        depends=frozenset().union(*(value.parameters for value in given)),
    )


def of_an_order(parameter: Parameter, priors: list[Density], owner: Ints) -> Gap:
    """`owner` says which of the `priors` is each element's."""
    size = parameter.elements.shape[-1]

    def is_shared(chosen: Ints) -> bool:
        first, *others = own = [priors[i] for i in np.unique(chosen)]
        return all(value.shape == () for prior in own for value in prior.arguments) and all(
            other.name == first.name and all(map(Value.equals, other.arguments, first.arguments))
            for other in others
        )

    shared = parameter.sized and all(map(is_shared, owner.reshape(-1, size)))
    amount = owner.size // size * math.lgamma(size + 1) if shared else math.nan
    return Gap(
        parameter.name,
        priors[owner.flat[0]].place,
        amount,
        f"The order of {parameter.name} cuts its prior, so that it does not integrate to one.",
        _added(amount)
        if shared
        else "Give all elements one prior, or subtract the log of the order's prior probability.",
        sure=True,
    )


def of_a_zero_sum(parameter: Parameter, prior: Density, by_hand: list[Term]) -> Gap:
    """Of a prior on whole vectors or matrices: K normal densities on fewer than K dimensions."""
    share = np.isin(parameter.elements, prior.variate.elements).mean()
    surplus = share * (parameter.elements.size - parameter.dimensions)
    mean, scale = prior.arguments[:2] if prior.name == "normal" else (constant(0), constant(1))
    name, log_scale = parameter.name, math.nan
    fault = f"{name} sums to zero, so its prior has more densities than it has dimensions."
    if prior.name not in ("normal", "std_normal") or not mean.is_zero:
        return Gap(name, prior.place, math.nan, fault, f"Write: {name} ~ normal(0, s);")
    if scale.is_number:
        log_scale = math.log(scale.known)
    elif function := scale.function:
        # Only the constant is left to add if the author has written the log of the scale.
        probes = np.array([0.3, 0.6, 0.9])
        for term in by_hand:
            if term.value.formula and np.array_equal(term.value.elements, scale.elements):
                left = np.log(function(probes)) - term.value.formula(probes) / surplus
                log_scale = left[0] if np.ptp(left) < 1e-9 else log_scale
    text = prior.arguments_text.partition(", ")[2] or "1"
    rewrite = f"Add: target += {f'{surplus:g} * ' * int(surplus != 1)}log({text} * sqrt(2 * pi()));"
    amount = surplus * (log_scale + LOG_2PI / 2) if parameter.sized else math.nan
    depends = None if scale.function else scale.parameters
    return Gap(name, prior.place, float(amount), fault, rewrite, sure=True, depends=depends)


def without_a_prior(parameter: Parameter, elements: Ints) -> Gap | None:
    """The constant of a uniform prior, or None if there can be none."""
    kind, name, shape = parameter.constraint, parameter.name, parameter.elements.shape
    rewrite = ""
    if kind in _SIMPLEX_AXIS:
        size = shape[_SIMPLEX_AXIS[kind]]
        amount = elements.size / size * math.lgamma(size)
    elif kind == "UnitVector":
        half = shape[-1] / 2
        amount = elements.size / shape[-1] * (math.lgamma(half) - math.log(2 * math.pi**half))
    elif kind in ("Correlation", "CholeskyCorr"):
        amount, rewrite = math.nan, f"Write: {name} ~ {OF_CONSTRAINT[kind][0]}(1);"
    else:
        lower, upper = bounds_at(parameter, elements)
        if any(end is not None and np.isinf(end).any() for end in (lower, upper)):
            return None
        amount = math.nan if lower is None or upper is None else -np.log(upper - lower).sum()
        rewrite = f"Write: {name} ~ uniform({', '.join(parameter.bound_texts)});"
    amount = float(amount) if parameter.sized else math.nan
    fault = f"{name} has no prior, so its range counts with a weight other than one."
    depends = parameter.bounds[0].parameters | parameter.bounds[1].parameters
    gap = Gap(name, parameter.place, amount, fault, rewrite or _added(amount), depends=depends)
    return replace(gap, sure=True, done="was given a uniform prior")


def log_integral(log_density: Callable[[Floats], Floats], lower: float, upper: float) -> float:
    """Of a function between bounds. It is infinite if the function does not fade at both."""

    def on_the_line(u: Floats, _: Any = None) -> Floats:
        if np.isfinite([lower, upper]).all():
            x, log_slope = lower + (upper - lower) * expit(u), log_expit(u) + log_expit(-u)
            log_slope += math.log(upper - lower)
        elif np.isinf([lower, upper]).all():
            x, log_slope = np.sinh(u), np.log(np.cosh(u))
        else:
            x, log_slope = lower + np.exp(u) if np.isfinite(lower) else upper - np.exp(u), u
        return np.nan_to_num(log_density(x) + log_slope, nan=-1e300, neginf=-1e300, posinf=1e300)

    ends = np.array([-30.0, 30.0])
    total = float(log_integrate(on_the_line, ends[0], ends[1], 1e-6)[0][0])
    return math.inf if on_the_line(ends).max() > total - 10 else total


def by_element(terms: list[Term]) -> dict[int, list[Term]]:
    found = defaultdict(list)
    for term in terms:
        for element in np.ravel(term.value.elements).tolist():
            found[element].append(term)
    return found


def alike(parameter: Parameter, elements: Ints, terms: dict[int, list[Term]]) -> Iterator[Any]:
    """Groups of elements with the same terms and bounds: their count, terms, lower and upper."""
    groups: dict[Any, int] = defaultdict(int)
    for element, lower, upper in zip(
        elements.tolist(), *bounds_at(parameter, elements), strict=True
    ):
        groups[tuple(terms[element]), float(lower), float(upper)] += 1
    return ((count, *key) for key, count in groups.items())
