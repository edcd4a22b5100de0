"""Further draws end by the clock, and a rerun with their number gives the same estimate."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from targets import TARGETS

from crossbf import bridge_sampler
from crossbf.backends.draws import Draws
from crossbf.backends.extending import Precision, bridged_to_precision

FUNNEL = TARGETS["funnel"]


def extended(monkeypatch, seconds_a_tick, max_draws=None, mcse=1e-5):
    """Fit with a clock that moves on by one tick whenever it is read."""
    clock = SimpleNamespace(monotonic=count(0, seconds_a_tick).__next__)
    monkeypatch.setattr("crossbf.backends.extending.time", clock)
    rng = np.random.default_rng(1)

    def sample(length, _):
        points = FUNNEL.draws(rng, length)
        return Draws(points, FUNNEL.log_density(points), 0)

    def bridge(draws, rng):
        return bridge_sampler(draws.unconstrained, FUNNEL.log_density, rng=rng)

    goal = Precision(mcse, 100, lambda line: None)
    return bridged_to_precision(sample(200, 0), bridge, sample, goal, rng, max_draws)


# Three ticks pass before the second round, and a tick pays for 200 draws.
@pytest.mark.parametrize(
    ("tick", "draws"),
    [(200, 400), (15, 400 + (100 - 45) * 200 // 15)],
    ids=["no second round", "a shorter one"],
)
def test_the_draws_that_the_clock_allowed_repeat_the_estimate(monkeypatch, tick, draws):
    first = extended(monkeypatch, tick)
    assert first.draws == draws
    assert f"set max_draws to {draws}." in first.note
    for other_tick in (1e-3, 1e3):
        again = extended(monkeypatch, other_tick, max_draws=draws)
        assert (again.log_ml, again.mcse, again.draws) == (first.log_ml, first.mcse, draws)
        assert "raise max_draws" in again.note


def test_chains_that_the_clock_did_not_end_owe_nothing_to_it(monkeypatch):
    slow, quick = (extended(monkeypatch, tick, mcse=3e-4) for tick in (1, 1e-3))
    assert slow.draws > 200
    assert slow.log_ml == quick.log_ml
    assert "max_draws" not in slow.note
