"""An ANOVA's settings: for a table, for a published F, and for published means."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from crossbf.analyses.anova.options import AnovaOptions, EffectsKey, TermScalesKey, is_one_way
from crossbf.analyses.keys.analysis import Kind, LinearSampler, Published
from crossbf.analyses.keys.common import ErrorsKey, VariancesKey, variance_conflicts
from crossbf.analyses.keys.summaries import GROUP, RESPONSE, MeansKey, Summaries, without_rows
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Bridge, Exact, InR, Route, SavageDickey, ShareOfDraws
from crossbf.checks.measurements import MeasurementCheck
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Responses, Roles
from crossbf.model.priors import EFFECT_SCALES
from crossbf.questions.keys import Questions
from crossbf.results.result import Result
from crossbf.settings import Finite, Flag, KeysOf, Whole, key

_PUBLISHED = "from a published one-way F, without FILE"
_EXAMPLES = """\
examples:
  crossbf anova data.csv --response Score --between Diet Age
  crossbf anova data.csv --response RT --within Shape Color --subject ID
  crossbf anova data.csv --response After --between Diet --covariates Before
  crossbf anova data.csv --wide                                     a column a group
  crossbf anova data.csv --wide --subject ID --within Drink Mood \\
      --columns a=beer,good b=beer,bad c=wine,good d=wine,bad       a column a cell
  crossbf anova --f 3.2 --n-per-group 10 --groups 3                 a published F
  crossbf anova --group-means 5.1 4.2 4 --sds 1.2 1.3 1 --ns 20 24 22
"""


class AnovaSettings(TableSettings):
    """An ANOVA of a file's columns, or of simulated data."""

    test: Literal["anova"] = "anova"
    source: KeysOf[Responses]
    options: KeysOf[AnovaOptions]
    recipe: Literal["default", "classic"] = key("default", "classic bounds the mean")
    sampler: LinearSampler = key(LinearSampler.model_construct(), "Stan's settings")

    @property
    def roles(self) -> Roles:
        between, within = self.options.between, self.options.within
        return self.options.extended(self.source.roles_of(between, within))

    @property
    def applicable(self) -> list[type[Route]]:
        hypotheses = self.options.questions.hypotheses
        if self.options.variances == "unequal":
            return [Exact, Bridge, ShareOfDraws] if hypotheses else [Exact, Bridge]
        return [Exact, Bridge, *([ShareOfDraws, SavageDickey] if hypotheses else []), InR]

    def conflicts(self) -> Iterator[str]:
        source, options, roles = self.source, self.options, self.roles
        asked = options.questions.asked
        yield from source.layout_conflicts(roles)
        more = roles.subject or asked or options.variances != "equal" or options.errors == "robust"
        if self.recipe == "classic" and (not is_one_way(roles) or more):
            yield (
                "the classic recipe takes one between factor and equal variances, and nothing else."
            )
        if source.simulate and (options.covariates or options.item):
            yield "simulate makes no covariates or items."
        if source.replicates and asked:
            yield f"replicates give the chances for effects, and not for {asked[0]}."
        yield from options.design_conflicts(roles)
        yield from super().conflicts()

    def screen(self, table: UncheckedTable) -> list[str]:
        from crossbf.checks.slopes import refuse_categories

        if self.options.errors != "classical":
            MeasurementCheck(self.source).run(table)
        remarks = self.remarks_on_clusters(table)
        refuse_categories(table, self.options.continuous, are_findings=False)
        return remarks

    def flags_for(self, roles: Roles, grouping: str, within: list[str]) -> list[str]:
        if roles.subject or set(within) & set(roles.covariates):
            return []
        between = [name for name in roles.between if name not in within]
        flags = ["--subject", grouping]
        if within:
            flags += ["--within", *within]
            flags += ["--between", *between] if between else []
        return flags

    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        from crossbf.analyses.anova.analysis import Anova
        from crossbf.analyses.shared.several import each_response

        return each_response(roles, data, partial(Anova, self.options))

    def open(self, data: Dataset) -> ExactAnalysis:
        if self.recipe != "classic":
            return super().open(data)
        from crossbf.analyses.anova.classic import Classic
        from crossbf.analyses.shared.several import each_response

        return each_response(
            self.roles, data, partial(Classic, self.options.changed(errors="classical"))
        )


class PublishedF(Published):
    """A published F of a one-way design with equal groups."""

    effects: EffectsKey
    scale: TermScalesKey
    f: Finite = key(..., "the statistic", Flag(group=_PUBLISHED))
    n_per_group: Whole = key(..., "the size of each group", Flag("N", group=_PUBLISHED))
    groups: Whole = key(..., "the number of groups", Flag("K", group=_PUBLISHED))

    def result(self) -> Result:
        from crossbf.analyses.anova.published import anova_from_f

        scale = EFFECT_SCALES[self.effects] if self.scale is None else self.scale
        return anova_from_f(self.f, self.n_per_group, self.groups, scale=scale)  # type: ignore[arg-type]


class PublishedGroups(Published):
    """The means, SDs and sizes of independent groups, with the prior and any follow-ups."""

    effects: EffectsKey
    scale: TermScalesKey
    errors: ErrorsKey
    variances: VariancesKey
    questions: KeysOf[Questions]
    summaries: KeysOf[Summaries]
    group_means: MeansKey

    def conflicts(self) -> Iterator[str]:
        if len(self.group_means) < 2:
            yield "an ANOVA needs at least two groups."
        yield from self.summaries.conflicts_with(self.group_means)
        yield from variance_conflicts(self.errors, self.variances)

    def result(self) -> Result:
        from crossbf.analyses.anova.analysis import Anova

        data, roles = self.summaries.stand_in(self.group_means), Roles([RESPONSE], between=[GROUP])
        options = AnovaOptions.of_call(self.as_dict() | {"categorical": [GROUP]})
        return without_rows(Anova(options, roles, data).result)


KIND = Kind(
    AnovaSettings, "exact Bayes factors for an ANOVA", _EXAMPLES, (PublishedF, PublishedGroups)
)
