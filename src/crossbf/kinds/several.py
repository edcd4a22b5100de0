"""The same analysis of each of several responses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.backends.stan.model import StanModel
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.kinds.base import ExactAnalysis, Output, Result
from crossbf.numerics.arrays import saturating_exp
from crossbf.present import figures, tables
from crossbf.records import evidence_strength
from crossbf.routes import ROUTES, Compared, Estimate

NO_SWEEP = "Stan audits one response at a time. To audit one, give it an analysis of its own."


def each_response(
    roles: Roles, data: Dataset, open_one: Callable[[Roles, Dataset], ExactAnalysis]
) -> Any:
    if len(roles.measures) == 1:
        return open_one(roles, data)
    analyses = {}
    for name in roles.measures:
        try:
            frame = data.frame[[*roles.labels, *roles.covariates, name]]
            analyses[name] = open_one(replace(roles, measures=[name]), replace(data, frame=frame))
        except InputError as error:
            raise InputError(f"For the response {name!r}: {error}") from None
    return Several(analyses, data)


@dataclass(frozen=True, repr=False, kw_only=True)
class SeveralResults(Result):
    """`results` has each response's own. `log_bf10` and `error` are arrays, in the same order."""

    results: dict[str, Result]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each response and effect."""
        rows = [
            (name, effect, log_bf, saturating_exp(log_bf), error, result.n_used)
            for name, result in self.results.items()
            for effect, log_bf, error in result.tested
        ]
        return pd.DataFrame(
            rows, columns=["response", "effect", "log_bf10", "bf10", "error", "n_used"]
        )

    @property
    def findings(self) -> list[str]:
        findings = []
        for effect, own in self.table.groupby("effect", sort=False):
            clear = own[own["log_bf10"].map(evidence_strength) != "anecdotal"]
            counts = [(clear["log_bf10"] > 0).sum(), (clear["log_bf10"] < 0).sum()]
            findings.append(
                f"Of {len(own)} responses, {counts[0]} give at least moderate evidence for "
                f"{effect}, {counts[1]} against it, and {len(own) - len(clear)} are inconclusive"
            )
        return findings

    @property
    def basis(self) -> str:
        own = next(iter(self.results.values())).basis or ""
        alone = "Each response is tested alone, so some may stand out by chance: report all."
        return f"{alone} {own}".strip()

    @property
    def facts(self) -> dict[str, str]:
        return {"Prior": self.prior}

    @property
    def text_tables(self) -> list[tables.TextTable]:
        own = [
            table | {"title": f"{name}: {table['title']}"}
            for name, result in self.results.items()
            for table in result.requested_tables
        ]
        return [tables.response_table(self.table), *own]

    def as_json(self) -> dict[str, Any]:
        each = [{"response": name} | result.as_json() for name, result in self.results.items()]
        return {"responses": each, "remarks": self.remarks}

    def _lines(self) -> list[str]:
        return [*self.findings, self.basis, self.prior]

    def to_frame(self) -> pd.DataFrame:
        """A row for each response and effect."""
        return self.table

    def plot(self, name: str = "overview") -> Any:
        return super().plot(name)

    def passage(self) -> apa.Passage:
        each = {name: result.passage() for name, result in self.results.items()}
        shared = [
            s for s in next(iter(each.values())).method if all(s in p.method for p in each.values())
        ]
        method = [
            f"Each of {len(each)} responses was analysed separately, without correction.",
            *shared,
        ]
        results = [
            " ".join([*(s for s in own.method if s not in shared), *own.results])
            for own in each.values()
        ]
        cited = [work for own in each.values() for work in own.cited]
        return apa.Passage(method, results, max(own.error for own in each.values()), cited)


class Several(ExactAnalysis):
    def __init__(self, analyses: dict[str, ExactAnalysis], data: Dataset) -> None:
        self.analyses, self.data, self.first = analyses, data, next(iter(analyses.values()))

    @cached_property
    def result(self) -> SeveralResults:
        results = {name: analysis.result for name, analysis in self.analyses.items()}
        about: dict[str, list[str]] = {}
        for name, result in results.items():
            for remark in result.remarks:
                about.setdefault(remark, []).append(name)
        first = self.first.result
        return SeveralResults(
            log_bf10=np.array([result.log_bf10 for result in results.values()]),
            error=np.array([result.error for result in results.values()]),
            model=first.model,
            against=first.against,
            prior="; ".join(dict.fromkeys(result.prior for result in results.values())),
            n_used=self.groups.n_used,
            remarks=tuple(
                remark if len(names) == len(results) else f"{', '.join(names)}: {remark}"
                for remark, names in about.items()
            ),
            results=results,
            analysis=self,
        )

    @property
    def compared(self) -> Compared:
        return f"{next(iter(self.analyses))}: {self.first.compared[0]}", self.first.compared[1]

    @cached_property
    def groups(self) -> Groups:
        each = {name: analysis.groups for name, analysis in self.analyses.items()}
        starts = np.cumsum([0, *(len(groups.names) for groups in each.values())])
        named = [groups.codes < len(groups.names) for groups in each.values()]
        used = int(self.data.frame[list(each)].notna().any(axis=1).sum())
        return Groups(
            np.concatenate([g.values[keep] for g, keep in zip(each.values(), named, strict=True)]),
            np.concatenate(
                [g.codes[k] + s for g, k, s in zip(each.values(), named, starts, strict=False)]
            ),
            [f"{name}: {group}" for name, groups in each.items() for group in groups.names],
            used,
            len(self.data.frame) - used,
            self.first.groups.design,
        )

    def _prefixed(self, rows: Callable[[ExactAnalysis], list[Estimate]]) -> list[Estimate]:
        each = self.analyses.items()
        return [
            replace(row, model=f"{name}: {row.model}") for name, one in each for row in rows(one)
        ]

    def exact(self) -> list[Estimate]:
        return self._prefixed(lambda one: one.exact())

    def bayesfactor(self, required: bool) -> list[Estimate]:
        return self._prefixed(lambda one: one.bayesfactor(required))

    def outputs(self) -> list[Output]:
        caption = "Points beyond the grey band are at least moderate evidence, for or against."
        return [
            Output("responses.csv", "Each response's Bayes factors.", lambda: self.result.table),
            Output(
                "overview", caption, lambda: figures.overview(self.result.table), "The responses"
            ),
        ]

    def stan_model(self, has_effect: bool) -> StanModel:
        raise InputError(NO_SWEEP)

    def out_of_reach(self) -> dict[str, str]:
        return {name: NO_SWEEP for name, route in ROUTES.items() if route.sampled}
