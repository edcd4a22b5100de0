"""Sequential monitoring: the Bayes factors that the analysis would have given at earlier looks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.data.dataset import Dataset
from crossbf.data.source import MAX_LOOKS, Roles
from crossbf.errors import InputError
from crossbf.records import format_bf
from crossbf.report import tables, wording
from crossbf.report.progress import progress_bar
from crossbf.report.report import Table

_AS_THEY_STAND = "The rows were taken in their own order. To sort a file's rows, set order_by."
# A paragraph lists up to so many earlier looks and effects. The table has them all.
_MOST_LOOKS_LISTED, _MOST_EFFECTS_LISTED = 5, 7


class Looks:
    """Each effect's test at the `planned` sample sizes, of which a single one is a step.

    Each look is a whole analysis of the data so far, and so is guarded anew. `tests_of` gives its
    tests, with each one's `claim` and `errors`. At the last look, it is handed `data` itself.
    """

    def __init__(
        self,
        planned: Sequence[int],
        order_by: str | None,
        roles: Roles,
        data: Dataset,
        tests_of: Callable[[Dataset], pd.DataFrame],
    ) -> None:
        self.order_by, self.data, self.tests_of = order_by, data, tests_of
        self.counted = "rows" if roles.subject is None else "subjects"
        has_values = data.frame[[*roles.covariates, *roles.labels]].notna().all(axis=1)
        if roles.measures:
            has_values &= data.frame[roles.measures].notna().any(axis=1)
        self.rows = rows = data.frame[has_values]
        ids = rows[roles.subject] if roles.subject else np.arange(len(rows))
        self.arrivals = pd.factorize(ids)[0]
        self.total = int(self.arrivals.max()) + 1
        self.earlier = _earlier_sizes(planned, self.total)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each look and effect. A look that allowed no test has a `note` on why."""
        return self._tests.drop(columns="claim")

    @cached_property
    def _tests(self) -> pd.DataFrame:
        parts = []
        with progress_bar("Looks", len(self.earlier)) as tick:
            for size in self.earlier:
                so_far = replace(self.data, frame=self.rows[self.arrivals < size])
                try:
                    parts.append(self.tests_of(so_far).assign(n=size, note=""))
                except InputError as error:  # too few rows so far
                    parts.append(pd.DataFrame({"n": [size], "note": str(error)}))
                tick()
        last = self.tests_of(self.data).assign(n=self.total, note="")
        return pd.concat([*parts, last], ignore_index=True)[["n", *last.columns.drop("n")]]

    @property
    def table(self) -> Table:
        """The report's table."""
        caption = "The Bayes factors at each look."
        return Table("looks", caption, lambda: self.frame, self._as_text, requested=True)

    def _as_text(self) -> list[tables.TextTable]:
        table, advice = self.frame, "" if self.order_by else _AS_THEY_STAND
        effects = table.filter(["response", "effect"]).dropna().agg(": ".join, axis=1)
        marks = table["errors"].map({"robust": " (robust)", "classical": ""})
        evidence = table["log_bf10"].dropna().map(wording.for_or_against) + marks
        columns = {
            self.counted.capitalize(): table["n"].map("{:,}".format),
            "Effect": effects.reindex(table.index, fill_value=""),
            "Evidence": evidence.fillna("too few data for a test"),
            "BF10": table["log_bf10"].map(format_bf),
            "BF01": (-table["log_bf10"]).map(format_bf),
        }
        title = f"The evidence at each look{self._order}"
        return [tables.text_table(title, columns, 3, advice=advice)]

    def completed(self, passage: apa.Passage) -> apa.Passage:
        """Add to a passage when the earlier looks were, and what they showed."""
        if not self.earlier:
            return passage
        earlier = self._tests[self._tests["n"] < self.total]
        tested = earlier.dropna(subset="log_bf10")
        sentences = [self._when()]
        if untested := earlier.loc[earlier["note"] != "", "n"].tolist():
            sentences.append(f"No test was possible at {_listed(untested)}.")
        claims = self._tests.filter(["claim", "response"]).dropna().agg(" in ".join, axis=1)
        by_effect = tested.groupby(claims, sort=False)
        if len(by_effect) > _MOST_EFFECTS_LISTED:
            sentences.append("The table of looks gives each Bayes factor.")
        elif claims.nunique() == 1:
            sentences += (f"{_course(tests)}." for _, tests in by_effect)
        else:
            sentences += (f"For {effect}, {_course(tests)}." for effect, tests in by_effect)
        if (robust := tested.loc[tested["errors"] == "robust", "n"].unique()).size:
            sentences.append(f"We give the robust results at {_listed(robust.tolist())}.")
        error = np.max([passage.error, *tested["error"]])
        return replace(passage, results=[*passage.results, " ".join(sentences)], error=error)

    def _when(self) -> str:
        count, first, last = len(self.earlier), self.earlier[0], self.earlier[-1]
        looks = "one interim look" if count == 1 else f"{count} interim looks"
        sizes = _listed(self.earlier) if count <= _MOST_LOOKS_LISTED else f"{first:,} to {last:,}"
        return (
            f"The final analysis followed {looks}, after {sizes} of the {self.total:,} "
            f"{self.counted}{self._order}."
        )

    @property
    def _order(self) -> str:
        return f", in the order of {self.order_by}" if self.order_by else ""


def _earlier_sizes(planned: Sequence[int], total: int) -> list[int]:
    """List the sample sizes that came before the whole sample."""
    sizes = range(planned[0], total, planned[0]) if len(planned) == 1 else sorted(set(planned))
    if len(sizes) > MAX_LOOKS:
        raise InputError(
            f"A look after every {planned[0]:,} of {total:,} gives over {MAX_LOOKS} looks. "
            "Give looks a larger step."
        )
    return [size for size in sizes if size < total]


def _listed(sizes: Sequence[int]) -> str:
    if len(sizes) > _MOST_LOOKS_LISTED:
        return f"{len(sizes)} of the looks"
    return apa.joined(f"{size:,}" for size in sizes)


def _course(tests: pd.DataFrame) -> str:
    """State one effect's Bayes factor at each look or, of many, its lowest and its highest."""
    at = [f"{apa.ratio(row.log_bf10)} at {row.n:,}" for row in tests.itertuples()]
    if len(at) <= _MOST_LOOKS_LISTED:
        return f"BF₁₀ was {apa.joined(at)}"
    lowest, highest = tests["log_bf10"].argmin(), tests["log_bf10"].argmax()
    return f"BF₁₀ ranged from {at[lowest]} to {at[highest]}"
