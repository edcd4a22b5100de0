"""The steps that work on an analysis's table: storing it, the exact route, and R."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crossbf.analyses.keys.table import TableSettings
from crossbf.audits.route import Estimate, run_routes
from crossbf.backends import tools
from crossbf.data.dataset import Dataset
from crossbf.errors import ToolError
from crossbf.study.inputs import settings_of
from crossbf.study.run import Task
from crossbf.study.sections import store_report
from crossbf.study.store.files import read_table, stored_json, write_json, write_table
from crossbf.study.summary import write_estimates


def store_data(settings: TableSettings, data: Dataset, table: Path, description: Path) -> None:
    """Write the long table, and all else that is needed to read it back as it is."""
    write_table(data.frame, table)
    described = {name: value for name, value in vars(data).items() if name != "frame"}
    # Which columns of a formula are labels depends on the file, and not on the settings alone.
    labels = dict.fromkeys([*settings.roles.labels, *data.frame.select_dtypes("category")])
    write_json(described | {"levels": data.levels, "labels": list(labels)}, description)


def open_analysis(task: Task, data: Sequence[str]) -> Any:
    """Open the analysis of the files that `store_data` wrote. Users' own programs have none."""
    settings = settings_of(task)
    return settings.open(_read_data(data) if isinstance(settings, TableSettings) else None)


def _read_data(files: Sequence[str]) -> Dataset:
    table, description = files
    described = stored_json(Path(description))
    frame = read_table(table, described.pop("labels"))
    for name, levels in described.pop("levels").items():
        frame[name] = frame[name].cat.set_categories(levels, ordered=True)
    return Dataset(frame, **described)


def integrate_exactly(
    task: Task, data: Sequence[str], estimates: Path, section: Path, files: Path
) -> None:
    """Write the exact route's estimates, and the report that is made of them."""
    settings, dataset = settings_of(task), _read_data(data)
    assert isinstance(settings, TableSettings)
    analysis = settings.open(dataset)
    store_report(settings.report(analysis, dataset), section, files)
    write_estimates(run_routes([analysis.exact()]), estimates)


def run_bayesfactor(task: Task, data: Sequence[str], estimates: Path) -> None:
    """Write R's estimates. If R stops with an error, that is its estimate's doubt."""
    from crossbf.backends.r import RFailure

    if not tools.is_installed("r"):
        raise ToolError(tools.missing_message("r"))
    analysis = open_analysis(task, data)
    try:
        by_route = run_routes(analysis.in_r(), settings_of(task).required)
    except RFailure as error:
        model, against = analysis.headline.names
        by_route = [Estimate(model, against, doubt=str(error))]
    write_estimates(by_route, estimates)
