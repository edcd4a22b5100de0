"""The result of a test of a table of counts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.contingency.typed import UNNAMED
from crossbf.data.tally import Tally
from crossbf.engines import contingency
from crossbf.engines.contingency import Fixed
from crossbf.engines.effect_size import INTERVAL, EffectSize
from crossbf.engines.shares import risk_difference
from crossbf.model.factors import Factor
from crossbf.model.priors import Region
from crossbf.numerics.arrays import Floats
from crossbf.records import Tested, is_against
from crossbf.report import figures, tables, wording
from crossbf.report.plots import posterior_plot
from crossbf.report.report import Plot, Table
from crossbf.report.sizes import Size, UpToOne, observed
from crossbf.report.tables import TextTable
from crossbf.report.wording import observed_share
from crossbf.results.result import Result

_CITED = ("Gunel & Dickey, 1974", "Jamil et al., 2017")
_SCHEMES = {
    "rows": "the rows' totals fixed",
    "columns": "the columns' totals fixed",
    "total": "only the total fixed",
    "none": "no total fixed",
    "both": "both margins fixed",
}
_MAX_ROWS_SHOWN, _MAX_COLUMNS_SHOWN, _MAX_CELLS_IN_WORDS = 30, 8, 12


def prior_in_words(fixed: Fixed, concentration: float) -> str:
    """Name the prior and the sampling scheme."""
    return f"Dirichlet prior on the cells, concentration {concentration:g}, and {_SCHEMES[fixed]}"


def _named(factor: Factor, level: str) -> str:
    """Name a category in a sentence. Its label alone may be just a number."""
    if factor.name in UNNAMED:
        return f"{factor.name} {level}" if level.isdigit() else level
    return f"{factor.name} = {level}"


@dataclass(frozen=True, repr=False, kw_only=True)
class ContingencyResult(Result):
    """The evidence for an association, with the `table` of counts and each group's `shares`.

    A 2 x 2 table also has an `odds_ratio`. With a `side`, M1 says that it is above or below 1.
    With `margins`, M0 says that its `risk_difference` lies within them.
    """

    tally: Tally
    fixed: Fixed
    concentration: float
    side: int
    log_bf_other_side: float
    margins: Region | None = None

    @classmethod
    def of(cls, tally: Tally, side: int, **fields: Any) -> Self:
        """Complete the given fields with the counts, the models' names and the remarks."""
        counts: dict[str, Any] = {"n_used": int(tally.weights.sum()), "n_dropped": tally.n_dropped}
        result = cls(tally=tally, side=side, model="", against="", **counts, **fields)
        effect, claims = result._claims
        remarks = [*result._empty_categories(), *result.remarks]
        remarks += wording.how_to_read(result.log_bf10, result.log_bf_other_side)
        if (margins := result.margins) and is_against(result.log_bf10):
            _, lower, upper = cast(EffectSize, result.risk_difference)
            remarks += [wording.NOT_RULED_OUT] * (lower < margins.lower or upper > margins.upper)
        verb = "is" if side or margins else "are"
        model, against = (f"{effect} {verb} {claim}" for claim in claims)
        return replace(result, model=model, against=against, remarks=tuple(remarks))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The counts."""
        rows, columns = (pd.Index(factor.levels, name=factor.name) for factor in self.tally.factors)
        return pd.DataFrame(self.tally.table().astype(int), rows, columns)

    @property
    def _by_group(self) -> tuple[Factor, Factor, Floats]:
        """The groups, the outcomes, and their counts with a row a group."""
        (rows, columns), counts = self.tally.factors, self.table.to_numpy(float)
        return (columns, rows, counts.T) if self.fixed == "columns" else (rows, columns, counts)

    @property
    def _factors(self) -> str:
        names = [factor.name for factor in self.tally.factors]
        return "the rows and the columns" if names == UNNAMED else " and ".join(names)

    @property
    def _contrast(self) -> list[str]:
        """The first outcome of a 2 x 2 table, and its two groups."""
        groups, outcomes, _ = self._by_group
        return [_named(outcomes, outcomes.levels[0]), *(_named(groups, g) for g in groups.levels)]

    @property
    def _claims(self) -> tuple[str, tuple[str, str]]:
        """What is spoken of, and what M1 and M0 say of it."""
        if margins := self.margins:
            return self._risks_in_words, wording.claims_of_margins(margins.lower, margins.upper)
        if not self.side:
            return self._factors, ("associated", "independent")
        outcome, first, second = self._contrast
        relation = "higher" if self.side > 0 else "lower"
        claims = f"{relation} for {first} than for {second}", "the same for both"
        return f"the chance of {outcome}", claims

    def _empty_categories(self) -> list[str]:
        empty = [
            _named(factor, level)
            for factor, axis in zip(self.tally.factors, ("columns", "index"), strict=True)
            for level in np.array(factor.levels)[self.table.sum(axis=axis) == 0]
        ]
        if not empty:
            return []
        fact = f"No case had {' or '.join(empty)}, which was still taken to be possible."
        return [apa.Remark(fact, "If it was not, leave it out, as it changes the Bayes factor.")]

    @cached_property
    def odds_ratio(self) -> EffectSize | None:
        """The first row's odds of the first column over the second row's, if the table is 2 x 2."""
        if self.table.shape != (2, 2):
            return None
        posterior = contingency.log_odds_ratio_posterior(self.tally.table(), self.concentration)
        return EffectSize(*map(math.exp, posterior.summary))

    @cached_property
    def risk_difference(self) -> EffectSize | None:
        """The first group's chance of the first outcome minus the second's, in a 2 x 2 table."""
        _, _, counts = self._by_group
        return risk_difference(counts + self.concentration) if counts.shape == (2, 2) else None

    @property
    def _risks_in_words(self) -> str:
        return "the chance of {} for {} minus that for {}".format(*self._contrast)

    def excluding_null(self) -> list[str]:
        if self.odds_ratio is None or self.margins or self.log_bf_other_side > 0:
            return []
        return [] if self.odds_ratio.lower < 1 < self.odds_ratio.upper else [self.tested[0].effect]

    @property
    def cramers_v(self) -> float:
        """The observed strength of the association, from 0 to 1."""
        return contingency.cramers_v(self.tally.table())

    @cached_property
    def _share_estimates(self) -> Floats:
        _, _, counts = self._by_group
        return contingency.shares_of_rows(counts, self.concentration)

    @property
    def shares(self) -> pd.DataFrame:
        """A row a cell: its `count`, and the estimate of its `outcome`'s share of its `group`."""
        groups, outcomes, counts = self._by_group
        cells = pd.MultiIndex.from_product([groups.levels, outcomes.levels])
        table = cells.to_frame(index=False, name=["group", "outcome"])
        table["count"] = counts.ravel().astype(int)
        table[INTERVAL] = self._share_estimates.reshape(-1, 3)
        return table

    @property
    def _association(self) -> str:
        return f"an association between {self._factors}"

    @property
    def evidence(self) -> str:
        """The finding, as a clause."""
        if self.side or self.margins:
            return wording.evidence_that(self.log_bf10, *self._claims, self.log_bf_other_side)
        return wording.evidence_about(self.log_bf10, self._association)

    @property
    def clauses(self) -> list[str]:
        return [self.evidence]

    @property
    def sizes(self) -> list[Size]:
        if self.margins and self.risk_difference:
            return [UpToOne("risk difference", *self.risk_difference)]
        if self.odds_ratio:
            groups, outcomes, _ = self._by_group
            first, second = wording.named_levels(groups.name, groups.levels)
            name = f"odds ratio of {_named(outcomes, outcomes.levels[0])} ({first} vs {second})"
            return [Size(name, *self.odds_ratio)]
        return [observed("Cramér's V", self.cramers_v)]

    @property
    def tested(self) -> list[Tested]:
        effect = ":".join(factor.name for factor in self.tally.factors)
        claim = "a risk difference beyond the margins" if self.margins else self._association
        return [Tested(effect, claim, self.log_bf10, self.error)]

    @property
    def _odds_in_words(self) -> str:
        return "the odds of {} for {} over those for {}".format(*self._contrast)

    @property
    def facts(self) -> dict[str, str]:
        if self.odds_ratio:
            return super().facts | {
                "OR": f"{self.odds_ratio}: {self._odds_in_words}",
                "RD": f"{self.risk_difference}: {self._risks_in_words}",
            }
        return super().facts | {"Size": f"Cramér's V = {self.cramers_v:.3g}, as observed"}

    @property
    def read(self) -> dict[str, str]:
        of_file = super().read
        return of_file | {"Rows": self.tally.account} if of_file else {}

    @property
    def descriptives(self) -> TextTable:
        groups, outcomes, counts = self._by_group
        totals = counts.sum(axis=1)[:_MAX_ROWS_SHOWN]
        # A space keeps a heading apart from a category of the same name, and is not shown.
        columns = {f" {groups.name}": list(groups.levels[:_MAX_ROWS_SHOWN])}
        for level, column in zip(outcomes.levels[:_MAX_COLUMNS_SHOWN], counts.T, strict=False):
            pairs = zip(column, totals, strict=False)
            columns[level] = [
                f"{count:,.0f} ({observed_share(count / max(n, 1))})" for count, n in pairs
            ]
        columns["Total "] = [f"{n:,.0f}" for n in totals]
        title = f"Counts by {outcomes.name}, with their shares of each {groups.name}"
        if len(groups) > _MAX_ROWS_SHOWN or len(outcomes) > _MAX_COLUMNS_SHOWN:
            title += ": the first categories"
        return tables.text_table(title, columns)

    @property
    def tables(self) -> list[Table]:
        caption = "Each cell's count, and its share of its group under M1."
        return [Table("shares", caption, lambda: self.shares)]

    def values(self) -> dict[str, Any]:
        sizes = {"odds_ratio": self.odds_ratio, "risk_difference": self.risk_difference}
        values = {name: size and size.as_json() for name, size in sizes.items()}
        return super().values() | values | {"cramers_v": self.cramers_v}

    def plots(self) -> list[Plot]:
        groups, outcomes, counts = self._by_group
        labels = [
            [_named(factor, level) for level in factor.levels] for factor in (groups, outcomes)
        ]
        shares = posterior_plot(
            lambda: figures.shares(counts, self._share_estimates, *labels),
            "The estimates assume that the groups differ. Whether they do is the Bayes factor's "
            "question.",
            "Each group's estimated shares",
        )
        return [shares, *super().plots()]

    def passage(self) -> apa.Passage:
        sides = "one-sided " if self.side else ""
        shape = " \u00d7 ".join(map(str, self.table.shape))
        method = [
            f"We ran a {sides}Bayesian test of a {shape} "
            f"contingency table (N = {self.n_used:,}), with a {self.prior} ({'; '.join(_CITED)}).",
            *self._on_the_rows,
        ]
        if self.margins:
            method.append("Each hypothesis had that prior, cut to its own side of the margins.")
        results = [
            f"There was {self.evidence}, {apa.factor(self.log_bf10)}, Cramér's V = "
            f"{apa.number(self.cramers_v, bounded=True)}."
        ]
        if self.odds_ratio and self.risk_difference:
            median, lower, upper = (apa.ratio(math.log(value)) for value in self.odds_ratio)
            clause = (
                f"{self._odds_in_words} were estimated as OR = {median}, 95% CrI [{lower}, {upper}]"
            )
            clause += f", and the risk difference as {apa.interval(self.risk_difference, True)}"
            results.append(wording.unrestricted(clause, self.side or self.margins))
        counts = [self._counts_in_words()] if self.table.size <= _MAX_CELLS_IN_WORDS else []
        passage = apa.Passage(
            method, [" ".join(results)], self.notes, self.error, _CITED, observed=counts
        )
        return self.with_guard(passage)

    def _counts_in_words(self) -> str:
        groups, outcomes, counts = self._by_group
        names = [_named(groups, level) for level in groups.levels]
        rows = [(name, row) for name, row in zip(names, counts, strict=True) if row.any()]
        if len(outcomes) == 2:
            each = (
                f"{observed_share(row[0] / row.sum())} ({row[0]:,.0f} of {row.sum():,.0f}) "
                f"for {name}"
                for name, row in rows
            )
            outcome = _named(outcomes, outcomes.levels[0])
            return f"The observed share of {outcome} was {apa.joined(each)}."
        each = (
            apa.joined(f"{count:,.0f} ({observed_share(count / row.sum())})" for count in row)
            + f" for {name}"
            for name, row in rows
        )
        counted = apa.joined(_named(outcomes, level) for level in outcomes.levels)
        return f"The counts of {counted} were, in that order, {'; and '.join(each)}."
