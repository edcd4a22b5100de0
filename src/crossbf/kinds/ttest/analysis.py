"""A t-test on each route."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.backends.stan.model import StanModel
from crossbf.data.dataset import Dataset
from crossbf.data.reading.numbers import is_number
from crossbf.data.roles import Roles, Settings
from crossbf.errors import InputError
from crossbf.kinds.base import EXACT_NOTE, FIGURES, figure_files, r_scale_limit
from crossbf.kinds.ttest.result import Hypotheses, TTestResult, effect_name, ttest_samples
from crossbf.models.bounded import Nuisance
from crossbf.models.factors import find_level, is_ordered, make_factor, sorted_labels
from crossbf.models.priors import Region
from crossbf.models.trials import Trials, average_trials
from crossbf.models.ttest import jzs
from crossbf.models.ttest.half_normal import half_normal_nuisance, half_normal_ttest
from crossbf.models.ttest.samples import Samples, make_samples
from crossbf.numerics.arrays import Ints
from crossbf.study.verdicts import Estimate

# Where R's quadrature is right, and how closely: benchmarks/r_region.py maps it.
_R_MAX_T = {"unrestricted": 30, "restricted": 15}
_R_LARGE_N = 3000
_R_MIN_SHARE = {"small": 1e-4, "large": 0.1}
_R_ACCURACY = {"small": 0.002, "large": 0.03}


class TTestCase:
    def __init__(self, settings: Settings, data: Dataset) -> None:
        self.settings, self.data, self.roles = settings, data, Roles.of(settings)
        self.frame = data.frame
        self.prior = Hypotheses.of(
            settings["alternative"], settings["scale"], settings.get("null_interval")
        )
        self.groups = self._group_names()
        # "1 minus 2" would read as arithmetic.
        coded = self.roles.factors and any(map(is_number, self.groups))
        names = [f"{self.roles.factors[0]} {group}" if coded else group for group in self.groups]
        self.effect = effect_name(names, settings["mu"])
        self.paired = self._is_paired()
        self.samples = self.samples_of(self.frame)
        self.nuisance = self.nuisance_of(self.samples)

    def _group_names(self) -> list[str]:
        if not self.roles.factors:
            return [self.roles.response]
        name = self.roles.factors[0]
        levels = list(make_factor(name, self.frame.dropna()[name].array).levels)
        if len(levels) != 2:
            shown = ", ".join(map(repr, levels[:6]))
            raise InputError(
                f"A t-test compares two groups, but {name!r} has {len(levels)} with data: {shown}. "
                + ("Use an ANOVA." if len(levels) > 2 else "For one sample, leave out group.")
            )
        if "order" not in self.settings:
            return levels if is_ordered(self.frame[name]) else sorted_labels(levels)
        order = [find_level(level, levels, "order") for level in self.settings["order"]]
        if order[0] == order[1]:
            raise InputError(f"order names {order[0]!r} twice.")
        return order

    def _codes(self, used: pd.DataFrame) -> tuple[Ints, Ints]:
        """Each row's subject, and its group's place in the order."""
        subject, factors = self.roles.subject, self.roles.factors
        return (
            np.arange(len(used)) if subject is None else pd.factorize(used[subject])[0],
            np.array(used[factors[0]] != self.groups[0] if factors else [0] * len(used), dtype=int),
        )

    def _is_paired(self) -> bool:
        subjects, groups = self._codes(self.frame.dropna())
        first, second = (np.unique(subjects[groups == group]) for group in (0, 1))
        both, fewest = np.isin(first, second).sum(), min(first.size, second.size)
        if self.settings["paired"] and not both:
            raise InputError("No subject is in both groups. For separate groups, leave out paired.")
        # Dropouts leave most of the smaller group paired. A slip in the IDs does not.
        if 0 < both < fewest / 2:
            raise InputError(
                f"Only {both:,} of {subjects.max() + 1:,} subjects are in both groups, so the test "
                "is neither paired nor independent. Give each person one ID of their own, or "
                "remove the subjects who lack a pair."
            )
        return bool(both)

    def used_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        used = frame.dropna()
        if not self.paired:
            return used
        subjects, groups = self._codes(used)
        return used[np.isin(subjects, np.intersect1d(subjects[groups == 0], subjects[groups == 1]))]

    def observations(self, frame: pd.DataFrame) -> list[np.ndarray]:
        """Each group's values, one a subject. Pairs are complete, and in the same order."""
        used = self.used_rows(frame)
        if used.empty:
            raise InputError(f"{self.roles.response!r} has no observations.")
        subjects, groups = self._codes(used)
        means, rows = average_trials(used[self.roles.response].to_numpy(), subjects, groups)
        order = np.argsort(subjects[rows], kind="stable")
        return [means[order][groups[rows][order] == group] for group in range(len(self.groups))]

    def samples_of(self, frame: pd.DataFrame) -> Samples:
        names = (repr(self.groups[0]), repr(self.groups[-1]))
        values = self.observations(frame)
        samples = make_samples(*values, paired=self.paired, mu=self.settings["mu"], names=names)
        return replace(samples, n_dropped=len(frame) - len(self.used_rows(frame)))

    @property
    def on_trials(self) -> str:
        trials = Trials.of(*self._codes(self.used_rows(self.frame)))
        return trials.averaged if trials.repeat else ""

    @property
    def files(self) -> list[str]:
        return ["data.csv", *figure_files(FIGURES)]

    @property
    def kind(self) -> str:
        return "paired" if self.paired else "two-sample" if self.roles.factors else "one-sample"

    def nuisance_of(self, samples: Samples) -> Nuisance:
        return Nuisance()

    def test(self, samples: Samples, prior: Hypotheses) -> TTestResult:
        return ttest_samples(samples, prior, self.effect)

    @cached_property
    def result(self) -> TTestResult:
        result = self.test(self.samples, self.prior)
        remarks = [*self.data.remarks, self.on_trials]
        if self.roles.subject and self.kind == "two-sample":
            remarks.append("No subject is in both groups, so the test is for independent groups.")
        return replace(result, remarks=(*filter(None, remarks), *result.remarks))

    @property
    def hypotheses(self) -> tuple[str, str]:
        return self.result.model, self.result.against

    def exact(self) -> list[Estimate]:
        return [
            Estimate(*self.hypotheses, self.result.log_bf10, self.result.error, note=EXACT_NOTE)
        ]

    def stan_model(self, has_effect: bool) -> StanModel:
        from crossbf.kinds.anova.in_stan import interval_model, ttest_model

        prior = self.prior
        if prior.null is not None:
            regions = prior.alternative if has_effect else (prior.null,)
            return interval_model(self.samples, prior.scale, regions)
        side = prior.alternative[0].side
        return ttest_model(self.samples, self.nuisance, prior.scale, side, has_effect)

    def stan_cost(self) -> tuple[float, int]:
        return 1e-4, 4

    def out_of_reach(self) -> dict[str, str]:
        from crossbf.models.ttest.density_ratio import DensityRatio

        groups, side = self.samples, self.prior.alternative[0].side
        ratio = DensityRatio(
            groups.sizes, groups.means, groups.x, self.prior.scale, side, self.nuisance
        )
        if self.prior.null or ratio.reaches(self.result.log_bf10):
            return {}
        reason = "The effect is too clear for this route, which needs posterior draws near zero."
        return {"savage_dickey": reason}

    def bayesfactor(self, required: bool) -> list[Estimate]:
        from crossbf.backends import r

        size = "large" if self.samples.n_effective > _R_LARGE_N else "small"
        limit = r_scale_limit([self.prior.scale]) or self._r_limit(_R_MIN_SHARE[size])
        if limit and not required:
            return [Estimate(*self.hypotheses, note=limit)]
        used = self.frame.dropna()
        rows = used[self.roles.response].to_numpy(), *self._codes(used)
        value = r.ttest_bf(*rows, self.settings["mu"], self.prior)
        doubt = limit or ("" if math.isfinite(value) else "R gives no finite value here.")
        # R's own error is no guide: for a restricted effect it shrinks as the evidence grows.
        error = _R_ACCURACY[size]
        return [Estimate(*self.hypotheses, value, error / 4, error, "R's ttestBF.", doubt)]

    def _r_limit(self, least: float) -> str:
        """Why R cannot audit this test, or nothing."""
        whole = self.prior.alternative == (Region(),)
        most = _R_MAX_T["unrestricted" if whole else "restricted"]
        if abs(self.samples.t) > most:
            return f"The effect is too clear for R, whose integral is accurate up to |t| = {most}."
        t, n, df = np.array([[self.samples.t], [self.samples.n_effective], [self.samples.df]])

        def log_share(regions: tuple[Region, ...]) -> float:
            mass = sum(region.cauchy_mass(self.prior.scale) for region in regions)
            return jzs.log_evidence(t, n, df, self.prior.scale, regions)[0][0] + math.log(mass)

        compared = [self.prior.alternative, *([(self.prior.null,)] if self.prior.null else [])]
        if min(map(log_share, compared)) - log_share((Region(),)) < math.log(least):
            return (
                f"The data leave one hypothesis under {least:g} of the posterior, "
                "a tail that is too small for R's integral at this sample size."
            )
        return ""


class HalfNormalCase(TTestCase):
    """The model of `savage_dickey_t_test`: a half-normal sigma and a bounded intercept."""

    def nuisance_of(self, samples: Samples) -> Nuisance:
        given = self.settings.get
        return half_normal_nuisance(samples, given("beta_0_range"), given("sigma_scale"))

    def test(self, samples: Samples, prior: Hypotheses) -> TTestResult:
        return half_normal_ttest(samples, self.nuisance_of(samples), prior, self.effect)
