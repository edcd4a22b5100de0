"""Our bridge sampler beside R's bridgesampling, on the draws of the same rstan fits."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import ROOT, example_data, rstan, show, timed

from crossbf.backends.stan.compile import compile_program
from crossbf.backends.stan.fit import StanPosterior, read_draws
from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.source import PROGRAMS
from crossbf.bridge import sampler as bridge

EXAMPLES = ROOT / "config/examples"
# Program, data, warm-up and draws a chain, and a multiple of the number of seeds.
MODELS = [
    (PROGRAMS / "classic_m1.stan", "simulated", 10_000, 40_000, 1),
    (EXAMPLES / "classic_m1_raw.stan", "simulated", 1000, 2000, 3),
    (PROGRAMS / "classic_m0.stan", "simulated", 1000, 2000, 3),
    (EXAMPLES / "turtles_m1.stan", "turtles", 1000, 2000, 1),
]


def ours(posterior: StanPosterior, folder: Path, seed: int, n_draws: int) -> list[dict]:
    draws = read_draws(sorted(folder.glob(f"{seed}_?.csv")), n_draws).unconstrained
    rows = []
    for proposal in ("fitted", "normal"):
        # rstan rounds its draws, so the densities at them are evaluated again, as R does.
        def run(proposal: str = proposal) -> object:
            return bridge.estimate(
                draws, posterior.log_density, np.random.default_rng(seed), proposal
            )

        seconds, result = timed(run)
        rows.append(
            {"method": f"crossbf {proposal}", "log_ml": result.log_ml, "bridge_seconds": seconds}
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--only", default="", help="a part of the programs' names")
    count, only = (getattr(parser.parse_args(), name) for name in ("seeds", "only"))
    for program, name, warmup, n_draws, multiple in (m for m in MODELS if only in m[0].name):
        seeds, data = list(range(1, count * multiple + 1)), example_data(name)
        with TemporaryDirectory() as folder:
            job = {"seeds": seeds, "warmup": warmup, "draws": n_draws, "keep": folder}
            theirs = rstan(program, data, **job, methods=["normal", "warp3"])
            posterior = StanPosterior(
                compile_program(program), StanModel(program, data), 0, Path(folder) / "ours"
            )
            rows = [row for seed in seeds for row in ours(posterior, Path(folder), seed, n_draws)]
        both = pd.concat([pd.DataFrame(rows), theirs.assign(method="R " + theirs["method"])])
        show(
            f"{program.name}: {len(seeds)} seeds of 4 x {n_draws:,} draws",
            [
                {
                    "method": method,
                    "mean log ml": f"{runs['log_ml'].mean():.4f}",
                    "SD": runs["log_ml"].std(),
                    "CPU s": runs["bridge_seconds"].median(),
                }
                for method, runs in both.groupby("method", sort=False)
            ],
        )


if __name__ == "__main__":
    main()
