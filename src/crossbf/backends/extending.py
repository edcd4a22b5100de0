"""Add draws to a fit, until its marginal likelihood is as precise as was asked.

A seed whose estimate happens to be low also tends to state a small error, so stopping on the
estimate's own error would bias it. The rule here looks only at a pilot estimate from the first half
of each chain. The estimate that is reported averages over the second half, which it never saw.

The clock decides only where the chains end, so their length is all that a rerun needs.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from crossbf.backends.draws import Draws
from crossbf.bridge.sampler import MIN_DRAWS
from crossbf.records import MarginalLikelihood

Bridging = Callable[[Draws, np.random.Generator], MarginalLikelihood]

# The pilot's error is itself uncertain, so it must fall this far below the goal.
_MARGIN = 0.8
# In one round the chains grow by between these multiples, unless a limit allows only less.
_LEAST_GROWTH, _MOST_GROWTH, _NOT_WORTH_A_ROUND = 2, 4, 1.25
# More draws do not help chains that disagree this much.
_HOPELESS_RHAT = 1.2
# The draws of all chains and parameters, which take about 3 GB while they are bridged.
_MOST_NUMBERS = 30_000_000


@dataclass(frozen=True)
class Precision:
    """The `mcse` that is wanted, and the `seconds` that may go into further draws.

    `tell` is given a line for each round.
    """

    mcse: float
    seconds: float
    tell: Callable[[str], object] = print


def bridged_to_precision(
    draws: Draws,
    bridge: Bridging,
    sample: Callable[[int, int], Draws],
    goal: Precision | None,
    rng: np.random.Generator,
    max_draws: int | None = None,
) -> MarginalLikelihood:
    """Bridge the draws, with as many more as the `goal` needs.

    `sample(length, round)` gives further chains, which are different ones in each round from 1.
    With `max_draws`, they end at that length and not by the clock.
    """
    if goal is None or not draws.unconstrained.size or draws.length < 2 * MIN_DRAWS:
        return bridge(draws, rng)
    start, seconds_a_draw, rounds, is_cut_short = time.monotonic(), 0.0, 0, False
    (for_pilots,) = rng.spawn(1)  # so that their number does not change the estimate
    while not is_cut_short:
        pilot = bridge(draws.first(draws.length // 2), for_pilots)
        expected = pilot.mcse / math.sqrt(2)
        if expected <= _MARGIN * goal.mcse or pilot.rhat > _HOPELESS_RHAT:
            break
        most_growth = _MOST_GROWTH if rounds else _LEAST_GROWTH  # the first shows a draw's cost
        growth = np.clip((expected / (_MARGIN * goal.mcse)) ** 2, _LEAST_GROWTH, most_growth)
        growth = min(growth, _MOST_NUMBERS / draws.unconstrained.size)
        length = wanted = round((growth - 1) * draws.length)
        if max_draws:
            length = min(wanted, max_draws - draws.length)
        elif seconds_a_draw and growth >= _NOT_WORTH_A_ROUND:
            length = int(min(wanted, (goal.seconds - (time.monotonic() - start)) / seconds_a_draw))
        is_cut_short = length < wanted
        if draws.length + length < _NOT_WORTH_A_ROUND * draws.length:
            break
        goal.tell(
            f"{pilot.model}: {draws.length:,} draws a chain give an error of about {expected:.2g}, "
            f"so {length:,} more are drawn."
        )
        before, rounds = time.monotonic(), rounds + 1
        draws = draws.followed_by(sample(length, rounds))
        seconds_a_draw = (time.monotonic() - before) / length
    estimate, remarks = bridge(draws, rng), []
    limit = "max_draws" if max_draws else "time_limit"
    if goal.mcse < estimate.mcse < math.inf and not pilot.rhat > _HOPELESS_RHAT:
        remarks.append(_what_more_costs(estimate, goal, seconds_a_draw, limit))
    if is_cut_short and not max_draws:
        remarks.append(
            "The time limit ended the chains, so this seed may give another number on another run. "
            f"To repeat this one, set max_draws to {draws.length}."
        )
    return replace(estimate, remarks=tuple(remarks))


def _what_more_costs(
    estimate: MarginalLikelihood, goal: Precision, seconds_a_draw: float, limit: str
) -> str:
    needed = float(f"{estimate.draws * (estimate.mcse / goal.mcse) ** 2:.2g}")
    text = (
        f"The MCSE of {estimate.mcse:.2g} is above the {goal.mcse:.2g} that was asked for, which "
        f"would take about {needed:,.0f} draws a chain"
    )
    if not seconds_a_draw:
        return f"{text}."
    return f"{text}, or {needed * seconds_a_draw:,.0f} seconds. For that, raise {limit}."
