"""An analysis with its data: what each route computes for it."""

from pathlib import Path

import pandas as pd

from crossbf.study.cases.anova import AnovaCase, ClassicCase
from crossbf.study.cases.base import Case
from crossbf.study.cases.stan import StanCase
from crossbf.study.cases.ttest import HalfNormalCase, TTestCase
from crossbf.study.files import read_table
from crossbf.study.roles import Roles, Settings


def load_data(settings: Settings) -> pd.DataFrame:
    """Simulate or read an analysis's long table."""
    from crossbf.study.reading.layouts import read_file
    from crossbf.study.simulate import simulate

    return simulate(settings) if "simulate" in settings else read_file(settings)


def make_case(settings: Settings, frame: pd.DataFrame) -> AnovaCase | TTestCase:
    if settings["test"] == "anova":
        return (ClassicCase if settings["recipe"] == "classic" else AnovaCase)(settings, frame)
    return (HalfNormalCase if settings["prior"] == "half_normal" else TTestCase)(settings, frame)


def open_case(settings: Settings, data_files: list[str]) -> Case:
    """The case of a workflow job, from the `data.csv` that the run wrote."""
    if settings["test"] == "stan":
        return StanCase(settings)
    roles = Roles.of(settings)
    labels = [*roles.factors, *filter(None, [roles.subject])]
    return make_case(settings, read_table(Path(data_files[0]), labels))
