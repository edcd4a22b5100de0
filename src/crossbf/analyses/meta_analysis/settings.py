"""A meta-analysis's keys."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.meta_analysis import measures, samples
from crossbf.analyses.meta_analysis.analysis import Synthesis
from crossbf.analyses.meta_analysis.measures import MEASURES, Measure
from crossbf.analyses.meta_analysis.moderators import Moderators
from crossbf.analyses.meta_analysis.studies import KEYS, PAIRS, Given, make_studies, measure_of
from crossbf.analyses.meta_analysis.two_by_two import SPARSE_TABLES
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.reading.options import option
from crossbf.data.source import Roles
from crossbf.engines.meta_analysis import HETEROGENEITY_SCALE, MetaAnalysis, Pooling, Studies
from crossbf.errors import InputError
from crossbf.model.priors import TTEST_SCALES, Alternative, Region, resolve_scale
from crossbf.numerics.checks import numeric_sample
from crossbf.settings import (
    Distinct,
    Finite,
    Flag,
    KeysOf,
    Listed,
    Name,
    Pair,
    Scale,
    Settings,
    key,
)

MeasureName: TypeAlias = Literal[tuple(MEASURES)]  # type: ignore[valid-type]
_ONE = "the studies: FILE's column or, without FILE, a value each"
_TWO = "the studies: two of FILE's columns, for the first group and the second"
_NAMED_LIKE_A_VARIANCE = re.compile(r"vi?|var|variances?", re.IGNORECASE)
_EXAMPLES = """\
examples:
  crossbf meta-analysis --t 2.1 1.7 2.4 --n1 30 25 40 --n2 30 25 40
  crossbf meta-analysis studies.csv --effects d --errors se --study Author
  crossbf meta-analysis studies.csv --means m1 m2 --sds s1 s2 --n1 n1 --n2 n2
  crossbf meta-analysis studies.csv --r r --n n --moderators age
  crossbf meta-analysis trials.csv --measure log_risk_ratio --events a c --n1 n1 --n2 n2
  crossbf meta-analysis trials.csv --measure log_odds_ratio --ratios OR --intervals low high
"""


class MetaOptions(Settings):
    """The effect measure, the models and their priors."""

    measure: MeasureName | None = key(None, ", ".join(MEASURES), Flag("NAME"))
    pooling: Pooling = key(
        "averaged",
        "whether to average over a fixed effect and random effects",
        Flag("averaged|fixed|random"),
    )
    alternative: Alternative = key(
        "two-sided", "the sign of the mean effect under M1", Flag("two-sided|greater|less")
    )
    scale: Scale = key(
        "medium", "the width of the mean's prior: medium, wide, ultrawide or a number", Flag("R")
    )
    heterogeneity_scale: Finite | None = key(
        None, "the scale of the prior on the true effects' SD", Flag("R"), ge=1e-6, le=1e6
    )

    def studies_of(self, given: Given, column: str = "") -> tuple[Studies, Measure]:
        """Check the studies' numbers, and give their measure. `column` is that of any effects."""
        name = measure_of(given, self.measure)
        studies = make_studies(given, name)
        if "effects" in given:
            measures.refuse_misnamed(column)
            if isinstance(self.scale, str) and MEASURES[name].multiple:
                sure = self.measure is not None
                measures.refuse_unless_standardised(column, studies.effects, studies.errors, sure)
        return studies, MEASURES[name]

    def models_of(self, studies: Studies, measure: Measure) -> MetaAnalysis:
        """Return the models, whose default priors suit the measure."""
        if measure.multiple is None and isinstance(self.scale, str):
            raise InputError(
                "A difference in the data's own units has no default prior. Give scale as a number "
                "in those units: half of the differences that you expect should be smaller."
            )
        named = {name: scale * (measure.multiple or 1) for name, scale in TTEST_SCALES.items()}
        scale = resolve_scale(self.scale, named)
        default = HETEROGENEITY_SCALE * (measure.multiple or scale / TTEST_SCALES["medium"])
        side = Region.of(self.alternative).side
        return MetaAnalysis(studies, scale, self.heterogeneity_scale or default, side)


def _one(description: str) -> Any:
    return key(None, description, Flag("X", "+", group=_ONE), min_length=1)


def _two(description: str) -> Any:
    return key(None, description, Flag(("A", "B"), 2, group=_TWO))


