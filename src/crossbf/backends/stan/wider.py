"""The data of wider.stan, for any model of any scores."""

import math
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.models.linear.terms import term_name
from crossbf.models.wider.conjugate import is_worth_collapsing
from crossbf.models.wider.density import Block, Places
from crossbf.models.wider.evidence import (
    Priors,
    WiderModel,
    cut_prior,
    edge_of,
    integrals_of,
    weighted_draws,
)
from crossbf.models.wider.reweighting import TAIL_DF, tail_width
from crossbf.models.wider.scores import Scores
from crossbf.numerics.arrays import Floats, Ints

_ROUGH = 0.1  # the error of the integral whose points standardise the sampler's coordinates


def wider_cost(scores: Scores) -> tuple[float, int]:
    """Return roughly the seconds of one model's iteration, and its number of parameters."""
    size = sum(stratum.n_parameters(scores) for stratum in scores.strata)
    return 1e-4 + 2e-6 * scores.missing.size + 1e-7 * size**2, size + int(scores.missing.sum())


def wider_program(model: WiderModel, priors: Priors) -> StanModel:
    """State a model in Stan. Its blocks' parameters follow each other in one vector."""
    scores, blocks = model.scores, model.blocks(priors)
    starts = np.cumsum([1, *(block.size for block in blocks)])  # Stan counts from 1
    placed = [
        (places, start)
        for block, start in zip(blocks, starts, strict=False)
        for places in block.places
    ]
    first_score = np.cumsum([1, *(stratum.width for stratum in scores.strata)])
    contrasts = np.hstack([stratum.contrasts for stratum in scores.strata])
    gap_subjects, gap_cells = np.nonzero(scores.missing)
    cells = np.hstack([stratum.scores for stratum in scores.strata]) @ contrasts.T
    centres, spreads = zip(*map(_standardising_map, blocks), strict=True)
    n_spreads = scores.spread_columns.shape[1]
    links = blocks[0].links + 1
    data: dict[str, Any] = {
        "n": scores.n,
        "n_scores": len(contrasts),
        "n_parameters": int(starts[-1] - 1),
        "centre": np.concatenate(centres),
        "spread": block_diag(*spreads),
        "cells": cells,
        "contrasts": contrasts,
        "n_gaps": gap_cells.size,
        "gap_subject": gap_subjects + 1,
        "gap_cell": gap_cells + 1,
        "gap_sd": np.full(gap_cells.size, min(own.scores.std() for own in scores.strata)),
        "n_strata": len(placed),
        "first_score": first_score,
        "root_at": block_diag(*(np.where(p.root < 0, 0, p.root + at) for p, at in placed)),
        "n_columns": sum(len(places.effects) for places, _ in placed),
        "X": np.hstack([places.stratum.design for places, _ in placed]),
        "effect_at": block_diag(*(places.effects + start for places, start in placed)),
        "n_flat": [places.n_flat for places, _ in placed],
        "n_spread_columns": n_spreads,
        "Z": scores.spread_columns,
        "spread_at": [p.spread + at if p.spread.size else [0] * n_spreads for p, at in placed],
        "link_at": np.pad(links, (len(contrasts) - links.size, 0)),
        "n_blocks": len(blocks),
        "first_of_block": np.cumsum([1, *(block.width for block in blocks)]),
        "tail_df": [TAIL_DF if block.heavy_tails else 0 for block in blocks],
        "tail_scale": [math.sqrt(tail_width(block.width) / TAIL_DF) for block in blocks],
    }
    data |= _changing(placed, first_score, cells.shape) | _priors(blocks, starts)

    def in_data_units(draws: Variables) -> Variables:
        """Show each tested effect, in SDs of the errors, unless its prior is cut to regions."""
        shown = {}
        for places, start in placed:
            for columns, at in places.by_columns:
                for number, place in enumerate(at.ravel() + start, start=1):
                    if columns.term and place != data["cut_at"]:
                        name = f"delta[{term_name(columns.term)},{number}]"
                        shown[name] = draws[f"theta[{place}]"]
        return shown or {"precision_root": draws["theta[1]"]}

    return StanModel(PROGRAMS / "wider.stan", data, in_data_units=in_data_units)


def _standardising_map(block: Block) -> tuple[Floats, Floats]:
    """Return the posterior's mean and a root of its covariance, in the program's coordinates."""
    rng = np.random.default_rng(0)
    if is_worth_collapsing(block):  # its integral has only some of the parameters
        largest = weighted_draws(block, rng)
    else:
        largest = max(integrals_of(block, _ROUGH), key=lambda integral: integral.log_value)
    points = largest.resampled(4096, rng)
    for places in block.places:
        diagonal = np.unique(places.root.diagonal())
        points[:, diagonal] = np.log(points[:, diagonal])
    covariance = np.atleast_2d(np.cov(points.T))
    root = np.linalg.cholesky(covariance + 1e-6 * np.diag(covariance.diagonal()))
    # They are rounded, so that another processor's last digits refit nothing.
    centre, root = (own.astype(np.float32).astype(float) for own in (points.mean(axis=0), root))
    return centre, root


def _changing(placed: list[tuple[Places, int]], first_score: Ints, shape: Any) -> dict[str, Any]:
    """State each covariate that varies within subjects, once for each stratum in which it does."""
    covariates, at = [], []
    for (places, start), first in zip(placed, first_score - 1, strict=False):
        for covariate, place in zip(places.stratum.changing, places.changing, strict=True):
            covariates.append(np.zeros(shape))
            covariates[-1][:, first : first + places.stratum.width] = covariate
            at.append(place + start)
    return {"n_changing": len(at), "changing": np.array(covariates), "changing_at": at}


def _priors(blocks: list[Block], starts: Ints) -> dict[str, Any]:
    priors, prior_of = [], np.zeros(starts[-1] - 1, dtype=int)
    cut_at, cut_unit, edges = 0, 1.0, [(0.0, 1, 0.0)]
    for block, start in zip(blocks, starts, strict=False):
        for prior, at in block.priors:
            priors.append(prior)
            prior_of[at + start - 1] = len(priors)
        if cut := cut_prior(block):
            prior, place = cut
            cut_at, edges = int(place + start), list(map(edge_of, prior.regions))
            cut_unit = float(np.float32(block.guesses()[0].conditional_sd(place)))
    edge, side, span = np.transpose(edges)
    return {
        "n_priors": len(priors),
        "prior_of": prior_of,
        "prior_location": [prior.location for prior in priors],
        "prior_scale": [prior.scale for prior in priors],
        "prior_df": [prior.df if math.isfinite(prior.df) else 0 for prior in priors],
        "cut_at": cut_at,
        "cut_unit": cut_unit,
        "n_regions": len(edges),
        "edge": edge,
        "side": side,
        "span": np.where(np.isfinite(span), span, 0),
    }
