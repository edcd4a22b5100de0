"""A proportion's keys."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import OneName, ScaleKey
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.proportion.analysis import Successes
from crossbf.checks.counts import screen_cases
from crossbf.data.advice import command
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.data.tally import MAX_COUNT, Tally, is_yes_or_no
from crossbf.engines.proportion import SCALES
from crossbf.model.priors import Alternative, Region, resolve_scale
from crossbf.model.specification import Prior
from crossbf.settings import Flag, KeysOf, Name, Probability, Settings, Whole, key

_TYPED = Flag(group="from counts, without FILE")
_EXAMPLES = """\
examples:
  crossbf proportion --successes 19 --n 20                           against one half
  crossbf proportion --successes 31 --n 80 --p 0.25 --alternative greater
  crossbf proportion data.csv --response Choice --success left       a row a case
"""


class ProportionOptions(Settings):
    """The null's chance, the prior under M1, and what counts as a success."""

    p: Probability = key(0.5, "the chance of a success under the null", Flag("P"))
    alternative: Alternative = key(
        "two-sided", "the chance under M1, compared with p", Flag("two-sided|greater|less")
    )
    scale: ScaleKey
    success: Name | None = key(None, "the value to count, if not 1, yes or true", Flag("LABEL"))

    @property
    def shift_prior(self) -> Prior:
        return Prior(resolve_scale(self.scale, SCALES), (Region.of(self.alternative),))


class ProportionSettings(TableSettings):
    """A proportion of a file's column, or of typed counts."""

    test: Literal["proportion"] = "proportion"
    options: KeysOf[ProportionOptions]
    response: OneName | None = key(None, "the column of outcomes", Flag("Y"))
    successes: Whole | None = key(None, "the number of successes", _TYPED, ge=0)
    n: Whole | None = key(None, "the number of trials", _TYPED, ge=1, le=MAX_COUNT)

    @property
    def roles(self) -> Roles:
        if self.response is None:
            return Roles.of_cases(["outcome"], "count")
        return Roles.of_cases([self.response], self.source.counts)

    def typed(self) -> pd.DataFrame:
        assert self.successes is not None
        assert self.n is not None
        counts = [self.successes, self.n - self.successes]
        return pd.DataFrame({"outcome": ["success", "failure"], "count": counts})

    def conflicts(self) -> Iterator[str]:
        given = self.as_dict().keys() & {"data", "response", "successes", "n"}
        if given not in ({"data", "response"}, {"successes", "n"}):
            yield "give either a file and its response, or successes and n."
        if self.n and (self.successes or 0) > self.n:
            yield "successes cannot be more than n."
        if self.n and self.options.success:
            yield "success applies only to a file."
        yield from self.typed_conflicts()
        yield from super().conflicts()

    def screen(self, table: UncheckedTable) -> list[str]:
        if self.independent:
            return []
        self.analysis(table.roles, table.data)  # a column of no categories is the plainer fault
        return screen_cases(table, self._command_for_clusters)

    def analysis(self, roles: Roles, data: Dataset) -> Successes:
        options, tally = self.options, Tally.of(data.frame, roles)
        return Successes(options.shift_prior, options.p, tally, options.success, data)

    def _command_for_clusters(self, tally: Tally, subject: str) -> str:
        (outcome,) = tally.factors
        flags = ["--response", outcome.name, "--subject", subject, "--mu", f"{self.options.p:g}"]
        words = f"{command('ttest', self.source, flags)} (a test of each subject's share"
        if is_yes_or_no(outcome.levels) and outcome.levels[-1] == "0":
            return f"{words})."
        return f"{words}, once a success is written as 1 and all else as 0)."


KIND = Kind(ProportionSettings, "the exact Bayes factor for a proportion", _EXAMPLES)
