"""Fit both models for each seed of a block. Every random stream derives from its seed alone."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbf.backends.marginal import FittedModel, fit_model, scratch_folder
from crossbf.backends.stan_fit import Sampler
from crossbf.backends.stan_model import StanModel, Variables
from crossbf.inference.bounded import Nuisance
from crossbf.inference.density_ratio import DensityRatio, RatioEstimate
from crossbf.inference.diagnostics import diagnose
from crossbf.inference.records import Diagnostics, bayes_factor
from crossbf.study.cases import Case
from crossbf.study.estimates import COLUMNS
from crossbf.study.files import replacing


@dataclass(frozen=True)
class Block:
    """A row a seed and route, and the first seed's draws by model when they were asked for."""

    estimates: pd.DataFrame
    draws: dict[str, Variables]


def fit_block(
    case: Case,
    seeds: Sequence[int],
    routes: Sequence[str],
    *,
    with_draws: bool = False,
    keep_in: Path | None = None,
) -> Block:
    """`keep_in` is a folder that gets CmdStan's own files for every seed."""
    rows: list[dict[str, Any]] = []
    draws: dict[str, Variables] = {}
    names = ("M1", "M0") if "bridge" in routes else ("M1",)
    models = {name: case.stan_model(name == "M1") for name in names} if routes else {}
    for seed in seeds if routes else ():
        with scratch_folder() as folder:
            fits, new_rows = _fit_seed(case, models, seed, routes, folder)
            rows += new_rows
            if with_draws and not draws:
                draws = {name: fitted.variables() for name, fitted in fits.items()}
            if keep_in is not None:
                _keep(fits, keep_in / f"seed-{seed}")
        print(f"Seed {seed} is done.", flush=True)
    return Block(pd.DataFrame(rows, columns=COLUMNS), draws)


def _fit_seed(
    case: Case, models: dict[str, StanModel], seed: int, routes: Sequence[str], folder: Path
) -> tuple[dict[str, FittedModel], list[dict[str, Any]]]:
    sampler = Sampler(**case.settings["sampler"])
    streams = dict(zip(models, np.random.default_rng(seed).spawn(2), strict=False))
    fits = {name: fit_model(m, sampler, streams[name], folder / name) for name, m in models.items()}
    rows = []
    if "savage_dickey" in routes:
        ratio = savage_dickey(fits["M1"])
        rows.append(_row("savage_dickey", ratio.log_bf10, ratio.mcse, {"M1": ratio.diagnostics}))
    if "bridge" in routes:
        m1, m0 = (fits[name].bridge(streams[name], case.settings["proposal"]) for name in models)
        both = bayes_factor(m1, m0)
        row = _row("bridge", both.log_bf10, both.error, {"M1": m1, "M0": m0})
        rows.append(row | {"log_ml1": m1.log_ml, "log_ml0": m0.log_ml})
    model, against = case.hypotheses
    return fits, [row | {"seed": seed, "model": model, "against": against} for row in rows]


def ratio_of(data: Any) -> DensityRatio:
    """The Savage-Dickey ratio of ttest.stan, from that program's data."""
    sizes, means, x = (np.array(data[name], dtype=float) for name in ("size", "group_mean", "x"))
    nuisance = Nuisance(data["beta_0_lower"], data["beta_0_upper"], data["sigma_scale"])
    return DensityRatio(sizes, means, x, data["prior_scale"], data["side"], nuisance)


def savage_dickey(fitted: FittedModel) -> RatioEstimate:
    standard, draws = fitted.fit.variables(), fitted.fit.draws
    sampling = diagnose(draws.unconstrained, draws.divergences)
    return ratio_of(fitted.model.data).estimate(standard["g[1]"], standard["beta_0"], sampling)


def _row(route: str, log_bf10: float, mcse: float, fits: dict[str, Diagnostics]) -> dict[str, Any]:
    """A seed's diagnostics are the worse of its two models'."""
    return {
        "route": route,
        "log_bf10": log_bf10,
        "mcse": mcse,
        "rhat": np.max([fit.rhat for fit in fits.values()]),
        "ess": np.min([fit.ess for fit in fits.values()]),
        "divergences": sum(fit.divergences for fit in fits.values()),
        "pareto_k": np.max([fit.pareto_k for fit in fits.values()]),
        "reliable": all(fit.reliable for fit in fits.values()),
        "note": " ".join(f"{name}: {fit.note}" for name, fit in fits.items() if fit.note),
    }


def _keep(fits: dict[str, FittedModel], folder: Path) -> None:
    for name, fitted in fits.items():
        for chain, file in enumerate(fitted.fit.output_files, start=1):
            with replacing(folder / f"{name}-chain-{chain}.csv") as partial:
                shutil.copy(file, partial)
