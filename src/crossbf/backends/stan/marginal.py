"""Marginal likelihoods of Stan programs. Built-in and users' models both come through here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC

from crossbf.backends.draws import Draws
from crossbf.backends.extending import Precision, bridged_to_precision
from crossbf.backends.stan.fit import (
    KEEP_UNCONSTRAINED,
    StanFit,
    StanPosterior,
    StoredFit,
    files_of,
    posterior_of,
    read_draws,
    scratch_folder,
    settings_of,
    stan_seed,
)
from crossbf.backends.stan.model import Sampler, StanModel, Variables
from crossbf.backends.stan.search import StanSearch
from crossbf.backends.stan.source import PROGRAMS
from crossbf.bridge import diagnostics
from crossbf.bridge import sampler as bridge
from crossbf.bridge.modes import Chain
from crossbf.bridge.search import searched
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.records import FromDraws, MarginalLikelihood

# The density is evaluated again at about this many draws, to find the constant that lp__ lacks.
_DRAWS_CHECKED = 200
# The two may differ by this much, since CmdStan's files can have as few as six digits.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 2e-5, 0.02
# Stan needs this many iterations for all three stages of its adaptation.
_MIN_WARMUP = 150
# A fit and its rerun disagree if the R-hat of lp__, over the chains of both, is above this.
_MAX_RHAT_OF_A_RERUN = 1.02


@dataclass(frozen=True)
class FittedModel:
    """A model with one fit of it, from which every sampled route takes its estimate."""

    posterior: StanPosterior
    fit: StanFit | StoredFit
    sampler: Sampler

    def bridge(
        self, rng: np.random.Generator, proposal: str, goal: Precision | None = None
    ) -> MarginalLikelihood:
        """Estimate the marginal likelihood, with further draws if the `goal` needs them."""

        def sample(length: int, round_: int) -> Draws:
            return self.posterior.further_draws(replace(self.sampler, draws=length), round_)

        bridging, most = partial(_bridge, self.posterior, proposal=proposal), self.sampler.max_draws
        estimate = bridged_to_precision(self.fit.draws, bridging, sample, goal, rng, most)
        return _finished(estimate, self.posterior, self.fit.draws)

    def estimates(self, audits: Sequence[Callable[..., FromDraws]]) -> list[FromDraws]:
        """Run the functions that estimate a Bayes factor from this model's draws."""
        if not audits:
            return []
        sampling = diagnostics.diagnose(self.fit.draws.unconstrained, self.fit.draws.divergences)
        variables = self.fit.variables()
        return [estimate(variables, sampling, self.posterior.model.data) for estimate in audits]

    def variables(self) -> Variables:
        """Give each variable's draws, of shape (chains, draws), in the data's own units."""
        return self.posterior.model.in_data_units(self.fit.variables())


def fit_model(
    model: StanModel, sampler: Sampler, rng: np.random.Generator, folder: Path
) -> FittedModel:
    """Sample from a model's posterior, with a seed from `rng` and its files in `folder`."""
    posterior = posterior_of(model, stan_seed(rng), folder)
    return FittedModel(posterior, posterior.sample(sampler), sampler)


def _bridge(
    posterior: StanPosterior,
    draws: Draws,
    rng: np.random.Generator,
    proposal: str,
    rounded: bool = False,
) -> MarginalLikelihood:
    """Bridge a program's draws. If `rounded`, they were saved without all their digits."""
    name = posterior.program.source.name
    if not draws.unconstrained.size:
        # With nothing to integrate over, the likelihood is the marginal likelihood.
        return MarginalLikelihood(
            log_ml=float(posterior.log_density(draws.unconstrained[0, :1])[0]),
            mcse=0.0,
            rhat=1.0,
            ess=np.inf,
            divergences=0,
            pareto_k=0.0,
            problems=(),
            model=name,
        )
    return bridge.estimate(
        draws.unconstrained,
        posterior.log_density,
        rng,
        proposal,
        at_draws=_densities_at(draws, posterior, rounded),
        gradients=draws.gradients,
        divergences=draws.divergences,
        model=name,
    )


