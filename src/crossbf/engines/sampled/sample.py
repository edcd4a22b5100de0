"""A growing importance sample of a model, and the integrals that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, softmax

from crossbf.engines.sampled.chains import BATCHES, UNSETTLED, Chains, Visits
from crossbf.engines.sampled.proposal import Proposal
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

_FIRST_POINTS = 768
# Two log densities that differ by this much have nothing in common.
_FAR = 30
# With less than this share of the working model's effective sample, the proposal follows the
# weights.
_LEAST_SHARE, _MOST_PILOTS = 0.35, 2
# The spread of so few batches is itself uncertain: Student's 97.7% point, over the normal's 2.
_SMALL_SAMPLE_FACTOR = 1.04


@dataclass(frozen=True)
class LogIntegral:
    """A log integral, with each batch of chains' own deviation from it.

    Batches are independent, so their spread gives the error, also of a difference.
    """

    value: float
    deviations: Floats

    @classmethod
    def exact(cls, value: float) -> "LogIntegral":
        return cls(value, np.zeros(BATCHES))

    @property
    def error(self) -> float:
        return float(_SMALL_SAMPLE_FACTOR * self.deviations.std(ddof=1) / np.sqrt(BATCHES))

    def __sub__(self, other: "LogIntegral") -> "LogIntegral":
        return LogIntegral(self.value - other.value, self.deviations - other.deviations)


class ImportanceSample:
    """The visits of some chains, weighed for each of `restrictions`.

    If a first round shows that the working model misplaces the posterior, that round only serves to
    fit a better proposal, and the proposal `follows_weights` from then on.
    """

    def __init__(self, chains: Chains, restrictions: Sequence[Restriction]) -> None:
        self.chains, self.restrictions = chains, list(restrictions)
        self.rounds: list[Visits] = []
        self.follows_weights = False
        self.grow()
        for _ in range(_MOST_PILOTS):
            if not self._working_model_misleads():
                break
            self.follows_weights = True
            proposal, self.rounds = self._proposal(), []
            self._add_round(2 * self._fewest_steps, proposal)

    def _working_model_misleads(self) -> bool:
        """Whether the weights are uneven, and for another reason than the proposal's misfit."""
        of_working_model = _effective_share(self.joined("log_chain") - self._log_mixture)
        return self.effective_share(0) < _LEAST_SHARE * of_working_model

    def _proposal(self) -> Proposal:
        if not self.follows_weights:
            return Proposal.of_draws(np.vstack(self.chains.history))
        return Proposal.of_weighted(self.flat("points"), self.flat("deviations"), self.mass)

    def flat(self, name: str) -> Floats:
        """One of the `Visits`' arrays, with a row a point."""
        values = self.joined(name)
        return values.reshape(math.prod(values.shape[:-1]), values.shape[-1])

    @property
    def _fewest_steps(self) -> int:
        return max(_FIRST_POINTS // (2 * self.chains.count), 4)

    @property
    def n_steps(self) -> int:
        return sum(len(visits.points) for visits in self.rounds)

    @property
    def seconds(self) -> float:
        """The rough cost so far."""
        chains = self.chains
        a_point = chains.system.seconds_per_point(chains.n_nodes * len(self.restrictions))
        return 2 * self.n_steps * chains.count * a_point

    def keep(self, chosen: Sequence[bool]) -> None:
        """Forget all restrictions but the chosen ones."""
        self.restrictions = list(compress(self.restrictions, chosen))
        self.rounds = [replace(v, log_target=v.log_target[..., chosen]) for v in self.rounds]

    def grow(self) -> None:
        """Take about half as many steps again."""
        self._add_round(max(self.n_steps // 2, self._fewest_steps), self._proposal())

    def _add_round(self, n_steps: int, proposal: Proposal) -> None:
        self.rounds.append(self.chains.sample(n_steps, self.restrictions, proposal))
        self._bridge()

    def joined(self, name: str) -> Floats:
        """One of the `Visits`' arrays, over all rounds."""
        return np.concatenate([getattr(visits, name) for visits in self.rounds])

    def _bridge(self) -> None:
        """Find the chains' constant, by which each source accounts for half of the points."""
        log_chain, log_proposal = self.joined("log_chain"), self.joined("log_proposal")
        log_ratio = log_chain - log_proposal
        of_chains, of_proposal = log_ratio[:, 0], log_ratio[:, 1]
        if not np.isfinite(of_chains).all() or of_proposal.max() < of_chains.min() - _FAR:
            raise InputError(UNSETTLED)
        ends = of_chains.min() - _FAR, log_ratio.max() + _FAR
        constant = brentq(lambda guess: expit(log_ratio - guess).mean() - 0.5, *ends)
        self._share = expit(log_ratio - constant)
        self._log_mixture = np.logaddexp(log_chain - constant, log_proposal) - np.log(2)
        overlap = (self._share * (1 - self._share)).mean()
        self._constant_deviations = (_batch_means(self._share) - 0.5) / overlap

    def log_weights(self, index: int) -> Floats:
        """Of the restriction at `index`: (step, source, chain)."""
        return self.joined("log_target")[..., index] - self._log_mixture

    def effective_share(self, index: int) -> float:
        """The effective sample size of those weights, over their number."""
        return _effective_share(self.log_weights(index))

    @property
    def mass(self) -> Floats:
        """The weights of the `flat` points and draws, under the first restriction."""
        return softmax(self.log_weights(0)).ravel()

    @property
    def effective_size(self) -> float:
        return float(1 / np.square(self.mass).sum())

    def log_integral(self, index: int) -> LogIntegral:
        """Of prior times likelihood under a restriction. Its error includes the constant's."""
        log_weights = self.log_weights(index)
        value = logsumexp(log_weights) - np.log(log_weights.size)
        weights = np.exp(log_weights - value)
        through_constant = (weights * self._share).mean() * self._constant_deviations
        return LogIntegral(float(value), _batch_means(weights) - 1 + through_constant)


def _effective_share(log_weights: Floats) -> float:
    return float(1 / np.square(softmax(log_weights)).sum() / log_weights.size)


def _batch_means(values: Floats) -> Floats:
    return values.reshape(-1, BATCHES).mean(axis=0)
