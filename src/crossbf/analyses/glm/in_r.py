"""A formula's route through R's lmBF, for the models that it has too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.analyses.shared.lm_bf import (
    DRAWS_A_RUN,
    MAX_SECONDS,
    factor_in_r,
    fit_in_r,
    seconds_a_draw,
    terms_limit,
)
from crossbf.audits.bayesfactor import InR, pool_runs, scale_limit
from crossbf.audits.route import Estimate, too_slow
from crossbf.backends import r
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.specification import Comparison, Model, Term
from crossbf.model.terms import (
    GroupTerm,
    NormalTerm,
    SpreadTerm,
    by_grouping,
    fixed_terms,
    group_terms,
    has_correlations,
)

_RUNS = 5


class FormulaInR(InR):
    """lmBF has Gaussian models of factors with uncorrelated group terms, and of one plain slope."""

    def __init__(self, design: Design, comparisons: Sequence[Comparison]) -> None:
        self.design, self.comparisons = design, comparisons
        self.variables = {name: f"v{i}" for i, name in enumerate(design.variables)}
        self.groupings = {by: f"g{i}" for i, by in enumerate(by_grouping(design.model))}

    def _is_of_factors(self, term: Term) -> bool:
        return all(isinstance(self.design.variables[name], Factor) for name in term.columns)

    def _lacks_the_model(self) -> str | None:
        model = self.design.model
        slopes = [term for term in model.terms if not self._is_of_factors(term)]
        if model.family is not GAUSSIAN:
            return "R's BayesFactor has the Gaussian family alone."
        if any(isinstance(term, NormalTerm) for term in model.terms):
            return "R's BayesFactor has no normal priors."
        if has_correlations(self.design.model, self.design.width):
            return "R's BayesFactor has no correlated group effects."
        if any(isinstance(term, SpreadTerm) for term in model.terms):
            return "R's BayesFactor gives all groups of subjects one variance."
        if len(slopes) > 1:
            return "R's BayesFactor gives all slopes one prior together, which is another model."
        return None

    def _limit(self) -> str | None:
        model = self.design.model
        return terms_limit(model) or scale_limit(term.prior.scale for term in model.terms)

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        if (reason := self._lacks_the_model()) or required:
            return reason
        design = self.design
        columns = sum(design.width(term.columns) for term in fixed_terms(design.model))
        columns += sum(
            design.n_levels(term.by) * design.width(term.columns)
            for term in group_terms(design.model)
        )
        a_run = DRAWS_A_RUN * seconds_a_draw(columns) + 1e-9 * design.n * columns**2
        seconds = _RUNS * (len(self.comparisons) + 1) * a_run
        return self._limit() or (too_slow(seconds, "in R") if seconds > MAX_SECONDS else None)

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        frame = self._frame()
        models = dict.fromkeys(
            model for comparison in comparisons for model in (comparison.model, comparison.against)
        )
        runs = {
            model: np.array([self._log_bf(frame, model, seed) for seed in range(_RUNS)]).T
            for model in models
        }
        rows = []
        for comparison in comparisons:
            (values, errors), (rivals, their_errors) = (
                runs[comparison.model],
                runs[comparison.against],
            )
            row = pool_runs(
                values - rivals, np.hypot(errors, their_errors), comparison, self._limit()
            )
            rows.append(replace(row, note=f"R's lmBF. {row.note}".strip()))
        return rows

    def _frame(self) -> Any:
        session, design = r.session(), self.design
        columns = {"y": session.FloatVector(design.response.values)}
        for name, variable in design.variables.items():
            if isinstance(variable, Factor):
                columns[self.variables[name]] = factor_in_r(variable.codes)
            else:
                columns[self.variables[name]] = session.FloatVector(variable.values)
        columns |= {alias: factor_in_r(design.codes(by)) for by, alias in self.groupings.items()}
        return session.DataFrame(columns)

    def _label(self, term: Term) -> str:
        names = [self.variables[name] for name in term.columns]
        names += [self.groupings[term.by]] if isinstance(term, GroupTerm) else []
        return ":".join(sorted(names))

    def _log_bf(self, frame: Any, model: Model, seed: int) -> tuple[float, float]:
        """Return R's log Bayes factor against the intercept alone, and its stated error."""
        if not model.terms:
            return 0.0, 0.0
        scales = {self._label(term): term.prior.scale for term in model.terms}
        slopes = [self._label(term) for term in model.terms if not self._is_of_factors(term)]
        random = [self.groupings[by] for by in by_grouping(model)]
        r.session().r["set.seed"](seed)
        (value,) = r.table(
            fit_in_r("lmBF", frame, scales, slopes, random, iterations=DRAWS_A_RUN)
        ).values()
        return value
