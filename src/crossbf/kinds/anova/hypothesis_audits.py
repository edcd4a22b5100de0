"""Hypotheses in the summary, and their checks by Stan's and R's draws."""

import math
from dataclasses import replace

import numpy as np

from crossbf.backends.stan.model import DrawAudit
from crossbf.kinds.anova import in_r
from crossbf.kinds.anova.follow_ups import FollowUps
from crossbf.kinds.base import exact_estimate
from crossbf.models.linear.constraints import Constraints, parse
from crossbf.models.linear.terms import NULL_NAME, model_name
from crossbf.routes import DRAWS, SAVAGE_DICKEY, STANDARD_ERRORS, Compared, Estimate

# Within these, a seed of the default length has an error of a few percent.
_LEAST_SHARE = 0.15
_LEAST_DENSITY_RATIO = 0.05


class HypothesisAudits:
    def __init__(self, follow_ups: FollowUps, texts: list[str]) -> None:
        self.follow_ups, self.design = follow_ups, follow_ups.design
        self.hypotheses = [parse(text, self.design.factors) for text in texts]

    def _compared(self, hypothesis: Constraints) -> Compared:
        return hypothesis.text, model_name(self.design.terms)

    def exact(self) -> list[Estimate]:
        rows = []
        for constraints in self.hypotheses:
            found = self.follow_ups.hypothesis(constraints.text)
            rows.append(exact_estimate(self._compared(constraints), found.log_bf_full, found.error))
            rows.append(
                exact_estimate((found.text, NULL_NAME), found.log_bf_null, found.error_null)
            )
            if found.log_bf_complement is not None and found.error_complement is not None:
                values = found.log_bf_complement, found.error_complement
                rows.append(exact_estimate((found.text, "its complement"), *values))
        return rows

    def _limit(self, hypothesis: Constraints) -> str | None:
        """Why draws cannot check it."""
        found = self.follow_ups.evidence(hypothesis)
        log_share = found.full[0] + found.log_prior
        if len(hypothesis.equal):
            none = hypothesis.greater[:0]
            alone = self.follow_ups.integrals.evidence(
                replace(hypothesis, cones=[none], greater=none)
            )
            log_share -= alone.full[0] + alone.log_prior
            if alone.full[0] < math.log(_LEAST_DENSITY_RATIO):
                return "The difference is too clear for this route, which needs draws near zero."
        too_rare = log_share < math.log(_LEAST_SHARE)
        return (
            "Too few draws would obey this order for a count of them to check it."
            if too_rare
            else None
        )

    def in_stan(self) -> list[DrawAudit]:
        from crossbf.kinds.anova.in_stan import cell_matrix
        from crossbf.models.linear.from_draws import hypothesis_from_draws

        audits, cells = [], cell_matrix(self.design)
        for hypothesis in self.hypotheses:
            if len(hypothesis.equal) and self.design.unequal_variances:
                continue  # the ratio's algebra is that of one variance
            arguments = {
                "equal": (hypothesis.equal @ cells).round(12).tolist(),
                "greater": (hypothesis.greater @ cells).round(12).tolist(),
                # Rounded, so that another processor's last digits refit nothing.
                "log_prior": round(self.follow_ups.evidence(hypothesis).log_prior, 8),
            }
            route = SAVAGE_DICKEY if len(hypothesis.equal) else DRAWS
            compared, limit = self._compared(hypothesis), self._limit(hypothesis)
            audits.append(DrawAudit(route, compared, hypothesis_from_draws, arguments, limit))
        return audits

    def in_r(self) -> list[Estimate]:
        """R's `posterior()` gives draws, and so checks the orders that they reach."""
        from crossbf.models.linear.from_draws import log_mean

        orders = [h for h in self.hypotheses if not len(h.equal) and self._limit(h) is None]
        if not orders or (means := in_r.posterior_cell_means(self.design)) is None:
            return []
        rows = []
        for order in orders:
            value, error = log_mean(
                np.array([(means @ order.greater.T > 0).all(axis=1)], dtype=float)
            )
            value -= self.follow_ups.evidence(order).log_prior
            note = "The share of the draws of R's posterior()."
            rows.append(
                Estimate(*self._compared(order), value, error, STANDARD_ERRORS * error, note)
            )
        return rows
