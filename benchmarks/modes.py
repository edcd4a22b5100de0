"""How often a posterior's other modes are found, and how often one is taken for several."""

import argparse
import math
from functools import partial
from typing import Any

from measure import ROOT, show

# isort: split
from targets import shape

import crossbf
from crossbf.bridge.estimator import NOT_THE_POSTERIOR
from crossbf.records import ANOTHER_MODE

LABELS = (0.5, [-3, 3], 0.2), (0.5, [3, -3], 0.2)
SHAPES = {
    "Two labels": shape(*LABELS),
    "Two labels, 100 dimensions": shape(*LABELS, dimensions=100),
    "Two labels, far from zero": shape((0.5, [400, 700], 10), (0.5, [700, 400], 10)),
    "A second mode at 15": shape((0.5, 0, 1), (0.5, 15, 1)),
    "A second mode at 80": shape((0.5, 0, 1), (0.5, 80, 1)),
    "A second mode with 15%": shape((0.85, -5, 0.3), (0.15, 5, 0.3)),
    "A wide second mode, 10 dimensions": shape((0.5, 0, 0.3), (0.5, 30, 2), dimensions=10),
    "A narrow second mode": shape((0.5, 0, 1), (0.5, 12, 0.1)),
    "A second mode with 0.1%": shape((0.999, 0, 1), (0.001, 15, 1)),
    "Two modes that overlap": shape((0.5, -2, 1), (0.5, 2, 1)),
    "Normal, 100 dimensions": shape((1, 0, 1), dimensions=100),
    "Funnel, 10 dimensions": shape((1, 0, 1), dimensions=10, funnel=0.6),
    "Bent ridge": shape((1, 0, 1), bend=1),
}


def in_pymc(data: dict[str, Any]) -> Any:
    """State tests/backends/shapes.stan in PyMC."""
    import pymc as pm

    with pm.Model() as model:
        x, each = pm.Flat("x", shape=data["D"]), []
        for weight, centre, scale in zip(
            *map(data.get, ("weight", "centre", "scale")), strict=True
        ):
            first = (x[0] - centre[0]) / scale
            others = pm.Normal.dist(
                centre[1:] + data["bend"] * first**2, scale * pm.math.exp(data["funnel"] * first)
            )
            own = pm.logp(pm.Normal.dist(centre[0], scale), x[0]) + pm.logp(others, x[1:]).sum()
            each.append(math.log(weight) + own)
        pm.Potential("mixture", pm.math.logsumexp(pm.math.stack(each)))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--pymc", action="store_true", help="fit in PyMC, with shorter chains")
    arguments = parser.parse_args()
    seeds, program, rows = range(arguments.seeds), ROOT / "tests/backends/shapes.stan", []
    for name, data in SHAPES.items():
        fit = partial(crossbf.marginal_likelihood, program, data, vouch="x")
        if arguments.pymc:
            short = {"warmup": 500, "draws": 1000, "time_limit": 0}
            fit = partial(crossbf.marginal_likelihood, in_pymc(data), priors="as_written", **short)
        fits = [fit(seed=seed) for seed in seeds]
        errors = [abs(fit.log_ml) for fit in fits if fit.reliable]
        rows.append(
            {
                "Posterior": name,
                "Seeds that report modes": sum(ANOTHER_MODE in fit.problems for fit in fits),
                "Seeds that doubt the draws": sum(NOT_THE_POSTERIOR in f.problems for f in fits),
                "Seeds called reliable": len(errors),
                "Their largest error": f"{max(errors):.3f}" if errors else "",
            }
        )
    show(f"Modes, in {len(seeds)} single fits each", rows)


if __name__ == "__main__":
    main()
