"""The increments of Stan's target: each density that is added as it stands, and each other term."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbf.numerics.arrays import Floats
from crossbf.programs.priors.distributions import DISTRIBUTIONS
from crossbf.programs.priors.syntax import Identifier, Node, text_of
from crossbf.programs.priors.tape import (
    CDF,
    DATA,
    LIKELIHOOD,
    OBSERVATION,
    PRIOR,
    UNFOLLOWED,
    Entry,
    Marks,
    Tape,
    Value,
    marks_of,
)

# SciPy's method for each of Stan's kinds of function.
_METHODS = {"lpdf": "logpdf", "cdf": "logcdf", "lcdf": "logcdf", "lccdf": "logsf"}
# The operations that make a sum, with the sign of each operand.
_SIGNS = {"Plus": [1, 1], "Minus": [1, -1], "PMinus": [-1], "PPlus": [1], "sum": [1]}


@dataclass(frozen=True, eq=False, slots=True)
class DensityCall:
    """A call of one of Stan's distributions, whose `kind` is lpdf, lpmf, or that of a cdf.

    `given` has the variate and then the arguments, and `nodes` their syntax. `truncation` has both
    ends of a `T[, ]`, or nothing.
    """

    name: str
    kind: str
    token: Identifier
    nodes: list[Node]
    given: list[Value]
    truncation: tuple[Value, ...]

    @property
    def texts(self) -> list[str]:
        """The variate and the arguments, as Stan code."""
        return list(map(text_of, self.nodes))

    @property
    def centre(self) -> Value | None:
        """The centre of a symmetric distribution, which can change places with the variate."""
        distribution = DISTRIBUTIONS.get(self.name)
        return (
            self.given[1 + distribution.centre]
            if distribution and distribution.centre is not None
            else None
        )

    @property
    def has_observed_centre(self) -> bool:
        """Whether its centre is an observation, as in mu ~ normal(y, 1)."""
        return self.centre is not None and OBSERVATION in self.centre.marks

    def log_value(self, x: Floats, *operands: Floats) -> Floats:
        """Compute the call's value at each point, of shape (points,).

        The variate `x` and the other operands have the shape (elements, points), or broadcast to
        it.
        """
        distribution = DISTRIBUTIONS[self.name]
        arguments, ends = operands[: len(self.given) - 1], operands[len(self.given) - 1 :]
        each = distribution.compute(_METHODS[self.kind], x, arguments)
        if ends:
            each = each - distribution.log_mass(ends[0], ends[1], arguments)
        return np.exp(each.sum(axis=0)) if self.kind == "cdf" else each.sum(axis=0)


@dataclass(frozen=True, eq=False, slots=True)
class Increment:
    """One addition to the target, which gains `weight` times the sum of `value`.

    The turns of a loop share the `site`. `density` is given if the value is a density as it stands.
    """

    value: Value
    weight: float
    marks: Marks
    site: tuple[Any, ...]  # the statement's place comes first
    density: DensityCall | None


def is_observed(tape: Tape, variate: Value, is_discrete: bool) -> bool:
    """Whether a density of this variate is part of the likelihood."""
    is_data = variate.marks & DATA and variate.marks.isdisjoint(tape.parameters)
    return bool(is_discrete or is_data or OBSERVATION in variate.marks)


def density_value(tape: Tape, density: DensityCall) -> Value:
    """Record a call of a distribution, marked as likelihood, prior or cdf."""
    operands, variate = [*density.given, *density.truncation], density.given[0]
    marks = marks_of(operands)
    if "cdf" in density.kind:
        marks |= {CDF}
    elif is_observed(tape, variate, density.kind == "lpmf"):
        marks |= {LIKELIHOOD}
    elif not variate.marks.isdisjoint(tape.parameters):
        marks |= {PRIOR}
    elif density.has_observed_centre:
        marks |= {LIKELIHOOD}
    can_compute = density.name in DISTRIBUTIONS and density.kind in _METHODS
    can_compute &= all(operand.shape is not None for operand in operands)
    function = density.log_value if can_compute else None
    name = f"{density.name}_{density.kind}"
    return tape.record(name, operands, (), marks, function=function, density=density)


def observed_variates(tape: Tape) -> list[Value]:
    """List the likelihood's variates, also of densities in a mixture, which are no increments."""
    entries = (entry for entry in tape.entries if entry.density and LIKELIHOOD in entry.marks)
    return [entry.density.given[0] for entry in entries]


def as_likelihood(tape: Tape, value: Value) -> Value:
    """Mark the author's own density of observations, whose every term is likelihood."""
    value = value if value.shape == () else tape.shaped(value, ())
    return tape.record(LIKELIHOOD, [value], (), value.marks | {LIKELIHOOD}, function=np.positive)


def increments_of(
    tape: Tape, added: Value, marks: Marks, unknowns: Sequence[Value]
) -> Iterator[Increment]:
    """Take apart what a statement adds. Any `unknowns` decide how often it does."""
    stack = [(added, 1.0, marks, tape.site)]
    while stack:
        tape.spend(1)
        value, weight, marks, site = stack.pop()
        if weight == 0 or (value.known is not None and not value.known.any()):
            continue
        entry = tape.entry_of(value.ids) if value.shape == () and value.ids is not None else None
        if value.mixed and value.size > 1:
            for _, ids in tape.by_entry(value.ids):
                part = tape.value_of(ids.squeeze())
                stack.append((part, weight, marks, site))
        elif entry and (summands := _summands(entry)):
            marks |= value.marks - entry.marks  # such as those of an index
            for position, (part, factor, more) in enumerate(summands):
                stack.append((part, weight * factor, marks | more, (*entry.site, position)))
        else:
            density = entry.density if entry and weight == 1 else None
            # A likelihood is one however often it is added, which is not so for a prior.
            may_be_prior = PRIOR in value.marks or LIKELIHOOD not in value.marks
            if density and ("cdf" in density.kind or (unknowns and may_be_prior)):
                density = None
            if unknowns:
                value = tape.opaque("perhaps", [value, *unknowns], (), frozenset([UNFOLLOWED]))
            yield Increment(value, weight, marks | value.marks, site, density)


def _summands(entry: Entry) -> list[tuple[Value, float, Marks]]:
    """List the parts of a scalar that is a weighted sum, each with its weight and marks."""
    none: Marks = frozenset()
    if entry.shape != () or (entry.function is None and entry.known is None):
        return []
    name, operands = entry.name, entry.operands
    if name in _SIGNS:
        return [(part, sign, none) for part, sign in zip(operands, _SIGNS[name], strict=True)]
    if name == LIKELIHOOD:
        return [(operands[0], 1, frozenset([LIKELIHOOD]))]
    if name == "Times" and operands[0].is_number:
        operands = operands[::-1]
    if name in ("Times", "Divide") and operands[1].is_number:
        factor = operands[1].known if name == "Times" else 1 / operands[1].known
        return [(operands[0], float(factor), marks_of(operands[1:]))]
    return []
