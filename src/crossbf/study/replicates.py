"""A design's replicates: a block of them, and the summary of all."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crossbf.planning.chances import Chances
from crossbf.planning.replicates import COLUMNS, DesignSweep
from crossbf.study.inputs import settings_of
from crossbf.study.plan import Plan
from crossbf.study.run import Task
from crossbf.study.sections import store_report
from crossbf.study.store.files import read_table, write_table
from crossbf.study.summary import summarise


def fit_design_block(plan: Plan, block: str, replicates: Path) -> None:
    """Simulate and analyse one block of a design's replicates."""
    design = DesignSweep(settings_of(plan.task))
    numbers = plan.blocks["fit_design_block"].numbers[block]
    rows = [row for number in numbers for row in design.rows(number)]
    write_table(pd.DataFrame(rows, columns=COLUMNS), replicates)


def summarise_design(task: Task, blocks: Sequence[str], section: Path, files: Path) -> None:
    """Join the blocks, and write the design's report."""
    design = DesignSweep(settings_of(task))
    each = [read_table(file, ["n"]).astype({"n": str}) for file in blocks]
    table = pd.concat(each, ignore_index=True)
    store_report(Chances(design, table).report, section, files)
    # No replicate's Bayes factor is the analysis's own.
    write_table(summarise(task.name, {}), files / "summary.csv")
