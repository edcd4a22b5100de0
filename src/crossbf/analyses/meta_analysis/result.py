"""The result of a meta-analysis."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from crossbf import apa
from crossbf.analyses.meta_analysis.measures import Measure
from crossbf.analyses.meta_analysis.moderators import Moderators
from crossbf.engines.effect_size import EffectPosterior, EffectSize
from crossbf.engines.meta_analysis import MetaAnalysis, Pooling, StudiesOfT
from crossbf.model.priors import log_cauchy
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL
from crossbf.records import Tested, format_bf
from crossbf.report import figures, tables, wording
from crossbf.report.report import Plot, Table
from crossbf.report.sizes import Size, UpToOne
from crossbf.report.tables import TextTable
from crossbf.results.one_effect import OneEffect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIFFERENCES = "differences between the studies' true effects"
_EQUALLY_LIKELY = "A fixed effect and random effects each had a prior probability of .5."
_CITED = "Gronau et al., 2021"
_NAMES: dict[Pooling, str] = {
    "fixed": "Fixed effect",
    "random": "Random effects",
    "averaged": "Averaged",
}
_IN_WORDS = {
    "fixed": "fixed-effect meta-analysis",
    "random": "random-effects meta-analysis",
    "averaged": "meta-analysis, averaged over a fixed effect and random effects,",
}


def prior_in_words(models: MetaAnalysis, pooling: Pooling, measure: Measure) -> str:
    """Name the priors that the finding rests on."""
    of_mean = f"Cauchy prior on the mean {measure.pooled_as}, scale {models.scale:.3g}"
    if pooling == "fixed":
        return of_mean
    scale = models.heterogeneity_scale
    return f"{of_mean}, and an inverse gamma(1, {scale:.3g}) prior on the true effects' SD"


@dataclass(frozen=True, repr=False, kw_only=True)
class MetaResult(OneEffect):
    """The evidence for a mean effect, for heterogeneity and for any moderators.

    `effect_size`, `estimates` and `studies` are in the measure's own units, such as odds ratios.
    """

    meta: MetaAnalysis
    pooling: Pooling
    labels: list[str]
    measure: Measure
    moderation: Moderators | None
    main_table = "pooled"
    statistics = ("log_bf_fixed", "log_bf_random", "log_bf_heterogeneity")

    @property
    def log_bf_fixed(self) -> float:
        """The evidence for an effect, if all studies share it."""
        return self.meta.log_bf10("fixed")[0].item()

    @property
    def log_bf_random(self) -> float:
        """The evidence for a mean effect, if the studies' own effects differ."""
        return self.meta.log_bf10("random")[0].item()

    @property
    def log_bf_heterogeneity(self) -> float:
        """The evidence for random effects against a fixed effect."""
        return self.meta.log_bf_heterogeneity()[0].item()

    @cached_property
    def posterior(self) -> EffectPosterior:
        return self.meta.mean_posterior(self.pooling)

    def _in_own_units(self, posterior: EffectPosterior) -> EffectSize:
        return EffectSize(*self.measure.in_own_units(list(posterior.summary)).tolist())

    @property
    def effect_size(self) -> EffectSize:
        return self._in_own_units(self.posterior)

    @property
    def null_value(self) -> float:
        return float(self.measure.in_own_units(0.0))

    @property
    def moderators(self) -> pd.DataFrame | None:
        """Each moderator's slope or differences, on the scale on which effects are pooled."""
        return self.moderation.estimates if self.moderation else None

    @cached_property
    def heterogeneity(self) -> EffectSize:
        """The estimate of the true effects' SD, under random effects."""
        return EffectSize(*map(math.exp, self.meta.heterogeneity_posterior().summary))

    @cached_property
    def log_bf_other_side(self) -> float:
        if self.meta.side == 0 or self.log_bf10 >= 0:
            return -math.inf
        return replace(self.meta, side=-self.meta.side).log_bf10(self.pooling)[0].item()

    @property
    def _has_several(self) -> bool:
        """One study cannot show that studies differ."""
        return self.n_used > 1

    @property
    def tested(self) -> list[Tested]:
        value, error = self.meta.log_bf_heterogeneity()
        differences = Tested("heterogeneity", _DIFFERENCES, value.item(), error.item())
        moderators = self.moderation.tested if self.moderation else []
        (mean,) = super().tested
        return [mean._replace(claim=self.effect), *[differences] * self._has_several, *moderators]

    @property
    def findings(self) -> list[str]:
        return super().findings[:1] + [
            f"{wording.sentence(wording.evidence_about(test.log_bf10, test.claim))}: "
            f"BF = {wording.either_way(test.log_bf10)}"
            for test in self.tested[1:]
        ]

    @property
    def sizes(self) -> list[Size]:
        kind = UpToOne if self.measure.in_own_units is np.tanh else Size
        spread = Size(self.measure.as_pooled("τ"), *self.heterogeneity)
        moderators = self.moderation.sizes if self.moderation else []
        mean = kind(self.measure.symbol, *self.effect_size)
        return [mean, *[spread] * self._has_several, *moderators]

    @property
    def facts(self) -> dict[str, str]:
        facts = super().facts | {"Mean": str(self.effect_size)}
        if self._has_several and self.pooling != "fixed":
            facts["SD"] = (
                f"{self.heterogeneity}, of the true effects if they differ"
                + self.measure.pooled_units
            )
        return facts

    @property
    def read(self) -> dict[str, str]:
        left_out = f", and {self.n_dropped:,} left out as incomplete" if self.n_dropped else ""
        return super().read | {"Studies": f" {self.n_used:,}{left_out}"}

    @property
    def studies(self) -> pd.DataFrame:
        """A row a study: its `effect` and 95% confidence interval, and the `error` as pooled."""
        pooled = self.meta.studies
        alone = pooled.shown or pooled
        effect, lower, upper = self.measure.in_own_units(
            alone.effects[0] + np.outer(ndtri(MEDIAN_AND_INTERVAL), alone.errors[0])
        )
        table = pd.DataFrame({"study": self.labels, "effect": effect, "error": pooled.errors[0]})
        return table.assign(lower=lower, upper=upper)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each way of pooling: its `log_bf10`, and its estimate of the mean effect."""
        rows = [
            {"model": name, "log_bf10": self.meta.log_bf10(pooling)[0].item()}
            | self._in_own_units(self.meta.mean_posterior(pooling)).as_json()
            for pooling, name in _NAMES.items()
        ]
        return pd.DataFrame(rows)

    @property
    def models(self) -> pd.DataFrame:
        """The four models, with their posterior `probability` if all were equally likely."""
        poolings: tuple[Pooling, ...] = ("fixed", "random")
        table = pd.DataFrame(product((True, False), poolings), columns=["has_effect", "pooling"])
        log_ml = [self.meta.log_marginal_likelihood(*row)[0].item() for row in table.to_numpy()]
        return table.assign(probability=softmax(np.array(log_ml)))

    def _show_estimates(self) -> list[TextTable]:
        columns = {
            "Model": self.estimates["model"],
            "BF10": self.estimates["log_bf10"].map(format_bf),
            "BF01": (-self.estimates["log_bf10"]).map(format_bf),
            **tables.interval_columns(self.estimates),
        }
        return [tables.text_table(f"{wording.sentence(self.effect)} under each model", columns)]

    @property
    def tables(self) -> list[Table]:
        moderators = []
        if moderation := self.moderation:
            caption = "Each moderator's slope, or its levels' differences."
            moderators = [
                Table("moderators", caption, lambda: moderation.estimates, moderation.show)
            ]
        return [
            Table(
                "pooled",
                "The mean effect under each model.",
                lambda: self.estimates,
                self._show_estimates,
            ),
            *moderators,
            Table("models", "The four models' probabilities.", lambda: self.models),
            Table("studies", "Each study's effect.", lambda: self.studies),
        ]

    def values(self) -> dict[str, Any]:
        return super().values() | {"heterogeneity": self.heterogeneity.as_json()}

    def plots(self) -> list[Plot]:
        label = "Cohen's d" if isinstance(self.meta.studies, StudiesOfT) else self.measure.effect
        caption = "Larger squares are more precise studies. Diamonds estimate the mean effect."
        forest = Plot(
            "forest",
            "Each study's effect, and their mean",
            caption,
            lambda: figures.forest(
                self.studies, self.estimates, wording.sentence(label), self.measure.is_ratio
            ),
        )
        return [forest, *super().plots()]

    def posterior_figure(self) -> "Figure":
        ratio = None if self.meta.side else self.log_bf10
        return figures.prior_and_posterior(
            self.posterior,
            lambda mean: log_cauchy(mean, self.meta.scale),
            f"The mean {self.measure.pooled_as}",
            ratio,
        )

    def passage(self) -> apa.Passage:
        counted = f"{self.n_used:,} studies" if self._has_several else "one study"
        method = [
            f"We ran a {'one' if self.meta.side else 'two'}-sided Bayesian "
            f"{_IN_WORDS[self.pooling]} of {counted}, with a {self.prior} ({_CITED}).",
            *([_EQUALLY_LIKELY] if self.pooling == "averaged" else ()),
            *([self.moderation.method] if self.moderation else ()),
            *self._on_the_rows,
            "We did not correct for publication bias.",
        ]
        measure = self.measure
        estimate = apa.estimate(measure.symbol, self.effect_size, measure.in_own_units is np.tanh)
        results = [
            f"There was {self.evidence}, {apa.factor(self.log_bf10)}.",
            wording.unrestricted(
                f"the estimated mean {measure.effect} was {estimate}",
                self.meta.side,
            ),
        ]
        if self.pooling == "averaged":
            results.append(
                f"A fixed effect alone gave {apa.factor(self.log_bf_fixed)}, and random effects "
                f"alone {apa.factor(self.log_bf_random)}."
            )
        if self._has_several:
            value = self.log_bf_heterogeneity
            results.append(
                f"There was {wording.evidence_about(value, _DIFFERENCES)}, {apa.factor(value)}; if "
                f"they differ, their SD was {apa.estimate('τ', self.heterogeneity)}"
                f"{measure.pooled_units}."
            )
        results += self.moderation.sentences() if self.moderation else ()
        return apa.Passage(method, [" ".join(results)], self.notes, self.error, [_CITED])
