"""The marginal likelihood of a PyMC or bambi model, from new draws or from a fit that exists."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from crossbf.backends.draws import Draws
from crossbf.backends.extending import Precision, bridged_to_precision
from crossbf.backends.stan.model import AS_WRITTEN, Sampler
from crossbf.bridge import sampler as bridge
from crossbf.bridge.estimator import NOT_THE_POSTERIOR
from crossbf.bridge.modes import Chain
from crossbf.bridge.search import searched
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.programs.pymc.angles import OneTurn
from crossbf.programs.pymc.posterior import PymcPosterior, statistics_of
from crossbf.programs.pymc.priors import review
from crossbf.programs.pymc.search import PymcSearch
from crossbf.records import SAME_DATA, MarginalLikelihood

# A sampler's own log densities may differ from the model's by a constant, and by this much more.
_TOLERANCE = 0.02


class Target:
    """A user's model with its priors checked. `priors` and `vouch` are as for a Stan program."""

    def __init__(self, given: Any, proposal: str, priors: str, vouch: Collection[str]) -> None:
        self.is_bambi = not isinstance(given, pm.Model)
        if self.is_bambi and given.backend is None:
            given.build()
        model = given.backend.model if self.is_bambi else given
        self.name = str(given.formula.main) if self.is_bambi else model.name or "model"
        self.posterior, self.proposal = PymcPosterior(model), proposal
        self.findings = review(model, vouch) if priors == "check" else None
        self.observations = None if SAME_DATA in vouch else self.posterior.observations()

    def of_new_fit(
        self, sampler: Sampler, goal: Precision | None, rng: np.random.Generator
    ) -> MarginalLikelihood:
        """Sample from the posterior, for as long as the `goal` needs, and bridge the draws."""

        def sample(length: int, _: int) -> Draws:
            return self.posterior.sample(replace(sampler, draws=length), rng)

        draws = sample(sampler.draws, 0)
        estimate = bridged_to_precision(draws, self._bridge, sample, goal, rng, sampler.max_draws)
        return self._completed(self._searched(estimate, draws, rng))

    def of_fit(self, fit: Any, sampler: Sampler, rng: np.random.Generator) -> MarginalLikelihood:
        """Bridge the draws that pm.sample gave.

        bambi drops some parameters from its fits, and shifts the intercept. Its chains are
        therefore run again, as many and as long.
        """
        if "posterior" not in getattr(fit, "children", ()):
            raise InputError(f"fit must come from pm.sample; got {type(fit).__name__}.")
        if self.is_bambi:
            sizes = fit["posterior"].sizes
            return self.of_new_fit(
                replace(sampler, chains=sizes["chain"], draws=sizes["draw"]), None, rng
            )
        draws, statistics = self.posterior.draws_of(fit), statistics_of(fit)
        for name in {"lp", "logp"}.intersection(statistics):
            recorded = statistics[name].values
            # Some samplers record the energy, which is minus the log density.
            if not min(np.ptp(draws.recorded + sign * recorded) for sign in (1, -1)) < _TOLERANCE:
                raise InputError(
                    "model does not give the densities that fit recorded. Pass the model, with "
                    "the data, that it was sampled from."
                )
        estimate = self._bridge(draws, rng)
        # Draws of a Hamiltonian sampler aim at the posterior, and so are merely unreliable.
        if NOT_THE_POSTERIOR in estimate.problems and "diverging" not in statistics:
            raise InputError(
                "The draws of this fit do not follow the model's posterior, as variational draws "
                "from pm.fit never quite do. Pass a fit from pm.sample, or give the model to "
                "crossbf.marginal_likelihood."
            )
        return self._completed(self._searched(estimate, draws, rng))

    def _bridge(self, draws: Draws, rng: np.random.Generator) -> MarginalLikelihood:
        turn = OneTurn.around(draws.unconstrained, self.posterior.angles)
        return bridge.estimate(
            turn.wrapped(draws.unconstrained),
            turn.confined(self.posterior.log_density),
            rng,
            self.proposal,
            at_draws=draws.recorded,
            gradients=draws.gradients,
            divergences=draws.divergences,
            model=self.name,
        )

    def _searched(
        self, estimate: MarginalLikelihood, draws: Draws, rng: np.random.Generator
    ) -> MarginalLikelihood:
        turn = OneTurn.around(draws.unconstrained, self.posterior.angles)
        search = PymcSearch(self.posterior, rng)

        def within_the_turn(radius: int, variances: Floats) -> Chain | None:
            run = search(radius, variances)
            return None if run is None else Chain(turn.wrapped(run.points), run.log_densities)

        chains = list(map(Chain, turn.wrapped(draws.unconstrained), draws.recorded))
        return searched(estimate, chains, within_the_turn, self.posterior.log_density)

    def _completed(self, estimate: MarginalLikelihood) -> MarginalLikelihood:
        estimate = replace(estimate, observations=self.observations)
        if (correction := self.findings) is None:
            return replace(estimate, remarks=(AS_WRITTEN, *estimate.remarks))
        return replace(
            estimate,
            log_ml=estimate.log_ml + correction.log_constant,
            remarks=(*correction.remarks, *estimate.remarks),
            doubts=correction.doubts,
        )
