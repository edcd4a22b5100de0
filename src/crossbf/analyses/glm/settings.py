"""The settings of a model by formula."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import pandas as pd

from crossbf.analyses.glm.analysis import ByFormula
from crossbf.analyses.glm.studies import FormulaStudies, check_sizes
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey
from crossbf.analyses.keys.table import TableSettings
from crossbf.checks.groupings import IdColumn
from crossbf.checks.independence import with_grouping
from crossbf.checks.robust.rules import Errors
from crossbf.checks.scales import check_scale
from crossbf.checks.slopes import refuse_categories
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import ReplicatedFile, Roles, WideColumnsKey, WideKey
from crossbf.errors import InputError
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import FAMILIES
from crossbf.model.formula import Formula, written
from crossbf.model.formula_parser import parse_formula
from crossbf.model.from_formula import design_of_formula, with_derived
from crossbf.model.response import is_numeric
from crossbf.questions.keys import Questions
from crossbf.replicates.keys import FormulaSimulation
from crossbf.replicates.stated import StatedLayout
from crossbf.settings import (
    BY_SHAPE,
    Distinct,
    Flag,
    Keyed,
    KeysOf,
    Listed,
    Name,
    One,
    Scale,
    Settings,
    key,
)

FamilyName: TypeAlias = Literal[tuple(FAMILIES)]  # type: ignore[valid-type]
_EXAMPLES = """\
examples:
  crossbf glm trials.csv 'correct ~ load + (load | subject) + (1 | word)'
  crossbf glm trials.csv 'rt ~ load * age + (load | subject)' --where 'rt > 150' --transform log
  crossbf glm herds.csv 'ill ~ factor(period) + (1 | herd)' --out-of size
  crossbf glm wine.csv 'rating ~ temp + contact + (1 | judge)' --family ordinal
