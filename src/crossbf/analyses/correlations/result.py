"""The result of many correlations."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.correlations.guard import PairsGuard
from crossbf.analyses.keys.correlation_prior import prior_in_words
from crossbf.checks.guard import JACKKNIFE
from crossbf.engines.correlation import ObservedCorrelations
from crossbf.engines.effect_size import INTERVAL
from crossbf.engines.kendall import Kendall
from crossbf.model.priors import CLAIMS
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import Floats, Ints, saturating_exp
from crossbf.records import Tested, format_bf, inconclusive, is_conclusive
from crossbf.report import figures, tables, wording
from crossbf.report.report import Plot
from crossbf.report.sizes import Size, UpToOne
from crossbf.report.tables import TextTable
from crossbf.results.result import Result

_MAX_IN_SENTENCES, _MAX_ROWS_SHOWN = 6, 45
_EACH_ALONE = (
    "Each pair was tested on its own, with no correction for the number of pairs, so among many "
    "some will show evidence by chance."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class CorrelationsResult(Result):
    """The evidence for each pair's correlation. `tests` has a row a pair, with its estimate.

    With over two columns, `log_bf10`, `bf10` and `error` are arrays, in the order of those rows.
    `r` and `n` describe all rows, and the Bayes factors are those of `sample`. `of_pairs` has the
    robust tests, where there are any.
    """

    sample: ObservedCorrelations
    rho_prior: Prior
    names: list[str]
    controls: list[str]
    r: Floats
    n: Ints
    of_pairs: PairsGuard | None = None
    main_table = "tests"

    @classmethod
    def of(cls, sample: ObservedCorrelations, prior: Prior, **fields: Any) -> Self:
        """Test the coefficients, and complete the given fields with that."""
        value, error = sample.log_bf10(prior.scale, prior.side)
        result = cls(
            log_bf10=value if value.size > 1 else value.item(),
            error=error if value.size > 1 else error.item(),
            model=f"the correlation is {CLAIMS[prior.side]}",
            against="the correlation is 0",
            prior=prior_in_words(prior.scale),
            sample=sample,
            rho_prior=prior,
            **fields,
        )
        guard = result.of_pairs
        why = guard.remarks([test.effect for test in result.tested]) if guard else []
        return replace(result, remarks=(*why, *result.remarks, *result._advice()))

    def aside(self, place: int) -> str:
        return self.of_pairs.of(place).asides[0] if self.of_pairs else ""

    def excluding_null(self) -> list[str]:
        tests = self.tests[self._log_bf_other_side <= 0]
        return tables.effects_excluding(0, tests)

    def _advice(self) -> list[str]:
        if self.n.size == 1:
            return wording.how_to_read(self.log_bf10, self._log_bf_other_side.item())
        remarks = [_EACH_ALONE, *inconclusive(*self.log_bf10)]
        if count := int((self._log_bf_other_side > 0).sum()):
            remarks.append(
                f"In {count:,} of the pairs the data point the other way, so evidence against the "
                "tested sign is not evidence that they are unrelated."
            )
        return remarks

    @cached_property
    def _log_bf_other_side(self) -> Floats:
        """Each pair's evidence for the untested sign, where M0 beats the tested one."""
        if not self.rho_prior.side:
            return np.full(self.n.size, -math.inf)
        other, _ = self.sample.log_bf10(self.rho_prior.scale, -self.rho_prior.side)
        return np.where(np.less(self.log_bf10, 0), other, -math.inf)

    @property
    def _is_kendall(self) -> bool:
        return isinstance(self.sample, Kendall)

    @property
    def _symbols(self) -> tuple[str, str]:
        """The observed coefficient's symbol, and the population's."""
        return ("τb", "τ") if self._is_kendall else ("r", "\u03c1")

    @property
    def _noun(self) -> str:
        noun = "rank correlation" if self._is_kendall or self._is_of_ranks else "correlation"
        return f"partial {noun}" if self.controls else noun

    @cached_property
    def effects_in_words(self) -> list[str]:
        """Each pair's correlation, as a sentence names it."""
        return [f"the {self._noun} of {x} with {y}" for x, y in combinations(self.names, 2)]

    @cached_property
    def tested(self) -> list[Tested]:
        pairs = (f"{x} with {y}" for x, y in combinations(self.names, 2))
        numbers = np.ravel(self.log_bf10), np.ravel(self.error)
        return list(map(Tested, pairs, self.effects_in_words, *numbers))

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row a pair: its test, its columns `x` and `y`, estimate, `n`, `r` and `errors`."""
        table = pd.DataFrame(self.tested).drop(columns="claim")
        table.insert(2, "bf10", saturating_exp(table["log_bf10"].to_numpy()))
        table[["x", "y"]] = list(combinations(self.names, 2))
        guard = self.of_pairs
        estimated = guard.estimated if guard else self.sample
        table[INTERVAL] = estimated.estimates(self.rho_prior.scale)
        table = table.assign(n=self.n, r=self.r, errors="classical")
        if guard is None:
            return table
        table.loc[guard.is_robust, "errors"] = "robust"
        return table.assign(log_bf10_classical=guard.classical, log_bf10_robust=guard.robust)

    def to_frame(self) -> pd.DataFrame:
        """Return `tests`."""
        return self.tests.copy()

    def _evidence(self, pair: int) -> str:
        claims, test = (CLAIMS[self.rho_prior.side], "0"), self.tested[pair]
        return wording.evidence_that(
            test.log_bf10, test.claim, claims, self._log_bf_other_side[pair]
        )

    @property
    def _count_of_findings(self) -> str:
        is_clear = np.array(list(map(is_conclusive, self.log_bf10)))
        n_for, absent = ((is_clear & (sign * self.log_bf10 > 0)).sum() for sign in (1, -1))
        return (
            f"Of {self.n.size:,} pairs, {n_for:,} had at least moderate evidence for a "
            f"{CLAIMS[self.rho_prior.side]} {self._noun}, {absent:,} had that against one, and "
            f"{(~is_clear).sum():,} were inconclusive"
        )

    @property
    def findings(self) -> list[str]:
        if self.n.size > _MAX_IN_SENTENCES:
            return [self._count_of_findings]
        return super().findings

    @property
    def clauses(self) -> list[str]:
        return list(map(self._evidence, range(self.n.size)))

    @property
    def sizes(self) -> list[Size]:
        estimates = self.tests[INTERVAL].to_numpy()
        return [UpToOne(self._symbols[1], *values) for values in estimates]

    @property
    def basis(self) -> str | None:
        if self.n.size == 1:
            return None
        return f"Each BF10 compares a {CLAIMS[self.rho_prior.side]} {self._noun} with one of 0."

    @property
    def facts(self) -> dict[str, str]:
        held = {"Given": apa.joined(self.controls)} if self.controls else {}
        return super().facts | held

    def show_tests(self) -> list[TextTable]:
        shown, title = self.tests, f"{wording.sentence(self._noun)}s"
        if len(shown) > _MAX_ROWS_SHOWN:
            shown = shown.nlargest(_MAX_ROWS_SHOWN, "log_bf10")
            title += f": the {len(shown)} of {self.n.size:,} with most evidence"
        columns = {
            "Pair": shown["effect"] + shown["errors"].map({"robust": " (robust)", "classical": ""}),
            "n": shown["n"].map("{:,}".format),
            self._symbols[0]: shown["r"].map("{:z.3f}".format),
            "BF10": shown["log_bf10"].map(format_bf),
            "BF01": (-shown["log_bf10"]).map(format_bf),
            **tables.interval_columns(shown),
        }
        return [tables.text_table(title, columns)]

    def values(self) -> dict[str, Any]:
        numbers = ("log_bf10", "bf10", "bf01", "error")
        return super().values() | {name: np.array(getattr(self, name)).tolist() for name in numbers}

    def plots(self) -> list[Plot]:
        shown = self.names, self.r, np.ravel(self.log_bf10), self._symbols[0]
        title = "Each pair's observed coefficient, and the evidence that it is not 0"
        return [Plot("posterior", title, "", lambda: figures.correlation_matrix(*shown))]

    def _method(self, cited: list[str]) -> list[str]:
        sizes = " to ".join(f"{n:,}" for n in np.unique([self.n.min(), self.n.max()]))
        test = f"{'one-sided ' * abs(self.rho_prior.side)}Bayesian test"
        tests = f"a {test}" if self.n.size == 1 else f"{test}s"
        name = "Spearman" if self._is_of_ranks else "Pearson"
        what = "Kendall's τb" if self._is_kendall else f"{name}'s {self._noun}"
        given = f", controlling for {apa.joined(self.controls)}" if self.controls else ""
        method = [
            f"We ran {tests} of {what} (N = {sizes}){given}, with a {self.prior} "
            f"({'; '.join(cited)})."
        ]
        if self._is_kendall:
            method.append("That prior was on \u03c1 = sin(πτ/2).")
            method.append("The variance of τb was corrected for any ties.")
        if self.n.min() < self.n.max():
            method.append("Each pair used the cases that had both values.")
        return [*method, *self._on_the_rows]

    def passage(self) -> apa.Passage:
        cited = ["van Doorn et al., 2018"] if self._is_kendall else ["Ly et al., 2016"]
        if self.controls:
            cited.insert(0, "Kucharský et al., 2023")
        method = self._method(cited)
        observed, true = self._symbols
        shown, results = self.tests, []
        if len(shown) > _MAX_IN_SENTENCES:
            shown = shown.nlargest(_MAX_IN_SENTENCES // 2, "log_bf10")
            results = [f"{self._count_of_findings}. These pairs had the highest Bayes factors."]
        for pair, row in zip(shown.index, shown.to_dict("records"), strict=True):
            estimate = apa.estimate(true, (row["median"], row["lower"], row["upper"]), bounded=True)
            results.append(
                f"There was {self._evidence(pair)}, {apa.factor(row['log_bf10'])}, {observed} = "
                f"{apa.number(self.sample.r[pair], bounded=True)}, {estimate}{self.aside(pair)}."
            )
        passage = apa.Passage(method, [" ".join(results)], self.notes, np.max(self.error), cited)
        if self.of_pairs is None:
            return passage
        return replace(
            passage,
            on_assumptions=[self.of_pairs.sentence],
            general=JACKKNIFE.general,
            cited=[*cited, *JACKKNIFE.cited],
        )
