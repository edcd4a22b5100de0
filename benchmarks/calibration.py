"""Calibration of every built-in model, with its figure; and of users' programs, over many runs."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from measure import CROSSBF, ROOT, show, watch

# isort: split
from from_priors import CASES, SLOW, replicated

from crossbf.audits.calibration import judge
from crossbf.engines.calibration import CalibrationScores, reliability
from crossbf.report import figures

RUNS, REPLICATES = 20, 200


def built_in() -> None:
    rows, panels = [], {}
    counts = [200 if name in SLOW else 600 for name in CASES]
    with ProcessPoolExecutor() as pool:
        every = list(pool.map(replicated, CASES, counts))
    for name, drawn in zip(CASES, every, strict=True):
        found, panels[name] = CalibrationScores.of(*drawn), reliability(*drawn)
        rows.append(
            {
                "model": name,
                "data sets": len(drawn[0]),
                "bias": found.bias,
                "error": found.error,
                "z": found.confidence,
            }
        )
    show("Data sets from each model's priors", rows)
    figures.save(figures.reliability(panels), ROOT / "docs/calibration")
    (ROOT / "docs/calibration.pdf").unlink()


def programs() -> None:
    """A replicate depends on its number alone, so a long run is so many independent short ones."""
    config = yaml.safe_load((ROOT / "config/examples/calibration.yaml").read_text())
    config["analyses"]["sleep"]["replicates"] = RUNS * REPLICATES
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config").symlink_to(ROOT / "config")
        (folder / "config.yaml").write_text(
            yaml.safe_dump(config | {"seeds": 1, "block_size": 200})
        )
        usage = watch([*CROSSBF, "run", "config.yaml"], folder)
        table = pd.read_csv(folder / "results/sleep/replicates.csv")
    runs = [own for _, own in table.groupby(table.index // REPLICATES)]
    rows = []
    for factor in (1, 1.25, 2):
        planted = (own.assign(log_bf10=own["log_bf10"] + math.log(factor)) for own in runs)
        rows.append(
            {"planted factor": factor}
            | dict(pd.Series(judge(t)[0] for t in planted).value_counts())
        )
    show(f"{RUNS} runs of {REPLICATES} replicates", rows)
    print(f"All as one: {judge(table)[1]} {usage.cpu / len(table):.2f} CPU s a replicate.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["built-in", "programs"])
    {"built-in": built_in, "programs": programs}[parser.parse_args().part]()
