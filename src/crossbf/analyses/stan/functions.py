"""The marginal likelihood of a user's Stan program or PyMC model, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossbf.analyses.keys.analysis import Proposal
from crossbf.analyses.stan.settings import PrecisionKeys, PriorCheckKeys, StanSampler
from crossbf.backends.extending import Precision
from crossbf.backends.stan.model import StanData, StanModel
from crossbf.errors import InputError
from crossbf.numerics.checks import seeded
from crossbf.records import USUAL_PRECISION, MarginalLikelihood
from crossbf.report.progress import say

if TYPE_CHECKING:
    from crossbf.programs.pymc.marginal import Target


class _BridgeKeys(PriorCheckKeys):
    proposal: Proposal


def marginal_likelihood(
    stan_file: Any,
    data: StanData = None,
    *,
    seed: int | None = None,
    proposal: str = "fitted",
    priors: str = "check",
    vouch: str | Sequence[str] | None = None,
    chains: int = 4,
    warmup: int = 1000,
    draws: int = 2000,
    adapt_delta: float = 0.8,
    max_treedepth: int = 10,
    max_draws: int | None = None,
    precision: float = USUAL_PRECISION,
    time_limit: float = 300,
) -> MarginalLikelihood:
    """Fit a Stan program or a PyMC model, and bridge its draws to the log marginal likelihood.

    A prior that does not integrate to one is normalised or refused, and the result names any that
    could not be checked.

    Parameters
    ----------
    stan_file, data
        The program, and its data as a mapping or as the path of a JSON file. Or a PyMC or
        bambi model, which holds its own data.
    seed
        With a seed, the estimate is the same on every run, unless `time_limit` ends the chains.
        The result then says so, and its `draws`, given as `max_draws`, repeat it.
    proposal
        The bridge's proposal: "fitted", "normal" or "warp3".
    priors, vouch
        `vouch` names the parameters whose priors are taken as written, and "as_written" takes all.
        The name "same_data" vouches that the models to be compared have the same observations.
    chains, warmup, draws, adapt_delta, max_treedepth
        The settings of the sampler. `warmup` and `draws` count iterations a chain.
    precision, time_limit
        Draws are added until the MCSE is below `precision`, or for `time_limit` seconds. With a
        `time_limit` of 0, there are just `draws`.
    max_draws
        Further draws end at so many a chain, however long they take.

    Returns
    -------
    MarginalLikelihood
        Its `log_ml` and `mcse`, and whether it is `reliable`. Pass two to `bayes_factor`.

    Examples
    --------
    >>> data = {"n": 5, "y": [1, 2, 3, 5, 8]}
    >>> round(crossbf.marginal_likelihood(PROGRAMS / "classic_m0.stan", data, seed=1).log_ml, 1)
    -14.1
    """
    sampler, options = StanSampler.of_call(locals()).sampler, _BridgeKeys.of_call(locals())
    goal, rng = _goal(PrecisionKeys.of_call(locals())), seeded(seed, "seed")
    if in_pymc := _in_pymc(stan_file, data, options):
        return in_pymc.of_new_fit(sampler, goal, rng)

    from crossbf.backends.stan.fit import scratch_folder
    from crossbf.backends.stan.marginal import fit_model
    from crossbf.programs.check import checked

    (model,) = checked([StanModel(Path(stan_file), data)], options.priors, options.vouch)
    with scratch_folder() as folder:
        return fit_model(model, sampler, rng, folder).bridge(rng, options.proposal, goal)


def marginal_likelihood_from_fit(
    fit: Any,
    model: Any,
    data: StanData = None,
    *,
    seed: int | None = None,
    proposal: str = "fitted",
    priors: str = "check",
    vouch: str | Sequence[str] | None = None,
) -> MarginalLikelihood:
    """Estimate the log marginal likelihood from a fit that already exists.

    Parameters
    ----------
    fit
        What `pm.sample` or CmdStanPy's `sample` returned. In CmdStanPy, sample with
        `save_latent_dynamics=True` (in cmdstanpy 2, `save_diagnostics=True`). Without it CmdStan
        has not kept the unconstrained draws, and the chains are run again to recover them.
    model, data
        The PyMC model; or the `CmdStanModel` or its Stan file, with the data that the fit was
        given.
    seed, proposal, priors, vouch
        As in `marginal_likelihood`.

    Returns
    -------
    MarginalLikelihood
        Its `log_ml` and `mcse`, and whether it is `reliable`. Pass two to `bayes_factor`.

    Examples
    --------
    >>> program, data = PROGRAMS / "classic_m0.stan", {"n": 5, "y": [1, 2, 3, 5, 8]}
    >>> fit = model.sample(data, seed=1, save_latent_dynamics=True, show_progress=False)
    >>> round(crossbf.marginal_likelihood_from_fit(fit, program, data, seed=1).log_ml, 1)
    -14.1
    """
    options, rng = _BridgeKeys.of_call(locals()), seeded(seed, "seed")
    if in_pymc := _in_pymc(model, data, options):
        return in_pymc.of_fit(fit, StanSampler().sampler, rng)

    from crossbf.backends.stan.marginal import bridge_existing_fit, program_of
    from crossbf.programs.check import checked

    (whole,) = checked([StanModel(program_of(fit, model), data)], options.priors, options.vouch)
    return bridge_existing_fit(fit, whole, rng, options.proposal)


def _goal(keys: PrecisionKeys) -> Precision | None:
    return Precision(keys.precision, keys.time_limit, say) if keys.time_limit else None


def _in_pymc(model: Any, data: StanData, options: _BridgeKeys) -> "Target | None":
    """Open a model of PyMC or bambi. For anything else, neither is imported."""
    packages = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    if packages.isdisjoint({"pymc", "bambi"}):
        return None
    if data is not None:
        raise InputError("A PyMC model holds its own data, so leave out data.")
    from crossbf.programs.pymc.marginal import Target

    return Target(model, options.proposal, options.priors, options.vouch)
