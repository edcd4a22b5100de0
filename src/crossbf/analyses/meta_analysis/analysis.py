"""A meta-analysis, on each route and in the figures."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from crossbf.analyses.meta_analysis.measures import Measure
from crossbf.analyses.meta_analysis.moderators import Moderators
from crossbf.analyses.meta_analysis.result import MetaResult, prior_in_words
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits.bayesfactor import OneCallInR, scale_limit, tail_limit
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends import r
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.data.dataset import Dataset
from crossbf.engines.meta_analysis import MetaAnalysis, Pooling, StudiesOfT
from crossbf.model.priors import Region
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.questions.curves import CURVE_SECONDS, Curves, title_of
from crossbf.records import Integral
from crossbf.report.report import Plot

_MAX_SIZES = 20
# What each study adds to one Bayes factor's time, and to an iteration of Stan's.
_SECONDS_A_STUDY, _STAN_SECONDS_A_STUDY = 3e-3, 2e-5
_LARGEST_T_IN_R, _MOST_DF_IN_R = 5, 10_000


@dataclass(frozen=True, kw_only=True)
class PooledModel(Model):
    """A model of several studies, whose `pooling` says whether their true effects differ."""

    pooling: Pooling


class Synthesis(ExactAnalysis):
    """The `models` of one set of studies, which have these `labels`."""

    def __init__(
        self,
        models: MetaAnalysis,
        pooling: Pooling,
        measure: Measure,
        labels: list[str],
        moderators: Moderators | None,
        n_dropped: int,
        data: Dataset,
    ) -> None:
        self.models, self.pooling, self.studies = models, pooling, models.studies
        self.measure, self.effect, self.moderators = (
            measure,
            f"the mean {measure.effect}",
            moderators,
        )
        self.labels, self.n_dropped, self.data = labels, n_dropped, data

    @cached_property
    def result(self) -> MetaResult:
        log_bf10, error = self.models.log_bf10(self.pooling)
        claims = self.measure.claims(self.models.side)
        return MetaResult(
            log_bf10=log_bf10.item(),
            error=error.item(),
            model=f"{self.effect} is {claims[0]}",
            against=f"{self.effect} is {claims[1]}",
            effect=self.effect,
            claims=claims,
            prior=prior_in_words(self.models, self.pooling, self.measure),
            n_used=self.studies.count,
            n_dropped=self.n_dropped,
            remarks=(*self.data.methods, *self.data.remarks),
            analysis=self,
            meta=self.models,
            pooling=self.pooling,
            labels=self.labels,
            measure=self.measure,
            moderation=self.moderators,
        ).with_advice()

    def _comparison(self, pooling: Pooling, condition: str = "") -> Comparison:
        region = Region.on_side(self.models.side)
        mean = Term("mean", (), Prior(self.models.scale, (region,)))
        model = PooledModel(self.result.model + condition, terms=(mean,), pooling=pooling)
        return Comparison(
            self.effect, model, model.without(mean, name=self.result.against + condition)
        )

    @property
    def headline(self) -> Comparison:
        return self._comparison(self.pooling)

    @property
    def _fixed(self) -> Comparison:
        if self.pooling == "fixed":
            return self.headline
        return self._comparison("fixed", ", in every study")

    @property
    def comparisons(self) -> list[Comparison]:
        return list(dict.fromkeys([self.headline, self._fixed]))

    def integrate(self, comparison: Comparison) -> Integral:
        value, error = self.models.log_bf10("fixed" if comparison == self._fixed else self.pooling)
        return Integral(value.item(), error.item())

    def plots(self) -> list[Plot]:
        def evidence(**changes: object) -> dict[str, float]:
            models = replace(self.models, **changes)  # type: ignore[arg-type]
            return {self.effect: models.log_bf10(self.pooling)[0].item()}

        count = self.studies.count
        n_points = int(CURVE_SECONDS / (count * _SECONDS_A_STUDY))
        by_scale, by_size = Curves(
            title=title_of(self.headline),
            at_multiple=lambda multiple: evidence(scale=self.models.scale * multiple),
            scale=self.models.scale,
            on_first=lambda n: evidence(studies=self.studies.first(n)),
            first=1,
            last=count,
            counted="studies",
            n_scales=17 if n_points >= 17 else 3,
            n_sizes=min(max(n_points, 4), _MAX_SIZES),
        ).plots()
        return [by_scale, by_size] if count > 1 else [by_scale]

    def in_stan(self) -> list[Bridge]:
        count = self.studies.count
        size = 2 + count if isinstance(self.studies, StudiesOfT) else 2
        programs = Programs(self._program, 1e-4 + _STAN_SECONDS_A_STUDY * count, size)
        return [Bridge(programs, [self.headline])]

    def _program(self, model: Model) -> StanModel:
        studies = self.studies
        data = {
            "n_studies": studies.count,
            "observed": studies.effects[0],
            "error": studies.errors[0],
            "from_t": 0,
            "df": [],
            "has_effect": len(model.terms),
            "side": self.models.side,
            "prior_scale": self.models.scale,
            "fixed": int(cast(PooledModel, model).pooling != "random"),
            "random": int(cast(PooledModel, model).pooling != "fixed"),
            "heterogeneity_scale": self.models.heterogeneity_scale,
        }
        if isinstance(studies, StudiesOfT):
            data |= {"from_t": 1, "error": studies.n[0] ** -0.5, "df": studies.df[0]}

        def shown(draws: Variables) -> Variables:
            names = {"mean_effect[1]": "mean", "heterogeneity[1]": "heterogeneity"}
            return {name: draws[role] for role, name in names.items() if role in draws}

        return StanModel(PROGRAMS / "meta_analysis.stan", data, in_data_units=shown)

    def in_r(self) -> list[OneCallInR]:
        if not isinstance(self.studies, StudiesOfT):
            return []
        limit = self._r_limit(self.studies)
        return [OneCallInR([self._fixed], "meta.ttestBF", self._ask_r, 0.002, limit)]

    def _ask_r(self, comparison: Comparison) -> float:
        session, studies, side = r.session(), self.studies, self.models.side
        assert isinstance(studies, StudiesOfT)
        ends = session.FloatVector(sorted([0, side * math.inf])) if side else session.NULL
        t, *sizes = (session.FloatVector(values[0]) for values in (studies.t, *studies.sizes))
        return r.first_value("meta.ttestBF", t, *sizes, rscale=self.models.scale, nullInterval=ends)

    def _r_limit(self, studies: StudiesOfT) -> str | None:
        if np.abs(studies.t).max() > _LARGEST_T_IN_R or studies.df.sum() > _MOST_DF_IN_R:
            return (
                f"R is accurate only for t values up to {_LARGEST_T_IN_R}, and up to "
                f"{_MOST_DF_IN_R:,} observations in all."
            )
        two_sided, _ = self.models.two_sided.log_bf10("fixed")
        of_tail = tail_limit(self.result.log_bf_fixed, two_sided.item())
        return of_tail or scale_limit([self.models.scale])
