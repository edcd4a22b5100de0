"""A t-test's keys."""

from collections.abc import Iterator
from typing import Literal

from pydantic import model_validator

from crossbf.analyses.keys.analysis import Kind, Published
from crossbf.analyses.keys.effect_prior import EffectPriorKeys
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.analyses.ttest.summaries import PublishedMeans
from crossbf.audits import Bridge, Exact, InR, Route, SavageDickey, ShareOfDraws
from crossbf.checks.measurements import MeasurementCheck
from crossbf.data.dataset import PERCENTAGES, Dataset, UncheckedTable
from crossbf.data.source import Responses, Roles
from crossbf.errors import InputError
from crossbf.results.result import Result
from crossbf.settings import Finite, Flag, KeysOf, Name, Number, Pair, Positive, Whole, key

_PUBLISHED = "from a published t, without FILE"
_EXAMPLES = """\
The effect is the first group minus the second: in the order that you give, or else sorted.

examples:
  crossbf ttest data.csv --response Score --mu 100                  one sample
  crossbf ttest data.csv --response Score --group Drug              two groups
  crossbf ttest data.csv --response Score --group Time --subject ID paired
  crossbf ttest data.csv --wide --columns Pre Post --paired         a column a condition
  crossbf ttest --t 2.5 --n1 20 --n2 24 --alternative greater       a published t
  crossbf ttest --means 5.1 4.2 --sds 1.2 1.3 --ns 20 24            published means
"""


class TTestSettings(TableSettings):
    """A t-test of a file's columns, or of simulated data."""

    test: Literal["ttest"] = "ttest"
    source: KeysOf[Responses]
    options: KeysOf[TTestOptions]
    group: Name | None = key(None, "the column with the two groups or conditions", Flag("G"))
    order: Pair[Name] | None = key(None, "two of the groups, first then second", Flag("LEVEL", 2))
    prior: Literal["jzs", "half_normal"] = key("jzs", "half_normal is savage_dickey_t_test's model")
    sigma_scale: Positive | None = key(None, "the scale of the SD's prior, under half_normal")
    beta_0_range: Pair[Number] | None = key(
        None, "the range of the grand mean's uniform prior, under half_normal"
    )

    @model_validator(mode="before")
    @classmethod
    def _wide_if_half_normal(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("prior") == "half_normal":
            return {"scale": "wide"} | given
        return given

    @property
    def roles(self) -> Roles:
        groups = [] if self.group is None else [self.group]
        if self.source.subject or self.options.paired:
            return self.source.roles_of([], groups, paired=True)
        return self.source.roles_of(groups, [])

    @property
    def _beyond_r(self) -> bool:
        return self.options.effect_prior.is_informed or self.options.variances == "unequal"

    @property
    def applicable(self) -> list[type[Route]]:
        if self.options.equivalence:
            return [Exact, ShareOfDraws]
        if self._beyond_r:
            return [Exact, Bridge]
        if self.options.effect_prior.null_interval:
            return [Exact, Bridge, InR]
        if self.prior == "half_normal":
            return [Exact, SavageDickey, Bridge]
        return [Exact, SavageDickey, Bridge, InR]

    def conflicts(self) -> Iterator[str]:
        roles, effect = self.roles, self.options.effect_prior
        yield from self.source.layout_conflicts(roles)
        if (recipe := self.source.simulate) and recipe.means and len(recipe.means) == 1:
            yield "a simulated t-test needs two means. For one sample, use crossbf plan --means D."
        if not roles.factors and (self.order or self.options.paired):
            yield "order and paired need group: the column with the two conditions."
        if self.options.equivalence and (self.prior != "jzs" or self.source.replicates):
            yield "equivalence takes the default prior, and no replicates."
        if self.prior == "jzs":
            if self.sigma_scale or self.beta_0_range:
                yield "sigma_scale and beta_0_range need prior: half_normal."
        elif not roles.between or effect.alternative != "two-sided" or effect.null_interval:
            yield "the half_normal prior takes two independent groups, two-sided, and a point null."
        elif self._beyond_r or self.options.errors == "robust":
            yield "the half_normal prior takes equal variances, normal errors, no informed prior."
        yield from super().conflicts()

    def screen(self, table: UncheckedTable) -> list[str]:
        if self.options.errors != "classical":
            MeasurementCheck(self.source, null_mean=self.options.mu).run(table)
        return self.remarks_on_clusters(table)

    def flags_for(self, roles: Roles, grouping: str, within: list[str]) -> list[str]:
        return super().flags_for(roles, grouping, [])  # a subject in both groups makes it paired

    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        from crossbf.analyses.shared.several import each_response
        from crossbf.analyses.ttest.equivalence import open_test
        from crossbf.analyses.ttest.half_normal import HalfNormal
        from crossbf.analyses.ttest.observations import from_table

        def open_one(roles: Roles, data: Dataset) -> ExactAnalysis:
            observations = from_table(data, roles, self.order, self.options.paired)
            if self.prior == "jzs":
                return open_test(self.options, observations)
            return HalfNormal(self.options, observations, self.beta_0_range, self.sigma_scale)

        if PERCENTAGES in data.remarks and 0 < abs(mu := self.options.mu) < 1:
            raise InputError(
                f"10% is read as 10, so mu = {mu:g} would mean {mu:g}%. Give mu in the "
                "same units or, if that is what you mean, take the % signs out of the file."
            )
        return each_response(roles, data, open_one)


class PublishedT(Published):
    """A published t, with its sample sizes."""

    effect_prior: KeysOf[EffectPriorKeys]
    t: Finite = key(..., "the statistic", Flag(group=_PUBLISHED))
    n1: Whole = key(
        ...,
        "the sample size, the number of pairs, or the first group's size",
        Flag(group=_PUBLISHED, alias="--n"),
    )
    n2: Whole | None = key(None, "the second group's size", Flag(group=_PUBLISHED))

    def result(self) -> Result:
        from crossbf.analyses.ttest.published import ttest_from_t

        return ttest_from_t(**self.as_dict())


KIND = Kind(
    TTestSettings, "the exact Bayes factor for a t-test", _EXAMPLES, (PublishedT, PublishedMeans)
)