def _finished(
    estimate: MarginalLikelihood, posterior: StanPosterior, draws: Draws
) -> MarginalLikelihood:
    """Search a user's program for modes that its draws missed, and add what the program lacks."""
    is_built_in = posterior.program.source.parent == PROGRAMS  # each of these has one mode
    if draws.unconstrained.size and not is_built_in:
        chains = list(map(Chain, draws.unconstrained, draws.recorded))
        estimate = searched(estimate, chains, StanSearch(posterior), posterior.log_density)
    return posterior.model.completed(estimate)


def _densities_at(draws: Draws, posterior: StanPosterior, rounded: bool) -> Floats:
    """Give the log density of each draw with its constants, of shape (chains, draws).

    That is what the sampler recorded, plus one constant. For `rounded` draws, all are evaluated
    anew.
    """
    stride = 1 if rounded else math.ceil(draws.recorded.size / _DRAWS_CHECKED)
    some = np.s_[:, ::stride]
    recorded = draws.recorded[some]
    again = posterior.log_density(draws.unconstrained[some].reshape(recorded.size, -1))
    again = again.reshape(recorded.shape)
    constant = np.median(again - recorded)
    if np.isfinite(constant) and np.allclose(
        again - constant, recorded, rtol=_RELATIVE_TOLERANCE, atol=_ABSOLUTE_TOLERANCE
    ):
        return again if rounded else draws.recorded + constant
    dropped = "_lupdf or _lupmf inside a mixture, where its constant matters: write _lpdf or _lpmf"
    raise InputError(
        "model and data do not give the densities that fit recorded. Pass those that it was "
        f"sampled with, or sample with more sig_figs. Another cause is {dropped}."
        if rounded
        else f"{posterior.program.source} is sampled from another density than it states. "
        f"The usual cause is {dropped}."
    )


def bridge_existing_fit(
    fit: CmdStanMCMC, model: StanModel, rng: np.random.Generator, proposal: str
) -> MarginalLikelihood:
    """Estimate the marginal likelihood from a user's own fit of `model`.

    A fit that did not keep its unconstrained draws is run again, with its own seed and settings.
    """
    with scratch_folder() as folder:
        settings, diagnostic_files = settings_of(fit), files_of(fit).diagnostic_files
        posterior = posterior_of(model, int(settings["seed"]), folder)
        if diagnostic_files and all(diagnostic_files):
            kept = read_draws(diagnostic_files, fit.num_draws_sampling)
            estimate = _bridge(posterior, kept, rng, proposal, rounded=True)
            return _finished(estimate, posterior, kept)
        sampler = Sampler(
            fit.chains,
            max(int(settings["num_warmup"]), _MIN_WARMUP),
            int(settings["num_samples"]),
            float(settings["delta"]),
            int(settings.get("max_depth", 10)),
        )
        draws = posterior.sample(sampler, metric=settings.get("metric")).draws
        result = _finished(_bridge(posterior, draws, rng, proposal), posterior, draws)

    # Chosen starting points are not replayed, so the new chains may have settled elsewhere.
    original = fit.method_variables()["lp__"][-fit.num_draws_sampling :].T
    both = np.concatenate([original, draws.recorded[:, : original.shape[1]]])
    if (
        draws.unconstrained.size
        and diagnostics.diagnose(both[..., None], 0).rhat > _MAX_RHAT_OF_A_RERUN
    ):
        problem = (
            "The fit's chains and their rerun disagree: check that model and data are the fit's "
            f"own, and sample with {KEEP_UNCONSTRAINED}=True."
        )
        return replace(result, problems=(*result.problems, problem))
    return result


def program_of(fit: Any, model: Any) -> Path:
    """Find the Stan file behind a user's `fit` and `model`, if that fit can be bridged."""
    if not isinstance(fit, CmdStanMCMC):
        raise InputError(f"fit must come from CmdStanModel.sample; got {type(fit).__name__}.")
    if settings_of(fit)["algorithm"] == "fixed_param":
        raise InputError(
            "This fit was run with fixed_param, so its draws are not from the posterior. "
            "Sample again without it, or give the program to crossbf.marginal_likelihood."
        )
    if isinstance(model, str | Path):
        return Path(model)
    if getattr(model, "stan_file", None) is None:
        raise InputError("model must be a Stan file, or a CmdStanModel that was made from one.")
    return Path(model.stan_file)
