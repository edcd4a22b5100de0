"""The test that a plan's settings describe, with what it assumes and its words."""

from dataclasses import dataclass, replace

from crossbf import apa
from crossbf.analyses.keys import correlation_prior
from crossbf.engines import correlation, proportion
from crossbf.engines.planning.base import PlannedTest, Truth
from crossbf.engines.planning.correlation import PlannedCorrelation
from crossbf.engines.planning.means import PlannedMeans
from crossbf.engines.planning.proportion import PlannedProportion
from crossbf.model.priors import ANOVA_SCALES, CLAIMS, resolve_scale
from crossbf.planning.settings import PlanSettings

_TESTS_OF_MEANS = {1: "one-sample or paired t test", 2: "two-sample t test"}


@dataclass(frozen=True, kw_only=True)
class StudyDesign:
    """A planned test, with the `truth` that is assumed and that under the `null`.

    Parameters
    ----------
    expects_m0
        Whether M0 allows the assumed truth, so that evidence for M0 is what the study hopes for.
    analysis, prior, claims
        The test, its prior, and what M1 and M0 say, in words.
    counted
        What n counts.
    assumed, assumptions
        The truth, and what else the chances take for granted, in words.
    """

    test: PlannedTest
    truth: Truth
    null: Truth
    expects_m0: bool
    analysis: str
    prior: str
    claims: tuple[str, str]
    counted: str
    assumed: str
    assumptions: str

    @property
    def has_groups(self) -> bool:
        return len(self.truth.values) > 1


def design_of(settings: PlanSettings) -> StudyDesign:
    """Return the design of whichever effect the settings state."""
    if settings.correlation is not None:
        return _of_correlation(Truth((settings.correlation,), settings.effect_sd), settings)
    if settings.proportion is not None:
        return _of_proportion(Truth((settings.proportion,), settings.effect_sd), settings)
    return _of_means(Truth(tuple(settings.means or ()), settings.effect_sd), settings)


def _give_or_take(truth: Truth, of_what: str = "") -> str:
    return f" ({of_what}give or take an SD of {truth.sd:g})" if truth.sd else ""


def _of_means(truth: Truth, settings: PlanSettings) -> StudyDesign:
    groups, prior = len(truth.values), settings.prior.hypotheses
    if groups > 2:
        prior = replace(prior, scale=resolve_scale(settings.prior.scale, ANOVA_SCALES))
        in_words = f"Cauchy prior on standardised effects, scale {prior.scale:.3g}"
        claims = "the means differ", "they do not"
        means = apa.joined(f"{mean:g}" for mean in truth.values)
        assumed = f"the means are {means} SD{_give_or_take(truth, 'their range ')}"
    else:
        in_words, (m1, m0) = str(prior), prior.closing_claims
        claims = f"the effect is {m1}", f"it is {m0}"
        assumed = f"the effect is {truth.effect:g} SD{_give_or_take(truth)}"
    null = Truth((0.0,) * groups)
    expects_m0 = not (truth.effect or truth.sd)
    if prior.null:
        expects_m0 = prior.null.lower < truth.effect < prior.null.upper
    counted = f"observations in each of {groups} groups" if groups > 1 else "observations, or pairs"
    return StudyDesign(
        test=PlannedMeans(settings.log_thresholds, groups, prior),
        truth=truth,
        null=null,
        expects_m0=expects_m0,
        analysis=_TESTS_OF_MEANS.get(groups, "one-way ANOVA"),
        prior=in_words,
        claims=claims,
        counted=counted,
        assumed=assumed,
        assumptions="normal errors with equal variances",
    )


def _of_correlation(truth: Truth, settings: PlanSettings) -> StudyDesign:
    scale, null = resolve_scale(settings.prior.scale, correlation.SCALES), Truth((0.0,))
    return StudyDesign(
        test=PlannedCorrelation(settings.log_thresholds, scale, settings.side),
        truth=truth,
        null=null,
        expects_m0=truth == null,
        analysis="test of Pearson's correlation",
        prior=correlation_prior.prior_in_words(scale),
        claims=(f"the correlation is {CLAIMS[settings.side]}", "it is 0"),
        counted="pairs",
        assumed=f"the correlation is {truth.effect:g}{_give_or_take(truth)}",
        assumptions="bivariate normal pairs",
    )


def _of_proportion(truth: Truth, settings: PlanSettings) -> StudyDesign:
    scale, null = (
        resolve_scale(settings.prior.scale, proportion.SCALES),
        Truth((settings.null_chance,)),
    )
    m1, m0 = proportion.claims_about(null.effect, settings.side)
    return StudyDesign(
        test=PlannedProportion(settings.log_thresholds, null.effect, scale, settings.side),
        truth=truth,
        null=null,
        expects_m0=truth == null,
        analysis="test of a proportion",
        prior=proportion.prior_in_words(scale),
        claims=(f"the chance of a success is {m1}", f"it is {m0}"),
        counted="observations",
        assumed=f"the chance of a success is {truth.effect:g}{_give_or_take(truth)}",
        assumptions="independent observations",
    )
