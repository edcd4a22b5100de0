"""Turn each seed's draws into Bayes factors: by the bridge, and by the audits of M1's draws."""

import math
import shutil
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd

from crossbf.audits.sweep import Row, Sweep
from crossbf.backends.extending import Precision
from crossbf.backends.stan.fit import scratch_folder
from crossbf.backends.stan.model import Sampler
from crossbf.report.progress import say
from crossbf.study.fitting import swept_models
from crossbf.study.plan import Plan, is_first
from crossbf.study.store.files import write_table
from crossbf.study.summary import SEED_COLUMNS


def bridge_sample(plan: Plan, block: str, draws: str, estimates: Path, first_seed: Path) -> None:
    """Bridge a block of seeds. The first block keeps its first seed's draws, for the figures."""
    settings = plan.task.settings
    rows: list[Row] = []
    audits = [
        partial(getattr(import_module(module), function), **arguments)
        for module, function, arguments in plan.audits
    ]
    models, sampler = swept_models(plan), Sampler(**settings["sampler"])
    goal = None
    if settings.get("time_limit"):
        # A Bayes factor's error combines those of two models.
        goal = Precision(settings["precision"] / math.sqrt(2), settings["time_limit"], say)
    sweep = Sweep(models, plan.pairs, audits, sampler, settings["proposal"], goal)
    for seed in plan.blocks["bridge_sample"].numbers[block]:
        folder = Path(draws, f"seed-{seed}")
        if is_first(block) and not rows:
            for file in folder.glob("M[01].npz"):
                shutil.copy(file, first_seed)
        with scratch_folder() as scratch:
            rows += sweep.resume(seed, folder, scratch)
        print(f"Seed {seed} is bridged.", flush=True)
    columns = [name for name in SEED_COLUMNS if name not in ("route", "model", "against")]
    write_table(pd.DataFrame(rows, columns=columns), estimates)
