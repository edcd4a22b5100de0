"""A single fit of a posterior with several modes is never called reliable."""

import math
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from targets import shape

from crossbf import marginal_likelihood
from crossbf.backends.stan.source import PROGRAMS
from crossbf.records import ANOTHER_MODE

pytestmark = pytest.mark.stan

SHAPES = Path(__file__).with_name("shapes.stan")


@pytest.mark.parametrize(
    "data",
    [shape((0.5, [-3, 3], 0.2), (0.5, [3, -3], 0.2)), shape((0.5, 0, 1), (0.5, 15, 1))],
    ids=["labels that switch", "a mode beyond the chains' starts"],
)
def test_chains_that_agree_in_one_of_two_modes_are_unreliable(data):
    result = marginal_likelihood(SHAPES, data, seed=1, chains=1, draws=3000, vouch="x")
    assert result.rhat < 1.01
    assert result.log_ml == pytest.approx(math.log(0.5), abs=0.02)  # one mode's mass
    assert result.problems == (ANOTHER_MODE,)


def test_a_mode_without_mass_leaves_the_fit_reliable():
    result = marginal_likelihood(SHAPES, shape((0.999, 0, 1), (0.001, 15, 1)), seed=1, vouch="x")
    assert result.reliable
    assert result.log_ml == pytest.approx(0, abs=0.01)


def test_a_built_in_program_is_not_searched(monkeypatch):
    monkeypatch.delattr("crossbf.backends.stan.marginal.searched")
    data = {"n": 5, "y": [1, 2, 3, 5, 8]}
    assert marginal_likelihood(PROGRAMS / "classic_m0.stan", data, seed=1).reliable


def test_a_search_that_uses_up_its_cpu_time_is_reported(monkeypatch):
    def with_endless_far_starts(command, **options):
        if "init=1000" in command:
            command = [*command[:4], "sh", "-c", "while :; do :; done"]
        return subprocess.run(command, **options)

    stand_in = SimpleNamespace(run=with_endless_far_starts)
    monkeypatch.setattr("crossbf.backends.stan.search.subprocess", stand_in)
    monkeypatch.setattr("crossbf.backends.stan.search._SPARE_SECONDS", 0.1)
    result = marginal_likelihood(SHAPES, shape((1, 0, 1)), seed=1, vouch="x")
    assert "Of the 16 searches for other modes, 1 did not run to their end" in result.note
