"""A t-test on each route."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.backends.stan_model import StanModel
from crossbf.errors import InputError, suggestion
from crossbf.inference import jzs
from crossbf.inference.bounded import Nuisance
from crossbf.inference.factors import make_factor
from crossbf.inference.half_normal import half_normal_nuisance, half_normal_ttest
from crossbf.inference.priors import Region
from crossbf.inference.samples import Samples, make_samples
from crossbf.inference.ttest import Hypotheses, TTestResult, effect_name, ttest_samples
from crossbf.study.cases.base import EXACT_NOTE, R_SCALES
from crossbf.study.reading.numbers import is_number
from crossbf.study.roles import Roles, Settings
from crossbf.study.verdicts import Estimate, pool_r_runs

_R_MAX_T = 15
_R_MIN_MASS = 1e-4


class TTestCase:
    def __init__(self, settings: Settings, frame: pd.DataFrame) -> None:
        self.settings, self.frame, self.roles = settings, frame, Roles.of(settings)
        self.prior = Hypotheses.of(
            settings["alternative"], settings["scale"], settings.get("null_interval")
        )
        self.groups = self._group_names()
        # "1 minus 2" would read as arithmetic.
        coded = self.roles.factors and any(map(is_number, self.groups))
        names = [f"{self.roles.factors[0]} {group}" if coded else group for group in self.groups]
        self.effect = effect_name(names, settings["mu"])
        self.samples = self.samples_of(frame)
        self.nuisance = self.nuisance_of(self.samples)

    def _group_names(self) -> list[str]:
        if not self.roles.factors:
            return [self.roles.response]
        name = self.roles.factors[0]
        levels = list(make_factor(name, self.frame.dropna()[name]).levels)
        if len(levels) != 2:
            shown = ", ".join(map(repr, levels[:6]))
            raise InputError(
                f"A t-test compares two groups, but {name!r} has {len(levels)} with data: {shown}. "
                + ("Use an ANOVA." if len(levels) > 2 else "For one sample, leave out group.")
            )
        for level in self.settings.get("order", ()):
            if level not in levels:
                raise InputError(f"order names {level!r}, not a group. {suggestion(level, levels)}")
        return self.settings.get("order", levels)

    def observations(self, frame: pd.DataFrame) -> list[pd.Series]:
        """Each group's values. When paired they are indexed by subject, and pairs are complete."""
        used, response = frame.dropna(), self.roles.response
        if not self.roles.factors:
            return [used[response]]
        factor, subject = self.roles.factors[0], self.roles.subject
        if subject is None:
            return [used.loc[used[factor] == level, response] for level in self.groups]
        if (repeated := used.duplicated([subject, factor])).any():
            row = used[repeated].iloc[0]
            raise InputError(
                f"Subject {row[subject]!r} has several rows in {row[factor]!r}, and a paired test "
                "takes one. Average the trials, or use an ANOVA with a within factor."
            )
        used = used.set_index(subject)
        first, second = (used.loc[used[factor] == level, response] for level in self.groups)
        both = first.index[first.index.isin(second.index)]
        if both.empty:
            raise InputError(
                "No subject is in both groups. For independent groups, leave out subject."
            )
        return [first.loc[both], second.loc[both]]

    def samples_of(self, frame: pd.DataFrame) -> Samples:
        values = self.observations(frame)
        names = (repr(self.groups[0]), repr(self.groups[-1]))
        paired = self.roles.subject is not None
        samples = make_samples(*values, paired=paired, mu=self.settings["mu"], names=names)
        return replace(samples, n_dropped=len(frame) - sum(map(len, values)))

    def nuisance_of(self, samples: Samples) -> Nuisance:
        return Nuisance()

    def test(self, samples: Samples, prior: Hypotheses) -> TTestResult:
        return ttest_samples(samples, prior, self.effect)

    @cached_property
    def result(self) -> TTestResult:
        return self.test(self.samples, self.prior)

    @property
    def hypotheses(self) -> tuple[str, str]:
        return self.result.model, self.result.against

    def exact(self) -> list[Estimate]:
        return [
            Estimate(*self.hypotheses, self.result.log_bf10, self.result.error, note=EXACT_NOTE)
        ]

    def stan_model(self, has_effect: bool) -> StanModel:
        from crossbf.backends.stan_builtin import ttest_model

        side = self.prior.alternative[0].side
        return ttest_model(self.samples, self.nuisance, self.prior.scale, side, has_effect)

    def stan_cost(self) -> tuple[float, int]:
        return 1e-4, 4

    def bayesfactor(self, required: bool) -> list[Estimate]:
        from crossbf.backends import r

        value, error = np.array([r.ttest_bf(self.samples, self.prior)]).T
        row = pool_r_runs(value, error, *self.hypotheses, self._r_doubt())
        return [replace(row, note="R's ttestBF.")]

    def _r_doubt(self) -> str:
        low, high = R_SCALES
        if not low <= self.prior.scale <= high:
            return f"R is trusted only for prior scales from {low:g} to {high:g}."
        if abs(self.samples.t) > _R_MAX_T:
            return f"R switches to an approximation when |t| is above {_R_MAX_T}."
        statistics = np.array([[self.samples.t], [self.samples.n_effective], [self.samples.df]])

        def log_share(regions: tuple[Region, ...]) -> float:
            mass = sum(region.cauchy_mass(self.prior.scale) for region in regions)
            t, n, df = statistics
            return jzs.log_evidence(t, n, df, self.prior.scale, regions)[0][0] + math.log(mass)

        compared = [self.prior.alternative, *([(self.prior.null,)] if self.prior.null else [])]
        if min(map(log_share, compared)) - log_share((Region(),)) < math.log(_R_MIN_MASS):
            return (
                "The data point away from a hypothesis (the wrong direction, if one-sided), "
                f"leaving it under {_R_MIN_MASS:g} of the posterior. R loses so small a tail."
            )
        return ""


class HalfNormalCase(TTestCase):
    """The model of `savage_dickey_t_test`: a half-normal sigma and a bounded intercept."""

    def nuisance_of(self, samples: Samples) -> Nuisance:
        given = self.settings.get
        return half_normal_nuisance(samples, given("beta_0_range"), given("sigma_scale"))

    def test(self, samples: Samples, prior: Hypotheses) -> TTestResult:
        return half_normal_ttest(samples, self.nuisance_of(samples), prior, self.effect)
