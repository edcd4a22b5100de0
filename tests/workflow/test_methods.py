"""Stored fits outlive a release, so each stated version of a method is held to fixed numbers.

If a change fails here, raise the version in `METHODS`, and record the new numbers under the new
name. Only a new CmdStan or a changed program, which have keys of their own, may replace numbers.
"""

import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from datasets import ROOT, SIMULATE
from runs import Folder

from crossbf.study.planner import METHODS

RECORDED = {
    "fit 1": [1.60995345, 0.696173751, 2.10273915],
    "fit 1, bridge 1": [
        *(3.1235772, 0.00227952765, 3.12380845, 0.00135748672, 2.97143365, 0.0568249632),
        *(2.86247154, 0.00125521916, 0.418710334, 0.0289261475, 8712),
    ],
    "fit 1, bridge 1, calibration 1": [-0.555336288, 1.15588393, 0.867188674, -0.0444114649],
}
FIT = f"fit {METHODS['fit_models']}"
BRIDGE = f"{FIT}, bridge {METHODS['bridge_sample']}"
CALIBRATION = f"{BRIDGE}, calibration {METHODS['fit_calibration_block']}"

SHORT = {"sampler": {"chains": 2, "warmup": 30, "draws": 200}}
OWN = SHORT | {"test": "stan", "m0": "null.stan", "m1": "effect.stan", "data": "data.json"}
SIMULATORS = {"m0": "simulate_null.stan", "m1": "simulate_effect.stan"}
TTEST = SHORT | {"test": "ttest", "simulate": SIMULATE}
GROUPS = {"means": {"low": 0, "high": 0.2}, "n": 10}
ANALYSES = {
    "own": OWN | {"replicates": 20, "simulate": SIMULATORS},
    "extended": OWN | {"proposal": "warp3", "precision": 0.01},
    "density": TTEST | {"routes": ["savage_dickey", "bridge"], "proposal": "normal"},
    "share": SHORT | {"simulate": GROUPS, "routes": ["draws"], "hypotheses": ["low < high"]},
}


@pytest.mark.stan
def test_each_version_of_a_method_gives_its_recorded_numbers(tmp_path, blank_figures, monkeypatch):
    run = subprocess.run

    def record_searches(command, **options):
        """A search for modes gives only a yes or no, which would hide a change of its settings."""
        if any(str(word).endswith("search.csv") for word in command):
            settings = command[command.index("sample") :]  # a time limit may come before them
            with Path("searches.txt").open("a") as file:
                print(*(word for word in settings if "/" not in word), file=file)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", record_searches)
    shutil.copytree(ROOT / "config/examples/calibration", tmp_path, dirs_exist_ok=True)
    folder = Folder(tmp_path).configure(ANALYSES, seeds=1).run_here()
    estimates = [folder.table(f"{name}/estimates.csv")[["log_bf10", "mcse"]] for name in ANALYSES]
    searched = "".join(sorted((tmp_path / "searches.txt").read_text().splitlines()))
    found = {
        FIT: folder.table("own/posterior.csv")["mean"].tolist(),
        BRIDGE: [*np.concatenate(estimates).flat, zlib.crc32(searched.encode()) % 10_000],
        CALIBRATION: folder.table("own/replicates.csv")["log_bf10"][:4].tolist(),
    }
    assert found == {name: pytest.approx(RECORDED.get(name, []), rel=1e-6) for name in found}, found
