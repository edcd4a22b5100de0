"""A t-test's Stan programs: their data, and their draws in the data's units."""

import math
from typing import Any

from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.models.bounded import Nuisance
from crossbf.models.priors import Region
from crossbf.models.ttest.samples import Samples


def ttest_model(
    samples: Samples, nuisance: Nuisance, scale: float, side: int, has_effect: bool
) -> StanModel:
    priors = {
        "has_effect": int(has_effect),
        "prior_scale": scale,
        "side": side,
        "sigma_scale": nuisance.sigma_scale,
        "beta_0_lower": nuisance.lower,
        "beta_0_upper": nuisance.upper,
    }
    return _of_samples("ttest.stan", samples, priors)


def interval_model(samples: Samples, scale: float, regions: tuple[Region, ...]) -> StanModel:
    upwards = [math.isfinite(region.lower) for region in regions]
    priors = {
        "prior_scale": scale,
        "n_parts": len(regions),
        "edge": [region.finite_ends[0] for region in regions],
        "direction": [1 if up else -1 for up in upwards],
        "width": regions[0].upper - regions[0].lower,
    }
    return _of_samples("interval.stan", samples, priors)


def _of_samples(program: str, samples: Samples, priors: dict[str, Any]) -> StanModel:
    two_groups = len(samples.groups) == 2
    data = {
        "n_groups": len(samples.groups),
        "size": samples.sizes,
        "group_mean": samples.means,
        "x": samples.x,
        "ss_within": samples.df,
        **priors,
    }

    def in_data_units(draws: Variables) -> Variables:
        shown = {"beta_0": samples.centre + samples.unit * draws["beta_0"]} if two_groups else {}
        shown["sigma"] = samples.unit * draws["sigma"]
        if "g[1]" in draws:
            shown["g"] = draws["g[1]"]
        if priors.get("has_effect", True):
            shown["cohen_d"] = draws["cohen_d"]
            shown["beta_1"] = draws["cohen_d"] * shown["sigma"]
        return shown

    flat_mean = two_groups and math.isinf(priors.get("beta_0_upper", math.inf))
    log_jacobian = -(samples.sizes.sum() - flat_mean) * math.log(samples.unit)
    return StanModel(PROGRAMS / program, data, log_jacobian, in_data_units)
