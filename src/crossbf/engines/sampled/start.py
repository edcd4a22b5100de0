"""Find where a system's posterior lies, and a proposal from which it can be sampled safely.

Slices through the mode do for most models. With few levels and correlated effects they miss whole
tails, which chains then find. With many correlations, even a map of the chains' draws is poor, and
the chains stay in the sample.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from crossbf.engines.sampled.chains import UNSETTLED, Chains
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.sample import COSTLY, BridgedSample, ModelSample, first_count
from crossbf.engines.sampled.sites import Approximation
from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.target import ModelTarget
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.importance import ImportanceSample, target_of
from crossbf.numerics.laplace import NEAR, find_mode
from crossbf.numerics.proposals import MapProposal, SliceProposal, resampled
from crossbf.numerics.sobol import SharedSobol

# The sites have settled once they lack this little of the log density, for each 100 rows.
_SETTLED, _MOST_ROUNDS, _STEPS_A_ROUND = 0.003, 12, 3
# The efficiency that slices, and that a map, must have under the working model.
_OF_SLICES, _OF_A_MAP = 0.8, 0.25


@dataclass(frozen=True)
class Start:
    """A typical point of a system under the equalities of `anchor`, and the sites there."""

    approximation: Approximation
    anchor: Restriction
    point: Floats
    chains: Chains | None = None

    @classmethod
    def guessed(cls, system: System) -> "Start":
        """Variances of at least one, which is large: a search comes down faster than it climbs."""
        point, approximation = np.zeros(system.dimensions), Approximation.first(system)
        for covariance, place in system.each_covariance():
            point[place.start : place.start + covariance.size] = min(np.log(covariance.scale), 0)
        return cls(approximation, Restriction.none(system.fixed.width), point)

    def found(self, anchor: Restriction, seed: int) -> "Start":
        """Search on from here."""
        approximation, point, system = self.approximation, self.point, self.approximation.system
        if system.needs_chains:
            shape = (Chains.count_for(approximation.model), point.size)
            points = self.chains.history[-1] if self.chains else np.broadcast_to(point, shape)
            chains, approximation = Chains.warmed_up(approximation, anchor, points, seed)
            return Start(approximation, anchor, np.mean(chains.history, axis=(0, 1)), chains)
        for _ in range(_MOST_ROUNDS):
            lacking = []
            for _ in range(_STEPS_A_ROUND if system.likelihood else 0):
                approximation, size = approximation.refitted(point, anchor)
                lacking.append(size)
            point = find_mode(partial(approximation.model.log_density, anchor=anchor), point, NEAR)
            if max(lacking, default=0) < _SETTLED * (1 + system.n_rows / 100):
                break
        if not max(lacking, default=0) < system.n_rows:
            raise InputError(UNSETTLED)
        system.require_noise(point)
        return Start(approximation, anchor, point)

    def sample(self, restriction: Restriction, seed: int, rough: bool) -> ModelSample:
        """A first sample under a restriction that has the anchor's equalities.

        A `rough` one takes the slices untried. The tails that they miss hold a few percent at most.
        """
        target = ModelTarget.around(self.approximation, self.anchor, self.point, seed)
        target = target.under([restriction])
        if self.chains:
            return BridgedSample(target, self.chains).adapted()
        if not self.point.size:
            return ModelSample.of(target, None)

        def log_density(coordinates: Floats) -> Floats:
            points = target.points(coordinates)
            return np.logaddexp.reduce([r.log_density(points, self.anchor) for r in target.rungs])

        def pilot(proposal: SliceProposal | MapProposal) -> ImportanceSample:
            sobol = SharedSobol(self.point.size, np.random.default_rng([seed, 2]))
            count = first_count(4 * model.seconds_per_point)
            return ImportanceSample(target_of(log_density), proposal, sobol, count)

        model = self.approximation.model
        rough |= model.seconds_per_point > COSTLY
        slices = SliceProposal.fit(log_density, target.shear.coordinates(self.point), rough)
        if rough:
            return ModelSample.of(target, slices, rough)
        # Chains know only the first rung of a ladder.
        if len(target.rungs) > 1 or (of_slices := pilot(slices)).efficiency() >= _OF_SLICES:
            return ModelSample.of(target, slices)
        chosen = resampled(of_slices.mass, Chains.count_for(model))
        chains = Chains.from_draws(
            model, self.anchor, target.points(of_slices.points[chosen]), seed
        )
        fitted = replace(chains.as_proposal(target.shear), stretches=True)
        if pilot(fitted).efficiency() >= _OF_A_MAP:
            return ModelSample.of(target, fitted)
        return BridgedSample(target, chains).adapted()
