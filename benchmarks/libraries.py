"""What whole results would cost if SciPy or ArviZ replaced a routine that is written here."""

from collections.abc import Callable
from functools import lru_cache
from unittest.mock import patch

import numpy as np
from measure import show, timed

from crossbf.engines.cells.fit import CellFit
from crossbf.model.contrasts import at_cells

# isort: split
from arviz_stats.base import array_stats
from audits import analysis_of, fit_seeds
from datasets import SIMULATED, factorial, long
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit
from targets import correlated

from crossbf import bridge_sampler
from crossbf.engines.cells.evidence import compare_all_models
from crossbf.records import Diagnostics


def quantile_by_brent(centre, scale, mass, df, p):
    bracket = centre + scale * stdtrit(df, p)
    return brentq(
        lambda x: mass @ stdtr(df, (x - centre) / scale) - p, min(bracket), max(bracket), xtol=1e-9
    )


@lru_cache(maxsize=1)
def spline(nodes: bytes, values: bytes) -> CubicSpline:
    """Set up once for the three uses that a model makes of it."""
    return CubicSpline(np.frombuffer(nodes), np.frombuffer(values))


def cubic_by_spline(nodes, values, x):
    return spline(nodes.tobytes(), values.tobytes())(x)


def diagnose_by_arviz(draws, divergences):
    axes = {"chain_axis": 0, "draw_axis": 1}
    rhat, ess = array_stats.rhat(draws, **axes).max(), array_stats.ess(draws, **axes).min()
    return Diagnostics(rhat=rhat, ess=ess, divergences=divergences, pareto_k=np.nan, problems=())


def row(name: str, work: Callable, routine: str, replacement: Callable) -> dict:
    work()  # imports and compiles
    ours, our_values = timed(work, 3)
    with patch(f"crossbf.{routine}", replacement):
        theirs, their_values = timed(work, 3)
    change = np.abs(np.subtract(our_values, their_values)).max()
    return {
        "result": name,
        "ours": ours,
        "library": theirs,
        "ratio": theirs / ours,
        "largest change": f"{change:.0e}",
    }


def analysis(**shape):
    frame, roles = factorial(np.random.default_rng(0), **shape)
    return analysis_of(frame, **roles)


def arviz_row(name: str, work: Callable) -> dict:
    return row(f"{name}, by ArviZ's ranks", work, "bridge.diagnostics.diagnose", diagnose_by_arviz)


def seed_row(name: str, of_seed: object) -> dict:
    def work():
        rows, _ = fit_seeds(of_seed, [1], ["bridge"])
        return rows["log_bf10"].to_numpy()

    return arviz_row(f"a seed of {name}", work)


def bridge_row(dimension: int) -> dict:
    target = correlated(dimension)
    draws = target.draws(np.random.default_rng(0))
    return arviz_row(
        f"bridge_sampler on {dimension} parameters",
        lambda: bridge_sampler(draws, target.log_density, rng=1).ess,
    )


if __name__ == "__main__":
    two_way = analysis(between=(3, 4), n=10).design
    four_way = analysis(between=(2, 2, 2, 2), n=8, keep=0.9).design
    rows = [
        row(
            "the means of a 3 x 4 design, by brentq",
            lambda: CellFit(two_way).quantiles(at_cells(two_way)),
            "numerics.mixtures.t_mixture_quantile",
            quantile_by_brent,
        ),
        row(
            "167 unbalanced models, by CubicSpline",
            lambda: compare_all_models(four_way).log_evidence,
            "engines.cells.nearly_balanced.interpolate_cubic",
            cubic_by_spline,
        ),
        seed_row("two groups", analysis_of(long(SIMULATED), between="g")),
        seed_row("30 subjects in 3 conditions", analysis(within=(3,), n=30)),
        seed_row("40 groups", analysis(between=(40,), n=10)),
        bridge_row(5),
        bridge_row(100),
    ]
    show("Library routines in place of ours, in CPU seconds", rows)
