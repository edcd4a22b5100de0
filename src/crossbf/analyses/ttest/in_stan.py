"""A t-test's Stan programs: their data, and their draws in the data's units."""

import math
from typing import Any

import numpy as np

from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.engines.bounded import Nuisance
from crossbf.engines.ttest import jzs
from crossbf.engines.ttest.informed import Study
from crossbf.engines.ttest.samples import Samples
from crossbf.model.priors import Region
from crossbf.model.specification import Model, Prior, Variances


def ttest_model(samples: Samples, nuisance: Nuisance, model: Model, prior: Prior) -> StanModel:
    """State the default test, whose draws also give the Savage-Dickey ratio.

    `prior` is the effect's under M1. The null model is given it too, and leaves it unused.
    """
    priors = {
        "x": samples.x,
        "ss_within": samples.df,
        "has_effect": len(model.terms),
        "prior_scale": prior.scale,
        "side": prior.side,
        "sigma_scale": nuisance.sigma_scale,
        "beta_0_lower": nuisance.lower,
        "beta_0_upper": nuisance.upper,
    }
    return _of_samples("ttest.stan", samples, priors)


def effect_model(samples: Samples, model: Model, prior: Prior, study: Study | None) -> StanModel:
    """State a test with an interval null, an informed prior or unequal variances.

    `prior` is the effect's under M1. Even under a point null, an original `study` has that effect.
    """
    regions = model.terms[0].prior.regions if model.terms else prior.regions
    if regions == (Region(),):
        regions = (Region(upper=0), Region(lower=0))
    sizes: tuple[float, ...] = ()
    means = np.empty(0)
    if study:
        sizes, (effect, _) = study.sizes, jzs.observed_effect(*study.statistics)
        means = effect * np.array([0.5, -0.5] if len(sizes) == 2 else [1])
    priors = {
        "ss": samples.spreads.ss,
        "unequal": int(model.variances is Variances.UNEQUAL),
        "has_effect": len(model.terms),
        "n_original": len(sizes),
        "original_size": list(sizes),
        "original_mean": means,
        "prior_location": prior.location,
        "prior_scale": prior.scale,
        "prior_df": prior.df,
        "n_parts": len(regions),
        "edge": [region.finite_ends[0] for region in regions],
        "direction": [1 if math.isfinite(region.lower) else -1 for region in regions],
        "width": regions[0].upper - regions[0].lower,
    }
    return _of_samples("effect.stan", samples, priors)


def _of_samples(program: str, samples: Samples, priors: dict[str, Any]) -> StanModel:
    two_groups = len(samples.groups) == 2
    data = {
        "n_groups": len(samples.groups),
        "size": samples.sizes,
        "group_mean": samples.means,
        **priors,
    }

    def in_data_units(draws: Variables) -> Variables:
        shown = {"beta_0": samples.centre + samples.unit * draws["beta_0"]} if two_groups else {}
        shown["sigma"] = samples.unit * draws["sigma"]
        if "share[1]" in draws:
            shown["sd_ratio"] = np.sqrt(draws["weight[2]"] / draws["weight[1]"])
        if "g[1]" in draws:
            shown["g"] = draws["g[1]"]
        if priors["has_effect"]:
            shown["cohen_d"] = draws["cohen_d"]
            shown["beta_1"] = draws["cohen_d"] * shown["sigma"]
        return shown

    flat_mean = two_groups and math.isinf(priors.get("beta_0_upper", math.inf))
    log_jacobian = -(samples.sizes.sum() - flat_mean) * math.log(samples.unit)
    return StanModel(PROGRAMS / program, data, log_jacobian, in_data_units)
