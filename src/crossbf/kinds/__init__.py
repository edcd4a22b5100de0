"""An analysis with its data: what each route computes for it."""

from dataclasses import replace

from crossbf.data.dataset import SIMULATED, Dataset
from crossbf.data.roles import Roles, Settings
from crossbf.kinds.anova.analysis import AnovaCase, ClassicCase
from crossbf.kinds.base import Case
from crossbf.kinds.stan import StanCase
from crossbf.kinds.ttest.analysis import HalfNormalCase, TTestCase
from crossbf.models.factors import with_levels

__all__ = ["AnovaCase", "Case", "ClassicCase", "StanCase", "TTestCase", "load_data", "make_case"]


def load_data(settings: Settings) -> Dataset:
    """Simulate or read an analysis's long table."""
    from crossbf.data.reading.layouts import read_file
    from crossbf.data.simulate import simulate

    if "simulate" in settings:
        data = Dataset(simulate(settings), (SIMULATED,))
    else:
        data = read_file(settings)
    frame = with_levels(data.frame, settings["levels"], Roles.of(settings).factors)
    return replace(data, frame=frame)


def make_case(settings: Settings, data: Dataset) -> AnovaCase | TTestCase:
    if settings["test"] == "anova":
        return (ClassicCase if settings["recipe"] == "classic" else AnovaCase)(settings, data)
    return (HalfNormalCase if settings["prior"] == "half_normal" else TTestCase)(settings, data)
