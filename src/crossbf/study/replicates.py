"""The jobs of a design's replicates: a block of them, and the summary of all."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossbf.kinds import analysis_settings
from crossbf.study.jobs import Job
from crossbf.study.steps import write_output
from crossbf.study.store.files import write_table
from crossbf.study.summary import summarise

if TYPE_CHECKING:
    from crossbf.kinds.design_sweep import DesignSweep


def _sweep(job: Job) -> "DesignSweep":
    sweep = analysis_settings(job.params["settings"], "the job").design_sweep()
    assert sweep is not None
    return sweep


def fit_step(job: Job, folder: Path) -> list[Any]:
    sweep = _sweep(job)
    return [row for number in job.params["seeds"] for row in sweep.rows(number)]


def summarise_step(job: Job, folder: Path) -> dict[str, Any]:
    sweep = _sweep(job)
    chances = sweep.summarised(row for block in job.results("blocks") for row in block)
    for output in sweep.outputs():
        write_output(output.name, output.make(chances), folder)
    # No replicate's Bayes factor is the analysis's own.
    write_table(summarise("", {}), folder / "summary.csv")
    return {"section": chances.section()}
