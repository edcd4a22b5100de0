"""A design's replicates: a block of them, and the summary of all."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crossbf.analyses.keys.table import TableSettings
from crossbf.replicates.chances import Chances
from crossbf.replicates.studies import PlannedStudies
from crossbf.study.inputs import refuse_changed, settings_of
from crossbf.study.plan import Plan
from crossbf.study.sections import store_report
from crossbf.study.store.files import read_table, write_table
from crossbf.study.summary import summarise


def fit_design_block(plan: Plan, block: str, replicates: Path) -> None:
    """Simulate and analyse one block of a design's replicates."""
    numbers = plan.blocks["fit_design_block"].numbers[block]
    write_table(_studies(plan).replicates(numbers), replicates)


def summarise_design(plan: Plan, blocks: Sequence[str], section: Path, files: Path) -> None:
    """Join the blocks, and write the design's report."""
    each = [read_table(file, ["n", "stopped"]).astype({"n": str}) for file in blocks]
    table = pd.concat(each, ignore_index=True)
    chances = Chances(_studies(plan), table, plan.task.settings["threshold"])
    store_report(chances.report, section, files)
    # No replicate's Bayes factor is the analysis's own.
    write_table(summarise(plan.task.name, {}), files / "summary.csv")


def _studies(plan: Plan) -> PlannedStudies:
    """Each job fits any pilot again, which costs it about as much as one more study."""
    settings = settings_of(plan.task)
    assert isinstance(settings, TableSettings)
    studies = settings.planned_studies()
    refuse_changed(plan.task, plan.inputs)
    return studies
