"""A meta-analysis's keys."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.meta_analysis.analysis import Synthesis
from crossbf.analyses.meta_analysis.studies import FORMS, KEYS, WHICH_FORM, make_studies
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.engines.meta_analysis import HETEROGENEITY_SCALE, MetaAnalysis, Pooling
from crossbf.errors import InputError
from crossbf.model.priors import TTEST_SCALES, Alternative, Region, resolve_scale
from crossbf.numerics.arrays import Floats
from crossbf.settings import Finite, Flag, KeysOf, Listed, Name, Scale, Settings, key

_OF_STUDIES = Flag("X", "+", group="the studies: FILE's column or, without FILE, a value each")
_NAMED_LIKE_A_VARIANCE = re.compile(r"vi?|var|variances?", re.IGNORECASE)
_EXAMPLES = """\
examples:
  crossbf meta-analysis --t 2.1 1.7 2.4 --n1 30 25 40 --n2 30 25 40
  crossbf meta-analysis --effects 0.54 0.48 0.05 --errors 0.26 0.29 0.15
  crossbf meta-analysis studies.csv --effects d --errors se --study Author
"""


class MetaOptions(Settings):
    """The models of a meta-analysis, and their priors."""

    pooling: Pooling = key(
        "averaged", "over a fixed effect and random effects; or one", Flag("averaged|fixed|random")
    )
    alternative: Alternative = key(
        "two-sided", "the sign of the mean effect under M1", Flag("two-sided|greater|less")
    )
    scale: Scale = key(
        "medium", "of the mean's prior: medium, wide, ultrawide or a number", Flag("R")
    )
    heterogeneity_scale: Finite = key(
        HETEROGENEITY_SCALE, "of the prior on the true effects' SD", Flag("R"), ge=1e-6, le=1e6
    )

    def models_of(self, given: Mapping[str, Floats]) -> MetaAnalysis:
        """Return the models of studies whose numbers have the shape (meta-analyses, studies)."""
        studies = make_studies(given, has_own_scale=not isinstance(self.scale, str))
        scale, side = resolve_scale(self.scale, TTEST_SCALES), Region.of(self.alternative).side
        return MetaAnalysis(studies, scale, self.heterogeneity_scale, side)

    def of_table(self, columns: Mapping[str, str], study: str | None, data: Dataset) -> Synthesis:
        """Return the analysis of a table with a row a study. `columns` has each key's column."""
        names = [*columns.values(), *([] if study is None else [study])]
        complete = data.frame[names].dropna()
        if complete.empty:
            raise InputError("No study has all of its values.")
        given = {key: complete[name].to_numpy(float)[None] for key, name in columns.items()}
        labels = [f"Study {row + 1}" for row in complete.index]
        if study is not None:
            labels = list(map(str, complete[study]))
        dropped = len(data.frame) - len(complete)
        return Synthesis(self.models_of(given), self.pooling, labels, dropped, data)


def _of_studies(description: str) -> Any:
    return key(None, description, _OF_STUDIES, min_length=1)


class MetaSettings(TableSettings):
    """A meta-analysis of a file with a row a study, or of typed results."""

    test: Literal["meta-analysis"] = "meta-analysis"
    options: KeysOf[MetaOptions]
    effects: Listed[Name] | None = _of_studies("standardised effects, such as Cohen's d")
    errors: Listed[Name] | None = _of_studies("their standard errors")
    variances: Listed[Name] | None = _of_studies("or those errors' squares")
    t: Listed[Name] | None = _of_studies("t values, in place of effects")
    n1: Listed[Name] | None = _of_studies("their sample sizes, or their first groups' sizes")
    n2: Listed[Name] | None = _of_studies("their second groups' sizes")
    study: Listed[Name] | None = _of_studies("the studies' names")

    def _given(self, keys: Collection[str]) -> dict[str, list[str]]:
        return {key: getattr(self, key) for key in keys if getattr(self, key)}

    def _columns(self, keys: Collection[str]) -> dict[str, str]:
        """Return the table's column for each of those keys that is given."""
        return {
            key: value[0] if self.source.data else key for key, value in self._given(keys).items()
        }

    @property
    def roles(self) -> Roles:
        labels = list(self._columns(["study"]).values())
        measures = dict.fromkeys(self._columns(KEYS).values())  # n1 and n2 may be one column
        return Roles(list(measures), between=labels, columns_with_labels=labels, of_studies=True)

    def typed(self) -> pd.DataFrame:
        frame = pd.DataFrame(self._given([*KEYS, "study"]))
        for name in self.roles.measures:
            numbers = pd.to_numeric(frame[name].str.replace("\u2212", "-"), errors="coerce")
            if not np.isfinite(numbers).all():
                wrong = frame[name][~np.isfinite(numbers)].iloc[0]
                raise InputError(f"Without a file, {name} must hold numbers, but holds {wrong!r}.")
            frame[name] = numbers
        return frame

    def screen(self, table: UncheckedTable) -> list[str]:
        return []

    def analysis(self, roles: Roles, data: Dataset) -> Synthesis:
        study = self._columns(["study"]).get("study")
        analysis = self.options.of_table(self._columns(KEYS), study, data)
        if not self.independent:
            analysis.refuse_repeated_studies()
        return analysis

    @property
    def applicable(self) -> list[type[Route]]:
        return [Exact, Bridge, InR] if self.t else [Exact, Bridge]  # R takes only t values

    def conflicts(self) -> Iterator[str]:
        if tuple(self._given(KEYS)) not in FORMS:
            yield WHICH_FORM
        given = self._given([*KEYS, "study"])
        lengths = set(map(len, given.values()))
        if self.source.data and lengths != {1}:
            yield f"with a file, {' and '.join(given)} must each name one column."
        if len(lengths) > 1:
            yield f"{' and '.join(given)} must each have a value for every study."
        if self.errors and _NAMED_LIKE_A_VARIANCE.fullmatch(self.errors[0]):
            yield (
                f"errors are standard errors, and {self.errors[0]!r} is named like their squares. "
                "Give it as variances or, if it does hold standard errors, rename it."
            )
        yield from self.typed_conflicts()
        yield from super().conflicts()


KIND = Kind(MetaSettings, "exact Bayes factors for several studies of one effect", _EXAMPLES)
