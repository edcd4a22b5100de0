"""The data of the Stan program for models by formula."""

from typing import Any

import numpy as np
from scipy import sparse

from crossbf.backends.stan.linear import log_jacobian
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.engines.sampled.assembly import groupings
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model import contrasts
from crossbf.model.design import Design
from crossbf.model.families import BINOMIAL, FAMILIES, GAUSSIAN, ORDINAL
from crossbf.model.terms import NormalTerm, fixed_terms


def glm_program(design: Design) -> StanModel:
    """The program with the data of the design's model. It sees each row, with nothing pooled."""
    response = design.response
    data = _response(design) | _fixed(design) | _groups(design) | _shift(SampledFit(design))

    def in_data_units(draws: Variables) -> Variables:
        """The intercept and each contrast, on the linear predictor's scale; and any spread."""
        names = [f"intercepts[{i + 1}]" for i in range(data["n_intercepts"])]
        names += [f"beta[{i + 1}]" for i in range(data["n_columns"])]
        fixed = response.unit * np.stack([draws[name] for name in names], axis=-1)
        shown = {"intercept": response.centre + fixed @ contrasts.at_values(design, {})[0]}
        for contrast in contrasts.of_terms(design, per_sd=False):
            shown[f"{contrast.effect}: {contrast.label}"] = fixed @ contrast.weights
        if (log_spread := draws.get("log_spread[1]")) is not None:
            name = "sigma" if design.family is GAUSSIAN else "dispersion"
            shown[name] = response.unit * np.exp(log_spread)
        return shown

    log_constant = log_jacobian(design.n, response.unit)
    return StanModel(PROGRAMS / "glm.stan", data, log_constant, in_data_units)


def _response(design: Design) -> dict[str, Any]:
    family, values = design.family, design.response.values
    counts = values.astype(np.int64) + (1 if family is ORDINAL else 0)
    return {
        "family": list(FAMILIES).index(family.name) + 1,
        "n": design.n,
        "y": values if family is GAUSSIAN else [],
        "count": [] if family is GAUSSIAN else counts,
        "trials": design.response.trials.astype(np.int64) if family is BINOMIAL else [],
        "log_exposure": np.log(design.response.relative_exposure) if family.likelihood else [],
        "n_intercepts": design.n_intercepts,
        "intercept_sd": 0 if family is GAUSSIAN else family.link.intercept_sd,
    }


def _fixed(design: Design) -> dict[str, Any]:
    terms = fixed_terms(design.model)
    columns = design.columns([term.columns for term in terms])
    return {
        "n_columns": columns.shape[1],
        "X": columns,
        "n_terms": len(terms),
        "term_width": [design.width(term.columns) for term in terms],
        "prior_scale": [term.prior.scale for term in terms],
        "is_normal": [int(isinstance(term, NormalTerm)) for term in terms],
        "prior_location": [term.prior.location for term in terms],
        "side": [term.prior.regions[0].side for term in terms],
    }


def _groups(design: Design) -> dict[str, Any]:
    sets = groupings(design)
    matrix = sparse.hstack(
        [sparse.csr_array((design.n, 0)), *(grouping.matrix for grouping in sets)], "csr"
    )
    blocks = [
        (number, block) for number, grouping in enumerate(sets, 1) for block in grouping.covariances
    ]
    return {
        "n_groupings": len(sets),
        "n_levels": [grouping.levels for grouping in sets],
        "width": [grouping.width for grouping in sets],
        "n_effects": matrix.shape[1],
        "n_nonzero": matrix.nnz,
        "Z_values": matrix.data,
        "Z_columns": matrix.indices + 1,
        "Z_starts": matrix.indptr + 1,
        "n_blocks": len(blocks),
        "block_grouping": [number for number, _ in blocks],
        "block_size": [block.size for _, block in blocks],
        "copies": [block.columns.shape[1] for _, block in blocks],
        "block_scale": [block.scale for _, block in blocks],
    }


def _shift(fit: SampledFit) -> dict[str, Any]:
    """Each level's working curvature and gradient, with other groupings at their means."""
    system = fit.system
    widest = max((grouping.width for grouping in system.groupings), default=0)
    curvatures, gradients = [np.zeros((0, widest))], [np.zeros((0, 1 + system.fixed.width))]
    sites = fit.approximation.sites
    by_level, dense = fit.typical_coefficients()
    typical = [by_level, *system.split(dense)]
    parts = [
        grouping.matrix @ means.ravel()
        for grouping, means in zip(system.groupings, typical, strict=False)
    ]
    for grouping, part in zip(system.groupings, parts, strict=True):
        gram = grouping.gram(sites.precision).reshape(grouping.size, grouping.width)
        curvatures.append(np.pad(gram, ((0, 0), (0, widest - grouping.width))))
        pull = sites.shift - sites.precision * (sum(parts) - part)
        by_fixed = -sites.precision[:, None] * system.fixed.columns
        gradients.append(grouping.matrix.T @ np.column_stack([pull, by_fixed]))
    curvature = np.vstack(curvatures)
    return {"widest": widest, "curvature": curvature, "gradient": np.vstack(gradients)}


def seconds_an_iteration(design: Design) -> float:
    """Roughly, from a gradient's microseconds a row and a level, and 20 gradients each time."""
    of_levels = sum(
        grouping.levels * (0.1 if grouping.width == 1 else 2 * grouping.width)
        for grouping in groupings(design)
    )
    return 20e-6 * (5 + 0.1 * design.n + of_levels)
