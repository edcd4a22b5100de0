"""The same analysis of each of several responses."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import ROUTES, Route
from crossbf.audits.bayesfactor import Renamed
from crossbf.audits.route import DirectRoute, Unavailable
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.model.specification import Comparison
from crossbf.records import Integral
from crossbf.report import figures
from crossbf.report.report import Plot
from crossbf.results.several import SeveralResults

_NO_SWEEP = "Stan audits one response at a time. To audit one, give it an analysis of its own."


def each_response(
    roles: Roles, data: Dataset, open_one: Callable[[Roles, Dataset], ExactAnalysis]
) -> ExactAnalysis:
    """Open the analysis of one response, or that of several, by calling `open_one` for each."""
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


def _of_response(comparison: Comparison, response: str) -> Comparison:
    """Put the response before the model's name, so that each response's rows stay apart."""
    model = replace(comparison.model, name=f"{response}: {comparison.model.name}")
    return replace(comparison, model=model)


class Several(ExactAnalysis):
    """Analyses of one design, by their responses."""

    def __init__(self, analyses: dict[str, ExactAnalysis], data: Dataset) -> None:
        self.analyses, self.data = analyses, data

    @property
    def headline(self) -> Comparison:
        response, first = next(iter(self.analyses.items()))
        return _of_response(first.headline, response)

    @cached_property
    def _originals(self) -> dict[Comparison, tuple[ExactAnalysis, Comparison]]:
        return {
            _of_response(comparison, response): (analysis, comparison)
            for response, analysis in self.analyses.items()
            for comparison in analysis.comparisons
        }

    @property
    def comparisons(self) -> list[Comparison]:
        return list(self._originals)

    def integrate(self, comparison: Comparison) -> Integral:
        analysis, original = self._originals[comparison]
        return analysis.integrate(original)

    def superseded(self) -> dict[Comparison, Integral | None]:
        return {
            _of_response(comparison, response): robust
            for response, analysis in self.analyses.items()
            for comparison, robust in analysis.superseded().items()
        }

    @cached_property
    def result(self) -> SeveralResults:
        results = {response: analysis.result for response, analysis in self.analyses.items()}
        return SeveralResults.of(results, self, self.groups.n_used)

    @cached_property
    def groups(self) -> Groups:
        """Each response's groups, one after the other."""
        each = {
            name: analysis.groups for name, analysis in self.analyses.items() if analysis.groups
        }
        values, codes = [], []
        names: list[str] = []
        for response, of_response in each.items():
            is_named = of_response.codes < len(of_response.names)
            values.append(of_response.values[is_named])
            codes.append(of_response.codes[is_named] + len(names))
            names += [
                f"{response}: {of_response.in_words(group)}"
                for group in range(len(of_response.names))
            ]
        used = int(self.data.frame[list(self.analyses)].notna().any(axis=1).sum())
        dropped, design = len(self.data.frame) - used, next(iter(each.values())).design
        stacked = np.concatenate(values), np.concatenate(codes)
        return Groups(*stacked, names, used, dropped, design, transform=self.data.transform)

    def plots(self) -> list[Plot]:
        caption = "Points beyond the grey band are at least moderate evidence, for or against."
        return [
            Plot(
                "overview",
                "The evidence for each response",
                caption,
                lambda: figures.overview(self.result.table),
            )
        ]

    def in_stan(self) -> list[Route]:
        sampled = (route for route in ROUTES.values() if route.sampled)
        return [Unavailable(route, self.headline, _NO_SWEEP) for route in sampled]

    def in_r(self) -> list[DirectRoute]:
        return [
            Renamed(route, partial(_of_response, response=response))
            for response, analysis in self.analyses.items()
            for route in analysis.in_r()
        ]
