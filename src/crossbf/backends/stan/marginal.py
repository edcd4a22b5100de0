"""Marginal likelihoods of Stan programs. Built-in and users' models both come through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC

from crossbf.backends.stan.compile import Program, check_program, compile_program
from crossbf.backends.stan.fit import Draws, Fit, Posterior
from crossbf.backends.stan.model import Sampler, StanData, StanModel, Variables
from crossbf.bridge import diagnostics
from crossbf.bridge import sampler as bridge
from crossbf.errors import InputError
from crossbf.numerics.checks import whole_number
from crossbf.records import FromDraws, MarginalLikelihood


@dataclass(frozen=True)
class FittedModel:
    model: StanModel
    posterior: Posterior
    fit: Fit

    def bridge(self, rng: np.random.Generator, proposal: str) -> MarginalLikelihood:
        result = _bridge(self.posterior, self.fit.draws, rng, proposal)
        return replace(result, log_ml=result.log_ml + self.model.log_jacobian)

    def estimates(self, audits: Sequence[Callable[..., FromDraws]]) -> list[FromDraws]:
        """Run `DrawAudit`s' functions."""
        if not audits:
            return []
        sampling = diagnostics.diagnose(self.fit.draws.unconstrained, self.fit.draws.divergences)
        variables = self.fit.variables()
        return [estimate(variables, sampling, self.model.data) for estimate in audits]

    def variables(self) -> Variables:
        return self.model.in_data_units(self.fit.variables())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for draws in the machine's temporary space, removed afterwards."""
    with TemporaryDirectory(prefix="crossbf-") as folder:
        yield Path(folder)


def fit_model(
    model: StanModel, sampler: Sampler, rng: np.random.Generator, folder: Path
) -> FittedModel:
    posterior = Posterior(compile_program(model.source, model.digest), model, folder)
    return FittedModel(model, posterior, posterior.sample(sampler, int(rng.integers(2**31))))


def seeded(seed: int | None, argument: str) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number(seed, argument, 0, 2**63))


def _bridge(
    posterior: Posterior, draws: Draws, rng: np.random.Generator, proposal: str
) -> MarginalLikelihood:
    name = posterior.program.source.name
    if not draws.unconstrained.size:
        # With nothing to integrate over, the likelihood is the marginal likelihood.
        return MarginalLikelihood(
            log_ml=float(draws.log_density[0, 0]),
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
        at_draws=draws.log_density,
        divergences=draws.divergences,
        model=name,
    )


def bridge_existing_fit(
    fit: Any, model: Any, data: StanData, rng: np.random.Generator, proposal: str
) -> MarginalLikelihood:
    if not isinstance(fit, CmdStanMCMC):
        raise InputError(f"fit must come from CmdStanModel.sample; got {type(fit).__name__}.")
    with scratch_folder() as folder:
        program = _program_of(model)
        posterior = Posterior(program, StanModel(program.source, data), folder)
        if all(fit.runset.diagnostic_files):
            return _bridge(posterior, _recorded(fit, posterior), rng, proposal)
        draws = _replay(fit, posterior)
        result = _bridge(posterior, draws, rng, proposal)

    # Chosen starting points are not replayed, so the new chains may have settled elsewhere.
    original = fit.method_variables()["lp__"][-fit.num_draws_sampling :].T
    both = np.concatenate([original, draws.log_density[:, : original.shape[1]]])
    if draws.unconstrained.size and diagnostics.diagnose(both[..., None], 0).rhat > 1.02:
        problem = (
            "The fit's chains and their rerun disagree: check that model and data are the fit's "
            "own, and sample with save_latent_dynamics=True."
        )
        return replace(result, problems=(*result.problems, problem))
    return result


def _recorded(fit: CmdStanMCMC, posterior: Posterior) -> Draws:
    posterior.seed = int(fit.metadata.cmdstan_config["seed"])
    draws = Draws.read(fit.runset.diagnostic_files, fit.num_draws_sampling)
    # CmdStan rounds what it writes, so take the density at the rounded draws.
    rows = draws.unconstrained.reshape(draws.log_density.size, -1)
    density = posterior.log_density(rows).reshape(draws.log_density.shape)
    if not np.allclose(density, draws.log_density, rtol=2e-5, atol=0.02):
        raise InputError(
            "model and data do not give the densities that fit recorded. "
            "Pass those that it was sampled with, or sample with more sig_figs."
        )
    return replace(draws, log_density=density)


def _program_of(model: Any) -> Program:
    if isinstance(model, str | Path):
        return compile_program(Path(model))
    if getattr(model, "stan_file", None) is None:
        raise InputError("model must be a Stan file, or a CmdStanModel that was made from one.")
    check_program(Path(model.stan_file))
    return Program(Path(model.stan_file), Path(model.exe_file))


def _replay(fit: CmdStanMCMC, posterior: Posterior) -> Draws:
    recorded: dict[str, Any] = fit.metadata.cmdstan_config
    sampler = Sampler(
        fit.chains,
        max(recorded["num_warmup"], 150),
        recorded["num_samples"],
        recorded["delta"],
        recorded.get("max_depth", 10),
    )
    return posterior.sample(sampler, recorded["seed"], metric=recorded.get("metric")).draws
