"""An ANOVA's keys."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from crossbf.analyses.anova.options import AnovaKeys, AnovaPriorKeys, is_one_way
from crossbf.analyses.anova.summaries import PublishedGroups
from crossbf.analyses.keys.analysis import Kind, LinearSampler, Published
from crossbf.analyses.keys.table import ResponseSettings, SlopeKeys, TableOptions
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Bridge, Exact, InR, Route, SavageDickey, ShareOfDraws
from crossbf.checks.measurements import MeasurementCheck
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.model.priors import EFFECT_SCALES
from crossbf.results.result import Result
from crossbf.settings import Finite, Flag, Whole, key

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


class AnovaOptions(SlopeKeys, TableOptions, AnovaKeys):
    """An ANOVA of any table, with the checks of its covariates."""

    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        from crossbf.analyses.anova.analysis import Anova
        from crossbf.analyses.shared.several import each_response

        return each_response(roles, data, partial(Anova, self))

    def screen(self, table: UncheckedTable) -> list[str]:
        from crossbf.checks.slopes import refuse_categories

        if self.errors != "classical":
            MeasurementCheck(self).run(table)
        remarks = self.remarks_on_clusters(table)
        refuse_categories(table, self.continuous)
        return remarks

    def subject_flags(self, roles: Roles) -> list[str]:
        flags = super().subject_flags(roles)
        if roles.within:
            flags += ["--within", *roles.within]
            flags += ["--between", *roles.between] if roles.between else []
        return flags


class AnovaSettings(AnovaOptions, ResponseSettings):
    """An ANOVA of a file's columns, or of simulated data."""

    test: Literal["anova"] = "anova"
    recipe: Literal["default", "classic"] = key("default", "classic bounds the mean")
    sampler: LinearSampler = key(LinearSampler.model_construct(), "Stan's settings")

    @property
    def _repeated(self) -> bool:
        return self.subject is not None or bool(self.within)

    @property
    def roles(self) -> Roles:
        return self.extended(self.roles_of(self.between, self.within, self._repeated))

    @property
    def applicable(self) -> list[type[Route]]:
        if self.variances == "unequal":
            return [Exact, Bridge, ShareOfDraws] if self.hypotheses else [Exact, Bridge]
        of_hypotheses = [ShareOfDraws, SavageDickey] if self.hypotheses else []
        return [Exact, Bridge, *of_hypotheses, InR]

    def conflicts(self) -> Iterator[str]:
        roles = self.roles
        yield from self.layout_conflicts(roles, self._repeated)
        more = roles.subject or self.asked or self.variances == "unequal" or self.errors == "robust"
        if self.recipe == "classic" and (not is_one_way(roles) or more):
            yield (
                "the classic recipe takes one between factor and equal variances, and nothing else."
            )
        if self.simulate and (self.covariates or self.item):
            yield "simulate makes no covariates or items."
        if self.replicates and self.asked:
            yield f"replicates give the chances for effects, and not for {self.asked[0]}."
        yield from self.design_conflicts(roles)

    def open(self, data: Dataset) -> ExactAnalysis:
        if self.recipe != "classic":
            return super().open(data)
        from crossbf.analyses.anova.classic import Classic
        from crossbf.analyses.shared.several import each_response

        return each_response(
            self.roles, data, partial(Classic, self.model_copy(update={"errors": "classical"}))
        )


class PublishedF(AnovaPriorKeys, Published):
    """A published F of a one-way design with equal groups."""

    f: Finite = key(..., "the statistic", Flag(group=_PUBLISHED))
    n_per_group: Whole = key(..., "the size of each group", Flag("N", group=_PUBLISHED))
    groups: Whole = key(..., "the number of groups", Flag("K", group=_PUBLISHED))

    def result(self) -> Result:
        from crossbf.analyses.anova.published import anova_from_f

        scale = EFFECT_SCALES[self.effects] if self.scale is None else self.scale
        return anova_from_f(self.f, self.n_per_group, self.groups, scale=scale)  # type: ignore[arg-type]


KIND = Kind(
    AnovaSettings, "exact Bayes factors for an ANOVA", _EXAMPLES, (PublishedF, PublishedGroups)
)
