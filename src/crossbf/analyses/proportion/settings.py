"""A proportion's keys."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, field_validator

from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import ErrorsKey, OneName, ScaleKey, only_item
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.proportion.analysis import Successes
from crossbf.analyses.proportion.categories import Categories
from crossbf.audits import Exact, Route
from crossbf.checks.counts import screen_cases
from crossbf.checks.robust.rules import Errors
from crossbf.data.advice import command
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.data.tally import MAX_COUNT, Tally, is_yes_or_no
from crossbf.engines.proportion import SCALES
from crossbf.model.priors import Alternative, Region, resolve_scale
from crossbf.model.specification import Prior
from crossbf.settings import (
    BY_SHAPE,
    Flag,
    Keyed,
    KeysOf,
    Listed,
    Many,
    Name,
    One,
    Positive,
    Probability,
    Settings,
    Whole,
    key,
)

_TYPED = Flag(group="from counts, without FILE")
_EXAMPLES = """\
examples:
  crossbf proportion --successes 19 --n 20                           against one half
  crossbf proportion --successes 31 --n 80 --p 0.25 --alternative greater
  crossbf proportion data.csv --response Choice --success left       a row a case
  crossbf proportion --successes 20 35 65 --p 1 1 1                  goodness of fit
  crossbf proportion data.csv --response Colour --p red=3 blue=1
"""


class ProportionOptions(Settings):
    """The null's chance, the prior under M1, and what counts as a success."""

    p: Annotated[
        One[Probability] | Many[Listed[Positive]] | Keyed[dict[Name, Positive]], BY_SHAPE
    ] = key(
        0.5,
        "the chance of a success under the null; or several categories' ratios, as red=3 blue=1",
        Flag("P", "+"),
    )
    alternative: Alternative = key(
        "two-sided", "the chance under M1, compared with p", Flag("two-sided|greater|less")
    )
    scale: ScaleKey
    errors: ErrorsKey
    success: Name | None = key(None, "the value to count, if not 1, yes or true", Flag("LABEL"))

    @field_validator("p", mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        """The flag gives a list, of one chance, of ratios, or of words such as red=3."""
        if isinstance(given, list) and given and all("=" in str(word) for word in given):
            return dict(word.rsplit("=", 1) for word in given)
        return only_item(given)

    @property
    def is_of_fit(self) -> bool:
        """Whether `p` has the ratios of several categories."""
        return isinstance(self.p, list | dict)

    def conflicts(self) -> Iterator[str]:
        if isinstance(self.p, list | dict) and len(self.p) < 2:
            yield "p needs one chance, or the ratios of at least two categories."
        if self.is_of_fit and (
            self.alternative != "two-sided" or self.scale != "medium" or self.success
        ):
            yield "with several categories under p, there is no alternative, scale or success."
        if self.errors == "robust" and not self.is_of_fit:
            yield "only a test of goodness of fit has a robust twin."

    @property
    def shift_prior(self) -> Prior:
        return Prior(resolve_scale(self.scale, SCALES), (Region.of(self.alternative),))


class ProportionSettings(TableSettings):
    """A proportion of a file's column, or of typed counts."""

    test: Literal["proportion"] = "proportion"
    options: KeysOf[ProportionOptions]
    response: OneName | None = key(None, "the column of outcomes", Flag("Y"))
    successes: Listed[Annotated[Whole, Field(ge=0, le=MAX_COUNT)]] | None = key(
        None,
        "the number of successes; or each category's count",
        replace(_TYPED, metavar="K", count="+"),
    )
    n: Whole | None = key(None, "the number of trials", _TYPED, ge=1, le=MAX_COUNT)

    @property
    def roles(self) -> Roles:
        if self.response is None:
            return Roles.of_cases(["outcome"], "count")
        return Roles.of_cases([self.response], self.source.counts)

    def typed(self) -> pd.DataFrame:
        assert self.successes is not None
        counts, p = self.successes, self.options.p
        names = [f"category {place + 1}" for place in range(len(counts))]
        if self.n:
            names, counts = ["success", "failure"], [counts[0], self.n - counts[0]]
        names = list(p) if isinstance(p, dict) else names
        return pd.DataFrame(
            {"outcome": pd.Categorical(names, names, ordered=True), "count": counts}
        )

    @property
    def applicable(self) -> list[type[Route]]:
        return [Exact] if self.options.is_of_fit else super().applicable

    def conflicts(self) -> Iterator[str]:
        given, p = self.as_dict().keys() & {"data", "response", "successes", "n"}, self.options.p
        typed = {"successes"} if self.options.is_of_fit else {"successes", "n"}
        if given not in ({"data", "response"}, typed):
            yield "give either a file and its response, or successes and n, or counts and p."
        if self.successes is not None and len(self.successes) != (
            1 if isinstance(p, float) else len(p)
        ):
            yield "successes and p need as many numbers as each other."
        if self.n and sum(self.successes or []) > self.n:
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

    def analysis(self, roles: Roles, data: Dataset) -> Successes | Categories:
        options, tally = self.options, Tally.of(data.frame, roles)
        if not isinstance(options.p, float):
            return Categories(options.p, tally, Errors(options.errors), data)
        return Successes(options.shift_prior, options.p, tally, options.success, data)

    def _command_for_clusters(self, tally: Tally, subject: str) -> str:
        (outcome,) = tally.factors
        if self.options.is_of_fit:
            return f"one case for each {subject}, or a t-test of each one's share of a category."
        flags = ["--response", outcome.name, "--subject", subject, "--mu", f"{self.options.p:g}"]
        words = f"{command('ttest', self.source, flags)} (a test of each subject's share"
        if is_yes_or_no(outcome.levels) and outcome.levels[-1] == "0":
            return f"{words})."
        return f"{words}, once a success is written as 1 and all else as 0)."


KIND = Kind(ProportionSettings, "the exact Bayes factor for a proportion", _EXAMPLES)
