"""A proportion's keys."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.counts import CountOptions
from crossbf.analyses.keys.table import OneName, TypedOrFile
from crossbf.analyses.proportion.analysis import Successes
from crossbf.data.advice import command
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.data.tally import MAX_COUNT, Tally, is_yes_or_no
from crossbf.engines.proportion import SCALES
from crossbf.model.priors import Alternative, Region, resolve_scale
from crossbf.model.specification import Prior
from crossbf.settings import Flag, Name, Probability, Scale, Whole, key

_TYPED = Flag(group="from counts, without FILE")
_EXAMPLES = """\
examples:
  crossbf proportion --successes 19 --n 20                           against one half
  crossbf proportion --successes 31 --n 80 --p 0.25 --alternative greater
  crossbf proportion data.csv --response Choice --success left       a row a case
"""


class ProportionOptions(CountOptions):
    """The null's chance, the prior under M1, and what counts as a success."""

    p: Probability = key(0.5, "the chance of a success under the null", Flag("P"))
    alternative: Alternative = key(
        "two-sided", "the chance under M1, compared with p", Flag("two-sided|greater|less")
    )
    scale: Scale = key("medium", "of the prior: medium, wide, ultrawide or a number", Flag("R"))
    success: Name | None = key(None, "the value to count, if not 1, yes or true", Flag("LABEL"))

    @property
    def shift_prior(self) -> Prior:
        return Prior(resolve_scale(self.scale, SCALES), (Region.of(self.alternative),))

    def analysis(self, roles: Roles, data: Dataset) -> Successes:
        return Successes(self.shift_prior, self.p, Tally.of(data.frame, roles), self.success, data)

    def command_for_clusters(self, tally: Tally, subject: str) -> str:
        (outcome,) = tally.factors
        flags = ["--response", outcome.name, "--subject", subject, "--mu", f"{self.p:g}"]
        words = f"{command('ttest', self, flags)} (a test of each subject's share"
        if tally.is_raw and is_yes_or_no(outcome.levels) and outcome.levels[-1] == "0":
            return f"{words})."
        return f"{words}, once each case has a row, with 1 for a success and 0 otherwise)."


class ProportionSettings(ProportionOptions, TypedOrFile):
    """A proportion of a file's column, or of typed counts."""

    test: Literal["proportion"] = "proportion"
    response: OneName | None = key(None, "the column of outcomes", Flag("Y"))
    successes: Whole | None = key(None, "the number of successes", _TYPED, ge=0)
    n: Whole | None = key(None, "the number of trials", _TYPED, ge=1, le=MAX_COUNT)

    @property
    def roles(self) -> Roles:
        if self.response is None:
            return Roles(["count"], between=["outcome"])
        return self.roles_of([self.response])

    def typed(self) -> pd.DataFrame:
        assert self.successes is not None
        assert self.n is not None
        counts = [self.successes, self.n - self.successes]
        return pd.DataFrame({"outcome": ["success", "failure"], "count": counts})

    def conflicts(self) -> Iterator[str]:
        keys = ("data", "response", "successes", "n")
        given = [name for name in keys if getattr(self, name) is not None]
        if given not in (["data", "response"], ["successes", "n"]):
            yield "give either a file and its response, or successes and n."
        if self.n and (self.successes or 0) > self.n:
            yield "successes cannot be more than n."
        if self.n and (self.counts or self.success):
            yield "counts and success apply only to a file."


KIND = Kind(ProportionSettings, "the exact Bayes factor for a proportion", _EXAMPLES)
