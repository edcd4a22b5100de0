"""A formula's model with its true values, from which responses are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from crossbf.model.design import Design
from crossbf.model.effects import Effect
from crossbf.model.factors import cells_of
from crossbf.model.families import BINOMIAL, GAUSSIAN, NEGATIVE_BINOMIAL, ORDINAL
from crossbf.model.specification import Term
from crossbf.model.terms import EACH_ROW, GroupTerm, by_grouping
from crossbf.model.variables import effect_columns
from crossbf.numerics.arrays import Floats, Ints

# Far above any count that an analysis takes, and below what can be drawn.
_LARGEST_LOG_RATE = 30.0


class StudyRows(NamedTuple):
    """A study's table before it has a response, and each predictor's `columns` (row, column)."""

    frame: pd.DataFrame
    columns: Mapping[str, Floats]


@dataclass(frozen=True)
class GeneratingModel:
    """Some equally likely draws of the true values of a design's model, in that design's units.

    Attributes
    ----------
    fixed
        The fixed coefficients (draw, coefficient).
    covariances
        For each grouping, that of a level's coefficients (draw, coefficient, coefficient).
    noise
        The residual SD or, of the negative binomial family, the dispersion (draw,).
    """

    design: Design
    fixed: Floats
    covariances: Mapping[Effect, Floats]
    noise: Floats

    def values_of(self, term: Term) -> Floats:
        """Return a fixed term's coefficients, or a group term's variances: (draw, column)."""
        if isinstance(term, GroupTerm):
            place = self.design.places_in_levels[term]
            return self.covariances[term.by][:, place, place]
        return self.fixed[:, self.design.places[term]]

    def with_share(self, term: Term, share: float) -> Self:
        """Multiply a fixed term's coefficients, or a group term's SD."""
        if not isinstance(term, GroupTerm):
            fixed = self.fixed.copy()
            fixed[:, self.design.places[term]] *= share
            return replace(self, fixed=fixed)
        covariance, place = self.covariances[term.by].copy(), self.design.places_in_levels[term]
        covariance[:, place] *= share
        covariance[:, :, place] *= share
        return replace(self, covariances={**self.covariances, term.by: covariance})

    def take(self, draws: Ints) -> Self:
        """Keep some of the draws."""
        covariances = {by: each[draws] for by, each in self.covariances.items()}
        return type(self)(self.design, self.fixed[draws], covariances, self.noise[draws])

    def typical(self) -> Self:
        """Reduce the draws to one, with their medians and their mean correlations."""
        covariances = {}
        for by, each in self.covariances.items():
            sds = np.sqrt(np.einsum("dcc->dc", each))
            scaled = np.median(sds, axis=0) / np.where(sds > 0, sds, 1)
            covariances[by] = (each * scaled[:, :, None] * scaled[:, None]).mean(0, keepdims=True)
        fixed, noise = (np.median(x, axis=0, keepdims=True) for x in (self.fixed, self.noise))
        return type(self)(self.design, fixed, covariances, noise)

    def respond(self, rows: StudyRows, rng: np.random.Generator) -> pd.DataFrame:
        """Return a study's table with a response, under one draw of the true values."""
        design, frame, draw = self.design, rows.frame, int(rng.integers(len(self.fixed)))

        def columns(terms: Mapping[Term, Ints] | list[GroupTerm]) -> Floats:
            return np.hstack([effect_columns(t.columns, rows.columns, len(frame)) for t in terms])

        eta = columns(design.places) @ self.fixed[draw, design.n_intercepts :]
        for by, terms in by_grouping(design.model).items():
            codes = np.arange(len(frame)) if by == EACH_ROW else cells_of(frame, by)
            covariance = self.covariances[by][draw]
            effects = rng.multivariate_normal(
                np.zeros(len(covariance)), covariance, codes.max() + 1, "ignore", method="eigh"
            )
            eta += (columns(terms) * effects[codes]).sum(axis=1)
        return frame.assign(**{design.response.name: self._values(eta, frame, draw, rng)})

    def _values(
        self, eta: Floats, frame: pd.DataFrame, draw: int, rng: np.random.Generator
    ) -> Floats | Ints:
        """Draw from the family, given all of the linear predictor but its intercept."""
        family, response, noise = self.design.family, self.design.response, self.noise[draw]
        intercepts = self.fixed[draw, : self.design.n_intercepts]
        if family is ORDINAL:
            return np.searchsorted(intercepts, rng.logistic(eta))
        eta = eta + intercepts[0]
        if family is GAUSSIAN:
            return response.centre + response.unit * rng.normal(eta, noise)
        if family is BINOMIAL:
            trials = frame[response.out_of].to_numpy(np.int64) if response.out_of else 1
            return rng.binomial(trials, expit(eta))
        if response.offset:
            eta += frame[response.offset].to_numpy(float) - np.log(response.typical_exposure)
        rate = np.exp(np.minimum(eta, _LARGEST_LOG_RATE))
        if family is NEGATIVE_BINOMIAL:
            rate *= rng.gamma(noise**-2, noise**2, rate.size)
        return rng.poisson(rate)
