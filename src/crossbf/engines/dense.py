"""The engine for a Gaussian model without groups, whose few columns are solved all together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from crossbf.engines.conjugate import ConjugateFit
from crossbf.engines.fit import Evidence, Tick, compared, models_in
from crossbf.engines.hypotheses import ConditionalPosterior
from crossbf.engines.kernel.fixed import Factorised, factorise
from crossbf.engines.subsets import log_bf_of_fit
from crossbf.model.design import Design
from crossbf.model.priors import log_prior
from crossbf.model.specification import Comparison, Model, Term
from crossbf.model.terms import SharedSlopes
from crossbf.numerics.arrays import Floats, Value
from crossbf.numerics.cubature import log_integral, posterior_nodes

_NUMBERS_AT_ONCE = 500_000


class DenseFit(ConjugateFit):
    """`gram` has the cross-products of the terms' centred columns and, last, of the response."""

    def __init__(self, design: Design) -> None:
        self.design = design
        columns = design.columns(design.fixed_effects)
        self.centres = columns.mean(axis=0)
        both = np.column_stack([columns - self.centres, design.response.values])
        self.gram = both.T @ both

    def under(self, model: Model) -> Self:
        """The fit of the same terms with other priors, which needs no pass over the rows."""
        fit = object.__new__(type(self))
        fit.design, fit.centres, fit.gram = (
            replace(self.design, model=model),
            self.centres,
            self.gram,
        )
        return fit

    @property
    def correlations(self) -> Floats:
        """Those of the columns and, last, the response."""
        lengths = np.sqrt(self.gram.diagonal())
        return self.gram / lengths / lengths[:, None]

    def residuals(self) -> Floats:
        """What least squares leave of the standardised response."""
        slopes = np.linalg.solve(self.gram[:-1, :-1], self.gram[:-1, -1])
        return (
            self.design.response.values
            - (self.design.columns(self.design.fixed_effects) - self.centres) @ slopes
        )

    @cached_property
    def _whitening(self) -> Floats:
        """The map from these slopes to the design's. Shared slopes have orthonormal columns."""
        whitening = np.eye(len(self.gram))
        for term, place in self.design.places.items():
            if isinstance(term, SharedSlopes):
                block = np.ix_(place - 1, place - 1)
                whitening[block] = np.linalg.inv(
                    np.linalg.cholesky(self.gram[block] / self.design.n)
                ).T
        return whitening

    def own_columns(self, weights: Floats) -> Floats:
        intercept, slopes = weights[:, :1], weights[:, 1:]
        return np.hstack(
            [intercept, (slopes - intercept * self.centres) @ self._whitening[:-1, :-1]]
        )

    @property
    def prior(self) -> tuple[Floats, Floats]:
        return self.design.prior_loadings

    @property
    def dimensions(self) -> int:
        return len(self.design.places)

    def _solved(self, terms: Sequence[Term], log_g: Floats) -> Iterator[tuple[Floats, Factorised]]:
        """For each batch of points, its log posterior and its normal equations."""
        places = [self.design.places[term] - 1 for term in terms]
        widths, kept = [place.size for place in places], np.hstack([*places, -1])
        gram = self._whitening[:, kept].T @ self.gram @ self._whitening[:, kept]
        scales = [term.prior.scale for term in terms]
        for batch in np.array_split(log_g, math.ceil(len(log_g) * gram.size / _NUMBERS_AT_ONCE)):
            solved = factorise(0, gram, np.exp(-batch).repeat(widths, axis=1))
            yield solved.log_likelihood(self.df) + log_prior(batch, scales).sum(axis=1), solved

    def _log_density(self, terms: Sequence[Term], log_g: Floats) -> Floats:
        return np.concatenate([log_density for log_density, _ in self._solved(terms, log_g)])

    def log_density(self, points: Floats) -> Floats:
        return self._log_density(self.design.model.terms, points)

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        rng, cost = np.random.default_rng(0), 2 * len(self.gram) ** 3
        return posterior_nodes(self.log_density, self.dimensions, rng, cost=cost)

    def given(self, points: Floats, rows: Floats) -> Iterator[ConditionalPosterior]:
        for log_density, solved in self._solved(self.design.model.terms, points):
            mean, of_slopes = solved.functions(rows[:, 1:])
            of_intercept = np.tile(rows[:, :1] / math.sqrt(self.design.n), (len(mean), 1, 1))
            spread = np.concatenate([of_intercept, of_slopes], axis=2)
            yield ConditionalPosterior(log_density, mean, spread, solved.ss)

    def _log_evidence(self, models: Sequence[Model], tick: Tick) -> Iterator[Value]:
        """Each model's log Bayes factor against that with no term, and its error."""
        log_null = -self.df / 2 * math.log(self.gram[-1, -1])
        for model in models:
            value, error = log_null, 0.0
            if model.terms:
                value, error = log_integral(
                    partial(self._log_density, model.terms), len(model.terms)
                )
            tick()
            yield value - log_null, error

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        models = models_in([*precise, *rough])
        return compared(
            [*precise, *rough], dict(zip(models, self._log_evidence(models, tick), strict=True))
        )


class ZellnerSiowFit(DenseFit):
    """A regression whose slopes all share one g. A model's evidence then needs only its R²."""

    def _log_evidence(self, models: Sequence[Model], tick: Tick) -> Iterator[Value]:
        (slopes,), unexplained, sizes = self.design.model.terms, [], []
        for model in models:
            kept = [slopes.columns.index(name) for term in model.terms for name in term.columns]
            root = np.linalg.cholesky(self.gram[np.ix_([*kept, -1], [*kept, -1])])
            unexplained.append(min(root[-1, -1] ** 2 / self.gram[-1, -1], 1))
            sizes.append(len(kept))
        integrals = log_bf_of_fit(np.array(unexplained), self.design.n, sizes, slopes.prior.scale)
        return map(tuple, np.where(sizes, integrals, 0).T.tolist())