"""


class GlmOptions(Settings):
    """The formula, its family and its priors."""

    continuous: ContinuousKey
    questions: KeysOf[Questions]
    errors: ErrorsKey
    formula: Name = key(
        ...,
        "the model, as in lme4: 'rt ~ load * age + (load | id)'",
        Flag("FORMULA", positional=True),
    )
    family: FamilyName | None = key(
        None,
        f"{', '.join(FAMILIES)}; two values make it binomial",
        Flag("NAME"),
    )
    out_of: Name | None = key(None, "the column of trials, for counts of successes", Flag("N"))
    levels: dict[Name, Listed[Name]] = key(
        {}, "the order of a factor's or the response's levels", Flag("A=a,b", "+", pairs=list)
    )
    scale: Annotated[One[Scale] | Keyed[dict[Name, Scale]], BY_SHAPE] | None = key(
        None,
        "the priors' width: medium, wide, ultrawide or a number; or one a term",
        Flag("[TERM=]R", "+", pairs=str),
    )
    priors: dict[Name, Name] = key(
        {},
        "normal priors in the data's units: 'load[high]=normal(20, 10) > 0'",
        Flag("TERM=PRIOR", "+", pairs=str),
    )
    drop: Distinct[Name] = key(
        [], "also test terms together, or a slope: 'age + sex' '(load | id)'", Flag("TERMS", "+")
    )

    def conflicts(self) -> Iterator[str]:
        formula = parse_formula(self.formula)
        if not formula.fixed:
            yield "the formula has no fixed term, so there is nothing to test."
        if formula.out_of and self.out_of:
            yield "cbind gives the trials already. Leave out out_of."

    def roles_with(self, numbers: Collection[str]) -> Roles:
        """Give each column its part, once it is known which of them hold `numbers`."""
        formula = parse_formula(self.formula)
        labels, response = (
            {*formula.factors, *formula.grouping_columns, *self.levels},
            formula.columns[0],
        )
        measured = [name for name in formula.columns if name in numbers and name not in labels]
        # A grouping of the rows is read as a subject's or an item's name is.
        ids = [
            name
            for name in formula.grouping_columns
            if name not in {*formula.predictors, *formula.derived}
        ]
        subject, item = (*ids, None, None)[:2]
        factors = [name for name in formula.columns if name not in (*measured, subject, item)]
        covariates = [name for name in measured if name != response]
        return Roles(
            [response] if response in measured else [],
            between=factors,
            subject=subject,
            item=item,
            columns_with_labels=[name for name in formula.columns if name not in measured],
            covariates=[*covariates, self.out_of] if self.out_of else covariates,
            ranked=self.family == "ordinal",
            outcome=response if response in factors else None,
        )

    def with_derived(self, data: Dataset) -> Dataset:
        """Add what the formula derives from the columns. A response log(rt) is a transform."""
        formula = parse_formula(self.formula)
        frame, transform = with_derived(data.frame, formula), formula.transform or data.transform
        return replace(data, frame=frame, transform=transform)

    def design(self, data: Dataset) -> Design:
        return design_of_formula(
            data.frame,
            parse_formula(self.formula),
            family=FAMILIES[self.family] if self.family else None,
            out_of=self.out_of,
            scale=self.scale,
            priors=self.priors,
        )


class GlmFile(ReplicatedFile):
    """A formula's file, which may have a column for each level of some of its factors.

    With `replicates`, it is the pilot of a planned study, and can be left out.
    """

    wide: WideKey
    columns: WideColumnsKey
    simulate: FormulaSimulation | None = key(None, "the sizes and true values of a planned study")

    def conflicts(self) -> Iterator[str]:
        if self.columns is not None and not self.wide:
            yield "columns needs wide."
        if (self.simulate is None) != (self.replicates is None):
            yield "a formula takes simulate and replicates together."
        if self.simulate is None:
            yield from ["give data, or else simulate and replicates."] * (self.data is None)
            return
        yield from self.simulate.conflicts()
        stated = self.simulate.stated
        if self.data is not None and stated:
            yield f"a pilot gives the design and the true values, so simulate takes no {stated[0]}."
        if self.data is None and "means" not in stated:
            yield "give the data of a pilot, or else means under simulate."
        if self.data is None and self.wide:
            yield "wide applies only to a file."


class GlmSettings(TableSettings):
    """A formula for the columns of a file."""

    test: Literal["glm"] = "glm"
    source: KeysOf[GlmFile]
    options: KeysOf[GlmOptions]

    @property
    def roles(self) -> Roles:
        """Those that hold before the file is seen: all that could be numbers are taken to be."""
        return self.options.roles_with(parse_formula(self.options.formula).columns)

    @property
    def level_orders(self) -> Mapping[str, list[str]]:
        return self.options.levels

    def conflicts(self) -> Iterator[str]:
        options, formula = self.options, parse_formula(self.options.formula)
        has_link = options.out_of or formula.out_of or options.family not in (None, "gaussian")
        if self.source.transform and formula.response in formula.derived:
            yield "the formula computes its response already. Leave out transform."
        if self.source.transform and has_link:
            yield "transform is for the gaussian family. The others have a link of their own."
        if self.source.replicates and (
            asked := options.questions.asked or ["looks"] * bool(self.looks)
        ):
            yield f"replicates give the chances for effects, and not for {asked[0]}."
        yield from self.conflicts_without_file()
        yield from super().conflicts()

    def roles_in_file(self) -> Roles:
        """A response whose numbers have labels stays a number, unless it has only two."""
        from crossbf.data.reading.numbers import is_number
        from crossbf.data.reading.stack import naming
        from crossbf.data.reading.survey import Survey

        source, (name, *others) = self.source, parse_formula(self.options.formula).columns
        with naming(source.name):
            survey = Survey(source, [] if source.wide else [name, *others], None)
            find, has = survey.stack.find, survey.stack.has
            surveyed = {
                each: survey.columns[find(each)]
                for each in (filter(has, others) if source.wide else [name, *others])
            }
        computed = [survey.stack.names[column] for column in survey.stack.computed]
        numbers = [n for n, column in surveyed.items() if column.is_numeric or n in computed]
        if source.wide:
            return self._wide_roles(self.options.roles_with([name, *numbers]), surveyed)
        response, column = surveyed[name], find(name)
        has_numbers = survey.stack.value_labels(column) or all(map(is_number, response.values))
        is_ranked = self.options.family == "ordinal" and survey.stack.is_ordered(column)
        is_scale = response.is_labelled and len(response.values) > 2 and (has_numbers or is_ranked)
        return self.options.roles_with([*numbers, name] if is_scale else numbers)

    def _wide_roles(self, roles: Roles, in_file: Collection[str]) -> Roles:
        """The factors that a wide file lacks lie across its columns. Its rows are the subjects."""
        across = [name for name in roles.factors if name not in in_file]
        if not across:
            raise InputError("With wide, the formula needs a factor whose levels are the columns.")
        if not roles.subject:
            raise InputError(
                "Each row of a wide file is a subject, so the formula needs a term such as "
                "(1 | subject)."
            )
        return replace(
            roles,
            between=[name for name in roles.factors if name in in_file],
            within=across,
            columns_with_labels=[name for name in roles.columns_with_labels if name in in_file],
            across_columns=across,
            columns=self.source.columns,
        )

    def roles_in_frame(self, frame: pd.DataFrame) -> Roles:
        """Return the roles in a caller's own table, which its columns' types settle."""
        columns = frame.items() if isinstance(frame, pd.DataFrame) else ()
        numbers = [str(name) for name, column in columns if is_numeric(column)]
        return self.options.roles_with(numbers)

    def screen(self, table: UncheckedTable) -> list[str]:
        """The checks see a response of numbers, whatever it was, and the predictors alone."""
        formula, data = parse_formula(self.options.formula), self.options.with_derived(table.data)
        if table.roles.ranked and formula.response not in {*self.options.levels, *formula.derived}:
            check_scale(table, formula.response, self.source)
        design = self.options.design(data)
        frame = data.frame.copy(deep=False)
        factors = [name for name, each in design.variables.items() if isinstance(each, Factor)]
        numbers = [number.name for number in design.numbers]
        linear = Roles([formula.response], factors, covariates=numbers)
        measured = {x.name: x.values for x in design.numbers if x.name in formula.powers}
        measured[formula.response] = design.response.values / design.response.denominators
        for name, values in measured.items():
            frame[name] = float("nan")
            frame.loc[design.used, name] = values
        table = replace(table, roles=linear, data=replace(data, frame=frame))
        remarks = self.remarks_on_clusters(table)
        linear = replace(linear, subject=next(iter(formula.grouping_columns), None))
        # A curve is asked for, so the means need not lie on a line.
        curved = [name for power, (base, _) in formula.powers.items() for name in (power, base)]
        continuous = [*self.options.continuous, *curved]
        refuse_categories(replace(table, roles=linear), continuous, _as_factor)
        return remarks

    def formula_of(self, roles: Roles) -> Formula:
        return replace(parse_formula(self.options.formula), factors=frozenset(roles.factors))

    def advice_for(self, roles: Roles, grouping: IdColumn, within: list[str]) -> str:
        formula = with_grouping(parse_formula(self.options.formula), grouping.name)
        return f"Use {shlex.quote(formula.text)} as the formula."

    def analysis(self, roles: Roles, data: Dataset) -> ByFormula:
        options, data = self.options, self.options.with_derived(data)
        return ByFormula(
            options.design, data, Errors(options.errors), options.drop, options.questions
        )

    def planned_studies(self) -> FormulaStudies:
        options, recipe = self.options, self.source.simulate
        assert recipe is not None
        if self.source.data is not None:
            return FormulaStudies.of_pilot(self.analysis(self.roles, self.load()), recipe)
        formula = parse_formula(options.formula)
        out_of = options.out_of or formula.out_of
        family = FAMILIES[options.family or ("binomial" if out_of else "gaussian")]
        layout = StatedLayout(formula, recipe, family, out_of)
        check_sizes(recipe, layout.groupings, out_of)
        largest = {counted: max(numbers) for counted, numbers in recipe.numbers.items()}
        data = Dataset(layout.placeholder(largest), transform=formula.transform)
        analysis = ByFormula(options.design, data, Errors(options.errors), options.drop, None)
        return FormulaStudies(analysis, layout.generating_model(analysis.design), layout, recipe)


def _as_factor(name: str, roles: Roles) -> str:
    return f"Write factor({written((name,))}) for it in the formula."


KIND = Kind(GlmSettings, "Bayes factors for a mixed or generalised model, by formula", _EXAMPLES)
