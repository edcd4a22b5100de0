"""The jobs that calibrate two programs: fit them to simulated data, and judge the Bayes factors."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crossbf.audits.calibration import fit_replicate, judge, usable
from crossbf.audits.route import Estimate
from crossbf.backends.stan.model import Sampler
from crossbf.engines.calibration import reliability
from crossbf.report import figures
from crossbf.study.fitting import planned_models
from crossbf.study.plan import Plan
from crossbf.study.store.files import write_table
from crossbf.study.summary import read_seeds, write_estimates

_COLUMNS = [
    *("replicate", "truth", "log_bf10", "mcse"),
    *("rhat", "ess", "divergences", "reliable", "note"),
]


def fit_calibration_block(plan: Plan, block: str, replicates: Path) -> None:
    """Simulate and bridge one block of replicates, and write a row for each."""
    settings = plan.task.settings
    models, sampler = planned_models(plan), Sampler(**settings["sampler"])
    rows = [
        fit_replicate(number, plan.calibration_seed, models, sampler, settings["proposal"])
        for number in plan.blocks["fit_calibration_block"].numbers[block]
    ]
    write_table(pd.DataFrame(rows, columns=_COLUMNS), replicates)


def judge_calibration(
    plan: Plan, blocks: Sequence[str], estimates: Path, replicates: Path, figure: Path
) -> None:
    """Join the blocks, and write their table, their figure and the verdict."""
    table = read_seeds(blocks)
    write_table(table, replicates)
    (verdict, note), values = judge(table), usable(table)
    figures.save(figures.reliability({"": reliability(*values)} if values else {}), figure)
    _, model, against = plan.rows[0]
    write_estimates([Estimate(model, against, note=note, verdict=verdict)], estimates)