class MetaSettings(TableSettings):
    """A meta-analysis of a file with a row a study, or of typed results."""

    test: Literal["meta-analysis"] = "meta-analysis"
    options: KeysOf[MetaOptions]
    effects: Listed[Name] | None = _one("effects for which 0 means none, such as Cohen's d")
    errors: Listed[Name] | None = _one("their standard errors; of ratios, those of their logs")
    variances: Listed[Name] | None = _one("or those errors' squares")
    t: Listed[Name] | None = _one("t values")
    r: Listed[Name] | None = _one("correlations")
    ratios: Listed[Name] | None = _one("odds, risk or hazard ratios")
    n: Listed[Name] | None = _one("the correlations' sample sizes")
    n1: Listed[Name] | None = _one("the sample sizes of t values, or the first groups' sizes")
    n2: Listed[Name] | None = _one("the second groups' sizes")
    study: Listed[Name] | None = _one("the studies' names")
    cluster: Listed[Name] | None = _one("the samples' names; each one's effects are averaged")
    means: Pair[Name] | None = _two("their means")
    sds: Pair[Name] | None = _two("their standard deviations")
    events: Pair[Name] | None = _two("their cases with the outcome")
    non_events: Pair[Name] | None = _two("their other cases, in place of n1 and n2")
    intervals: Pair[Name] | None = key(
        None,
        "the columns with the ends of the ratios' confidence intervals",
        Flag(("LOW", "HIGH"), 2),
    )
    moderators: Distinct[Name] = key([], "columns that may explain the effects", Flag("X", "+"))
    categorical: Distinct[Name] = key([], "moderators whose numbers name groups", Flag("X", "+"))

    @property
    def _given(self) -> dict[str, list[str]]:
        keys = (*KEYS, "study", "cluster")
        return {key: getattr(self, key) for key in keys if getattr(self, key)}

    @property
    def _columns(self) -> Mapping[str, list[str]]:
        """The table's columns for each key that is given. Typed values have the key's name."""
        return self._given if self.source.data else {key: [key] for key in self._given}

    @property
    def roles(self) -> Roles:
        def names(keys: tuple[str, ...]) -> list[str]:  # n1 and n2 may be one column
            return list(dict.fromkeys(name for key in keys for name in self._columns.get(key, ())))

        labels = names(("study", "cluster"))
        return Roles(
            names(KEYS),
            between=labels,
            columns_with_labels=labels,
            covariates=self.moderators,
            of_studies=True,
        )

    def typed(self) -> pd.DataFrame:
        frame = pd.DataFrame(self._given)
        for name in self.roles.measures:
            numbers = pd.to_numeric(frame[name].str.replace("\u2212", "-"), errors="coerce")
            if not np.isfinite(numbers).all():
                wrong = frame[name][~np.isfinite(numbers)].iloc[0]
                raise InputError(f"Without a file, {name} must hold numbers, but holds {wrong!r}.")
            frame[name] = numbers
        return frame

    def _studies(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Studies, Measure]:
        """Return the complete rows, by their place in the table, and their effects."""
        rows = frame[self.roles.names].reset_index(drop=True)
        for name in self.roles.measures:
            rows[name] = numeric_sample(rows[name], name)
        if (rows := rows.dropna()).empty:
            raise InputError("No study has all of its values.")
        numbers = {key: self._columns[key] for key in KEYS if key in self._columns}
        given = {key: rows[names].to_numpy().T[:, None] for key, names in numbers.items()}
        given = {key: values if key in PAIRS else values[0] for key, values in given.items()}
        return rows, *self.options.studies_of(given, *numbers.get("effects", ()))

    def screen(self, table: UncheckedTable) -> list[str]:
        frame = table.data.frame
        for name in set(self.moderators) & set(table.nominal) - set(self.categorical):
            if pd.api.types.is_numeric_dtype(frame[name]) and frame[name].nunique() > 2:
                raise InputError(
                    f"The moderator {name!r} is declared nominal, so its numbers only name "
                    f"categories. Use {option('categorical', [name])}."
                )
        if self.independent or self.cluster:
            return []
        rows, studies, _ = self._studies(frame)
        return samples.remarks_on_samples(studies, table.unused().iloc[rows.index])

    def analysis(self, roles: Roles, data: Dataset) -> Synthesis:
        rows, studies, measure = self._studies(data.frame)
        n_dropped, names = len(data.frame) - len(rows), self._columns.get("study")
        if studies.shown:
            data = replace(data, methods=(*data.methods, SPARSE_TABLES))
        if self.cluster:
            names = self._columns["cluster"]
            rows, studies, method = samples.by_sample(rows, studies, names[0], self.moderators)
            data = replace(data, methods=(*data.methods, method))
        elif names and not self.independent and rows[names[0]].duplicated().any():
            samples.refuse_if_dependent(studies, names[0], rows[names[0]])
            remark = f"Rows with the same {names[0]} were taken to be different samples."
            data = replace(data, remarks=(*data.remarks, remark))
        labels = rows[names[0]].map(str) if names else (f"Study {row + 1}" for row in rows.index)
        models, pooling = self.options.models_of(studies, measure), self.options.pooling
        moderators = None
        if self.moderators:
            moderators = Moderators(
                rows[self.moderators], self.categorical, models, pooling, measure
            )
        return Synthesis(models, pooling, measure, list(labels), moderators, n_dropped, data)

    @property
    def applicable(self) -> list[type[Route]]:
        has_t = (self.t or self.means) and self.options.measure != "difference" and not self.cluster
        return [Exact, Bridge, InR] if has_t else [Exact, Bridge]  # R takes only t values

    def conflicts(self) -> Iterator[str]:
        given = self._given
        measure_of({key: given[key] for key in KEYS if key in given}, self.options.measure)
        single = {key: values for key, values in given.items() if key not in PAIRS}
        lengths = set(map(len, single.values()))
        if self.source.data and lengths - {1}:
            yield f"with a file, {' and '.join(single)} must each name one column."
        if not self.source.data and (self.moderators or len(single) < len(given)):
            yield f"moderators and {', '.join(PAIRS)} name columns, and so need a file."
        if len(lengths) > 1:
            yield f"{' and '.join(single)} must each have a value for every study."
        if self.errors and _NAMED_LIKE_A_VARIANCE.fullmatch(self.errors[0]):
            yield (
                f"errors are standard errors, and {self.errors[0]!r} is named like their squares. "
                "Give it as variances or, if it does hold standard errors, rename it."
            )
        yield from self.typed_conflicts()
        yield from super().conflicts()


KIND = Kind(MetaSettings, "exact Bayes factors for several studies of one effect", _EXAMPLES)
