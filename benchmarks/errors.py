"""Whether a seed's MCSE is honest on skewed posteriors, at the default settings."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import ROOT, example_data, show

# isort: split
from audits import analysis_of, fit_seeds

import crossbf

FUNNEL = """
data { int K; real s; }
parameters { real v; vector[K] x; }
model { v ~ normal(0, s); x ~ normal(0, exp(v / 2)); }
"""


def row(name: str, value: np.ndarray, mcse: np.ndarray, reliable: np.ndarray, truth: float) -> None:
    value, mcse = value[reliable], mcse[reliable]
    found = {"reliable seeds": len(value), "SD": value.std(), "mean - truth": value.mean() - truth}
    found["median MCSE / SD"] = np.median(mcse) / value.std()
    found["% within 2 MCSE"] = 100 * np.mean(abs(value - truth) < 2 * mcse)
    show(name, [found])


def of_program(name: str, program: Path, data: dict, seeds: range, truth: float | None) -> None:
    fits = [crossbf.marginal_likelihood(program, data, seed=seed) for seed in seeds]
    value, mcse, reliable = np.array([(f.log_ml, f.mcse, f.reliable) for f in fits]).T
    row(name, value, mcse, reliable > 0, value.mean() if truth is None else truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(1, parser.parse_args().seeds + 1)
    frame = pd.read_csv(ROOT / "example-data/sleep.csv", dtype={"group": str}).rename(
        columns={"extra": "y"}
    )
    keys = {"group": "group", "subject": "ID", "order": [2, 1], "alternative": "greater"}
    sleep = analysis_of(frame, test="ttest", **keys)
    table = fit_seeds(sleep, seeds, ["bridge"])[0]
    columns = (table[name].to_numpy() for name in ("log_bf10", "mcse", "reliable"))
    row("sleep, paired and one-sided", *columns, sleep.result.log_bf10)
    with TemporaryDirectory() as folder:
        (program := Path(folder) / "funnel.stan").write_text(FUNNEL)
        of_program("a funnel in 5 dimensions", program, {"K": 4, "s": 1}, seeds, 0)
        of_program("a steeper one in 10", program, {"K": 9, "s": 1.5}, seeds, 0)
    turtles = ROOT / "config/examples/turtles_m1.stan"
    of_program("turtles M1, against the seeds' mean", turtles, example_data("turtles"), seeds, None)


if __name__ == "__main__":
    main()
