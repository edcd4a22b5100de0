"""Search a posterior for other modes, with short chains that start far and wide.

Every sampler does the same count of work here, so the verdict does not depend on the machine.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from crossbf.bridge.modes import Chain, has_another_mode
from crossbf.numerics.arrays import Floats, LogDensity
from crossbf.records import ANOTHER_MODE, MarginalLikelihood

# Each search starts within this distance of zero, on the unconstrained scale. Stan's default is 2.
USUAL_RADIUS = 2
_SEARCHES_BY_RADIUS = {USUAL_RADIUS: 6, 6: 3, 20: 3, 100: 3, 1000: 1}
RADII = [radius for radius, count in _SEARCHES_BY_RADIUS.items() for _ in range(count)]
# A search has only to reach a mode, so it adapts briefly and takes short trajectories. Its warm-up
# approaches the mode, then measures the variances there, and then tunes its step to those.
APPROACH, MEASURE, TUNE, N_DRAWS, MAX_DEPTH = 60, 30, 20, 50, 6

# Runs one search within a radius, with the fit's variances as its first metric. None means that
# the density was zero wherever it tried to start, as is usual far out.
Search = Callable[[int, Floats], Chain | None]


class Unfinished(Exception):
    """A search did not run to its end. The text says why, and follows "because"."""


def searched(
    estimate: MarginalLikelihood, chains: list[Chain], search: Search, log_density: LogDensity
) -> MarginalLikelihood:
    """Make an estimate unreliable if its chains missed a mode, and say what was not searched."""
    variances = np.mean([chain.points.var(axis=0) for chain in chains], axis=0)
    reasons: list[str] = []
    without_start: list[int] = []

    def runs() -> Iterator[Chain]:
        for radius in RADII:
            try:
                if run := search(radius, variances):
                    yield run
                else:
                    without_start.append(radius)
            except Unfinished as reason:
                reasons.append(str(reason))

    if has_another_mode(chains, runs(), log_density):
        # The other problems follow from this one, and their advice would not help.
        return replace(estimate, problems=(ANOTHER_MODE,))
    if without_start == RADII:
        reasons = ["the density was zero wherever they tried to start"] * len(RADII)
    if not reasons:
        return estimate
    remark = (
        f"Of the {len(RADII)} searches for other modes, {len(reasons)} did not run to their end, "
        f"because {reasons[0]}. A mode may have been missed."
    )
    return replace(estimate, remarks=(*estimate.remarks, remark))
