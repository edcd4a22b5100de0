"""The keys of a model by formula, in a command or a config."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from crossbf.analyses.glm.options import GlmKeys
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.table import TableSettings
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import DATA_HELP, Files, Roles
from crossbf.model.factors import with_levels
from crossbf.model.formula_parser import parse_formula
from crossbf.settings import key

_EXAMPLES = """\
examples:
  crossbf glm trials.csv 'correct ~ load + (load | subject) + (1 | word)'
  crossbf glm trials.csv 'rt ~ load * age + (load | subject)' --where 'rt > 150' --transform log
  crossbf glm herds.csv 'ill ~ factor(period) + (1 | herd)' --out-of size
  crossbf glm wine.csv 'rating ~ temp + contact + (1 | judge)' --family ordinal
"""


class GlmSettings(GlmKeys, TableSettings):
    """A formula for the columns of a file."""

    test: Literal["glm"] = "glm"
    data: Files = key(..., DATA_HELP)

    @property
    def roles(self) -> Roles:
        """Those that hold before the file is seen: all that could be numbers are taken to be."""
        return self.roles_with(parse_formula(self.formula).columns)

    def conflicts(self) -> Iterator[str]:
        if self.transform and (self.out_of or self.family not in (None, "gaussian")):
            yield "transform is for the gaussian family. The others have a link of their own."

    def load(self) -> Dataset:
        from crossbf.data.reading.layouts import read_file

        roles = self.roles_with(self._columns_of_numbers())
        reading = read_file(self, roles)
        frame = with_levels(reading.dataset.frame, self.levels, roles.factors)
        data = replace(reading.dataset, frame=frame)
        return self.screened(UncheckedTable(roles, data, reading.nominal, lambda: reading.others))

    def _columns_of_numbers(self) -> list[str]:
        """A response whose numbers have labels stays a number, unless it has only two."""
        from crossbf.data.reading.stack import naming
        from crossbf.data.reading.survey import Survey

        formula = parse_formula(self.formula)
        with naming(self.source):
            survey = Survey(self, formula.columns, None)
            surveyed = {name: survey.columns[survey.stack.find(name)] for name in formula.columns}
        response = surveyed[formula.response]
        is_scale = response.is_labelled and len(response.values) > 2
        numbers = [name for name, column in surveyed.items() if column.is_numeric]
        return [*numbers, formula.response] if is_scale else numbers


KIND = Kind(GlmSettings, "Bayes factors for a mixed or generalised model, by formula", _EXAMPLES)
