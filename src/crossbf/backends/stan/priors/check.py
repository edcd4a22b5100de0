"""Complete a program's priors where its author has not, or stop if that cannot be done."""

import json
import math
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np

from crossbf.backends.stan.model import AS_WRITTEN, StanModel, data_as_json
from crossbf.backends.stan.priors.gaps import Gap
from crossbf.backends.stan.priors.syntax import blocks_of
from crossbf.backends.stan.priors.target import Target
from crossbf.backends.stan.priors.trace import Parameter, Trace
from crossbf.backends.stan.priors.values import OBSERVED
from crossbf.errors import InputError
from crossbf.numerics.sobol import MAX_DIMENSIONS, too_many_dimensions

DECLARATIONS = ("function", "data", "transformeddata", "parameters")
DENSITY = ("transformedparameters", "model")
# Authors round their constants.
_TOLERANCE = 1e-3
_MAX_CONSTANTS_COMBINED = 12


def traced(model: StanModel, *blocks: str) -> Trace:
    if not model.source.is_file():
        raise InputError(f"There is no Stan program {str(model.source)!r}.")
    trace = Trace(blocks_of(model.source), json.loads(data_as_json(model))).run(*DECLARATIONS[:2])
    if trace.missing:
        raise InputError(f"{model.source} needs {', '.join(trace.missing)} in {model.data_name}.")
    return trace.run(*DECLARATIONS[2:], *blocks)


def checked(model: StanModel, priors: str) -> StanModel:
    """The model with the constant that completes its priors, and with what a reader must know."""
    trace = traced(model, *DENSITY * (priors == "check"))
    if (dimensions := sum(p.dimensions for p in trace.parameters)) > MAX_DIMENSIONS:
        raise too_many_dimensions(f"{model.source.name} has {dimensions:,}")
    constant = -sum(map(_log_mass_of_the_radius, trace.parameters))
    if priors != "check":
        return replace(model, log_constant=constant, remarks=(AS_WRITTEN,))
    with np.errstate(all="ignore"):
        target = Target(trace)
        added, faults = _settle(list(target.gaps()), target)
    if faults:
        lines = dict.fromkeys(f"{gap.place}: {gap.fault} {gap.rewrite}" for gap in faults)
        raise InputError(
            f"The marginal likelihood of {model.source} would be wrong.\n  "
            + "\n  ".join(list(lines)[:10])
            + "\nIf the program is right as it stands, set priors: as_written."
        )
    amounts: dict[str, float] = {}
    for gap in added:
        what = f"{gap.name} ({gap.place}) {gap.done}"
        amounts[what] = amounts.get(what, 0) + gap.amount
    remarks = (
        f"{what}, which adds {amount:.4g} to the log marginal likelihood."
        for what, amount in amounts.items()
    )
    constant += sum(amounts.values())
    return replace(model, log_constant=constant, remarks=tuple(remarks), improper=target.improper)


def _log_mass_of_the_radius(parameter: Parameter) -> float:
    """Stan samples a unit vector with a length, whose density lacks its constant."""
    if parameter.constraint != "UnitVector" or not parameter.elements.size:
        return 0.0
    if not parameter.sized:
        raise InputError(f"{parameter.place}: give the size of {parameter.name} as data.")
    size = parameter.elements.shape[-1]
    return parameter.elements.size // size * ((size / 2 - 1) * math.log(2) + math.lgamma(size / 2))


def _settle(found: list[Gap], target: Target) -> tuple[list[Gap], list[Gap]]:
    """The gaps to fill, and those that stop the run, after the author's own constants."""
    constants, by_hand, unread = target.constants, target.by_hand, target.has_unread
    known = [gap for gap in found if abs(gap.amount) > (1e-6 if gap.sure else _TOLERANCE)]
    numbers = [(float(np.sum(c.known)), c) for c in constants if c.known is not None]
    spare = Counter(round(number, 6) for number, _ in numbers if abs(number) > _TOLERANCE)
    # The constants of a likelihood come from its observations.
    likely = {round(n, 6) for n, c in numbers if c.source < OBSERVED or c.densities}
    open_gaps = []
    for gap in known:
        if match := next((n for n in spare if spare[n] and abs(n - gap.amount) < _TOLERANCE), None):
            spare[match] -= 1
        else:
            open_gaps.append(gap)
    left = [number * count for number, count in spare.items() if count and number in likely]
    for wanted in (open_gaps, [gap for gap in open_gaps if not gap.optional]):
        if wanted and (used := _adding_up(left, sum(gap.amount for gap in wanted))):
            left, open_gaps = list((Counter(left) - Counter(used)).elements()), []
            break

    added, faults = [], []
    for gap in (gap for gap in open_gaps if not gap.optional):
        if not gap.sure:
            faults.append(gap)
        elif unread or any(number * gap.amount > 0 for number in left):
            doubt = f"It needs {gap.amount:.6g}, and the program adds other constants."
            faults.append(replace(gap, fault=f"{gap.fault} {doubt}"))
        else:
            added.append(gap)
    for gap in (gap for gap in found if not math.isfinite(gap.amount) and not gap.optional):
        mends = (t.value for t in by_hand if t.value.source < OBSERVED)
        filled = any(v.parameters >= gap.depends for v in mends) if gap.depends else left or unread
        if gap.depends is None or not filled:
            faults.append(gap)
    return added, faults


def _adding_up(numbers: list[float], total: float) -> tuple[float, ...]:
    sizes = range(1, len(numbers)) if len(numbers) <= _MAX_CONSTANTS_COMBINED else ()
    subsets = (some for size in (len(numbers), *sizes) for some in combinations(numbers, size))
    return next((some for some in subsets if abs(sum(some) - total) < _TOLERANCE), ())
