"""The jobs that integrate, call R and judge."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from crossbf.data.dataset import Dataset
from crossbf.data.roles import Roles
from crossbf.kinds import AnovaCase, Case, StanCase, TTestCase, make_case
from crossbf.models.linear.evidence import progress_stream
from crossbf.study.jobs import Job
from crossbf.study.store.files import read_table, write_table
from crossbf.study.summary import from_records, summarise, to_records
from crossbf.study.verdicts import Estimate

ESTIMATE_COLUMNS = [
    *("seed", "route", "log_bf10", "mcse", "log_ml1", "log_ml0"),
    *("rhat", "ess", "divergences", "pareto_k", "reliable", "note", "model", "against"),
]
# The rules open this descriptor on the run's terminal. All other output goes to the job's log.
_TERMINAL = 3


def open_case(job: Job) -> Case:
    settings = job.params["settings"]
    return StanCase(settings) if settings["test"] == "stan" else open_table(job)


def open_table(job: Job) -> AnovaCase | TTestCase:
    """The case, from the table as the run read it."""
    settings, (about,) = job.params["settings"], job.results("table")
    roles = Roles.of(settings)
    labels = [*roles.factors, *filter(None, [roles.subject])]
    frame = read_table(io.BytesIO(job.read("table", "data.csv")), labels)
    for name, levels in about["levels"].items():
        frame[name] = frame[name].cat.set_categories(levels, ordered=True)
    return make_case(settings, Dataset(frame, tuple(about["remarks"])))


@contextmanager
def showing_progress(job: Job) -> Iterator[None]:
    descriptor = _TERMINAL if "CROSSBF_JOBS" in os.environ else 2
    with os.fdopen(descriptor, "w", closefd=False) as terminal:
        progress_stream.set((terminal, f"{Path(job.folder).name}: "))
        yield


def integrate(job: Job, folder: Path) -> dict[str, Any]:
    case = open_table(job)
    with showing_progress(job):
        result = case.result
    if isinstance(case, AnovaCase):
        write_table(case.result.models, folder / "models.csv")
        write_table(case.result.effects, folder / "effects.csv")
    return {"estimates": to_records(case.exact()), "remarks": result.remarks}


def run_bayesfactor(job: Job, folder: Path) -> dict[str, Any]:
    from crossbf.backends import r

    case, versions = open_table(job), r.versions()
    try:
        estimates = case.bayesfactor(job.params["required"])
    except r.RFailure as error:
        estimates = [Estimate(*case.hypotheses, doubt=str(error))]
    return {"estimates": to_records(estimates), "versions": versions}


def judge_routes(job: Job, folder: Path) -> None:
    name, (model, against) = job.params["name"], job.params["compared"]
    rows = (row for block in job.results("blocks") for row in block["rows"])
    seeds = pd.DataFrame(rows, columns=ESTIMATE_COLUMNS).assign(model=model, against=against)
    exact, in_r = (
        [row for result in job.results(role) for row in from_records(result["estimates"])]
        for role in ("exact", "bayesfactor")
    )
    routes, not_run = job.params["routes"], job.params["not_run"]
    summary = summarise(name, (model, against), routes, exact, in_r, seeds, not_run)
    write_table(seeds, folder / "estimates.csv")
    write_table(summary, folder / "summary.csv")


def read_estimates(source: Path | io.BytesIO) -> pd.DataFrame:
    return pd.read_csv(source, dtype={"reliable": bool, "note": str}, float_precision="round_trip")
