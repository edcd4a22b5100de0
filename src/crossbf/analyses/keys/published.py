"""A published statistic as an analysis of a config. It has only the exact route."""

from collections.abc import Iterator
from functools import cache, cached_property

import pandas as pd
from pydantic import create_model

from crossbf.analyses.keys.analysis import Published
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Exact, Route
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.model.specification import Comparison, Model
from crossbf.report.report import Plot
from crossbf.results.result import Result
from crossbf.settings import KeysOf


class OfStatistic(ExactAnalysis):
    """The analysis of a published statistic, whose result is all that there is to it."""

    def __init__(self, statistic: Published, data: Dataset) -> None:
        self.statistic, self.data = statistic, data

    @cached_property
    def result(self) -> Result:
        return self.statistic.result()

    @property
    def headline(self) -> Comparison:
        return Comparison(self.result.model, Model(self.result.model), Model(self.result.against))

    def plots(self) -> list[Plot]:
        return []


class PublishedSettings(TableSettings):
    """A published statistic, in place of data."""

    options: KeysOf[Published]

    @property
    def roles(self) -> Roles:
        return Roles([])

    @property
    def applicable(self) -> list[type[Route]]:
        return [Exact]

    def typed(self) -> pd.DataFrame:
        """Return the published numbers, with a row for each group."""
        keys = self.options.required_keys()
        return pd.DataFrame({name: pd.Series(self.options.as_dict()[name]) for name in keys})

    def screen(self, table: UncheckedTable) -> list[str]:
        return []

    def analysis(self, roles: Roles, data: Dataset) -> OfStatistic:
        return OfStatistic(self.options, data)

    def conflicts(self) -> Iterator[str]:
        if self.source.data:
            yield "give either data or a published result."
        yield from self.typed_conflicts()
        yield from super().conflicts()


@cache
def settings_of_form(form: type[Published]) -> type[PublishedSettings]:
    """Make the settings of an analysis that has this form of statistic."""
    options = KeysOf[form], ...  # type: ignore[misc, valid-type]
    return create_model(
        form.__name__, __base__=PublishedSettings, __doc__=form.__doc__, options=options
    )
