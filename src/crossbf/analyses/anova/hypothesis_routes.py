"""An ANOVA's hypotheses on each route: integrated, and counted in Stan's and R's draws."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from crossbf.analyses.anova import in_r, r_calls
from crossbf.analyses.anova.cell_model import AnovaCells
from crossbf.analyses.anova.in_stan import cell_matrix
from crossbf.audits import InR
from crossbf.audits.from_draws import as_ends, hypothesis_from_draws, log_mean, margins_from_draws
from crossbf.audits.route import STANDARD_ERRORS, Estimate
from crossbf.audits.sampled import FromOneFit, Programs, SavageDickey, ShareOfDraws
from crossbf.model.constraints import Constraints, Margins, parse_hypothesis
from crossbf.model.priors import Region
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Floats
from crossbf.questions.follow_ups import FollowUps
from crossbf.questions.hypothesis import Hypothesis
from crossbf.records import Integral

# Within these, a seed of the default length has an error of a few percent.
_LEAST_SHARE = 0.15
_LEAST_DENSITY_RATIO = 0.05


class HypothesisRoutes:
    """The hypotheses that a config lists, by their comparison with the full model.

    A verdict also rests on the equalities that an order must beat, so those are audited too.
    """

    def __init__(self, cells: AnovaCells, statements: list[str]) -> None:
        self.cells, self.design = cells, cells.design
        self.listed = [parse_hypothesis(text, self.design.factors) for text in statements]
        ties = [tie for hypothesis in self.listed for tie in hypothesis.ties.values()]
        self.audited = {self._against_full(each.text): each for each in (*self.listed, *ties)}

    def _against_full(self, text: str) -> Comparison:
        full = self.design.model
        return Comparison(text, replace(full, name=text, constraints=text), full)

    @cached_property
    def integrals(self) -> dict[Comparison, Integral]:
        """Each hypothesis against all its rivals, and each equality against the full model."""
        integrals = self._integrals_of(map(self.cells.test_hypothesis, self.listed))
        for comparison, hypothesis in self.audited.items():
            integrals[comparison] = Integral(*self.cells.evidence(hypothesis).full)
        return integrals

    def superseded(self, follow_ups: FollowUps) -> dict[Comparison, Integral | None]:
        """If the hypotheses are reported with robust errors, return those values."""
        reported = follow_ups.weigh([hypothesis.text for hypothesis in self.listed])
        if reported[0].errors == "classical":
            return {}
        return dict.fromkeys(self.audited) | self._integrals_of(reported)

    def _integrals_of(self, tested: Iterable[Hypothesis]) -> dict[Comparison, Integral]:
        """Give each value of some tested hypotheses its comparison."""
        integrals, null = {}, self.design.model_with(())
        for hypothesis in tested:
            comparison = self._against_full(hypothesis.text)
            integrals[comparison] = Integral(hypothesis.log_bf_full, hypothesis.error)
            integrals[replace(comparison, against=null)] = Integral(
                hypothesis.log_bf_null, hypothesis.error_null
            )
            rivals = {
                "its complement": (hypothesis.log_bf_complement, hypothesis.error_complement),
                "its equality": (hypothesis.log_bf_equality, hypothesis.error_equality),
            }
            for name, (log_bf, error) in rivals.items():
                if log_bf is not None and error is not None:
                    constraints = f"{name}: {hypothesis.text}"
                    rival = replace(comparison.against, name=name, constraints=constraints)
                    integrals[replace(comparison, against=rival)] = Integral(log_bf, error)
        return integrals

    def _limit(self, hypothesis: Constraints, required: bool) -> str | None:
        """Say why draws cannot check a hypothesis. Requiring the route does not change that."""
        evidence = self.cells.evidence(hypothesis)
        log_share = evidence.full[0] + evidence.log_prior
        if len(hypothesis.equal):
            no_order = hypothesis.greater[:0]
            equalities = replace(hypothesis, cones=[no_order], greater=no_order)
            alone = self.cells.weigh(equalities)
            log_share -= alone.full[0] + alone.log_prior
            if alone.full[0] < math.log(_LEAST_DENSITY_RATIO):
                return "The difference is too clear for this route, which needs draws near zero."
        if log_share < math.log(_LEAST_SHARE):
            return "Too few draws would obey this order for a count of them to check it."
        return None

    @cached_property
    def _cell_matrix(self) -> Floats:
        return cell_matrix(self.design)

    def _on_coefficients(self, hypothesis: Constraints) -> dict[str, object]:
        """State a hypothesis in the coefficients of Stan's program."""
        # They are rounded, so that another processor's last digits refit nothing.
        return {
            "equal": (hypothesis.equal @ self._cell_matrix).round(12).tolist(),
            "greater": (hypothesis.greater @ self._cell_matrix).round(12).tolist(),
            "log_prior": round(self.cells.evidence(hypothesis).log_prior, 8),
        }

    def in_stan(self, programs: Programs) -> list[FromOneFit]:
        """List a route for each hypothesis, all from the full model's draws."""
        routes: list[FromOneFit] = []
        for comparison, hypothesis in self.audited.items():
            source = programs, comparison, comparison.against
            if isinstance(hypothesis, Margins):
                limit = partial(self._limit_of_margins, hypothesis)
                arguments = partial(self._margins_on_coefficients, hypothesis)
                routes.append(ShareOfDraws(*source, margins_from_draws, limit, arguments))
            # The density ratio's algebra is that of one variance.
            elif not (len(hypothesis.equal) and self.design.unequal_variances):
                route = SavageDickey if len(hypothesis.equal) else ShareOfDraws
                limit = partial(self._limit, hypothesis)
                arguments = partial(self._on_coefficients, hypothesis)
                routes.append(route(*source, hypothesis_from_draws, limit, arguments))
        return routes

    def _limit_of_margins(self, margins: Margins, required: bool) -> str | None:
        region, quantiles = margins.region, [_LEAST_SHARE, 1 - _LEAST_SHARE]
        contrast = margins.contrast[None] @ self.cells.coefficients
        ((low, high),) = self.design.response.unit * self.cells.seen.fit.quantiles(
            contrast, quantiles
        )
        if min(region.upper, high) - max(region.lower, low) < _LEAST_SHARE * (high - low):
            return "Too few draws would fall within the margins for a count of them to check it."
        return None

    def _margins_on_coefficients(self, margins: Margins) -> dict[str, object]:
        weights, unit = (margins.contrast @ self._cell_matrix).round(12), self.design.response.unit
        difference = self.cells.fit.difference(margins.contrast @ self.cells.coefficients)
        region = Region(margins.region.lower / unit, margins.region.upper / unit)
        return {
            "weights": {
                f"beta[{j + 1}]": float(weight) for j, weight in enumerate(weights) if weight
            },
            "in_sigmas": False,
            "scale": round(difference.prior_scale, 12),
            "regions": as_ends([region]),
            "against": as_ends([Region()]),
        }

    def in_r(self) -> InR:
        """Return the route for the orders that R's draws can reach."""
        orders = {
            comparison: hypothesis
            for comparison, hypothesis in self.audited.items()
            if isinstance(hypothesis, Constraints) and not len(hypothesis.equal)
            if self._limit(hypothesis, required=False) is None
        }
        return _OrdersInR(self.cells, orders if in_r.can_draw(self.design) else {})


@dataclass
class _OrdersInR(InR):
    """Counts the draws of R's `posterior()` that obey each order."""

    cells: AnovaCells
    orders: dict[Comparison, Constraints]

    def __post_init__(self) -> None:
        self.comparisons = list(self.orders)

    def declines(self, comparison: Comparison, required: bool) -> None:
        return None

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        means, rows = r_calls.posterior_cell_means(self.cells.design), []
        for comparison in comparisons:
            order = self.orders[comparison]
            obeys = (means @ order.greater.T > 0).all(axis=1)
            log_share, error = log_mean(np.array([obeys], dtype=float))
            log_bf = log_share - self.cells.evidence(order).log_prior
            note = "The share of the draws of R's posterior()."
            rows.append(Estimate(*comparison.names, log_bf, error, STANDARD_ERRORS * error, note))
        return rows
