"""The workflow's steps for one analysis that are more than a single call."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from crossbf.errors import ToolError
from crossbf.study import routes
from crossbf.study.cases import AnovaCase, Case, StanCase, TTestCase, load_data, make_case
from crossbf.study.dataset import Dataset
from crossbf.study.files import PathLike, write_table
from crossbf.study.roles import Settings
from crossbf.study.summary import from_records, summarise, to_records
from crossbf.study.verdicts import Estimate


def prepare(settings: Settings, data_file: PathLike) -> dict[str, Any]:
    """Write the long table, and return what later steps need to know before they open it."""
    case: Case
    data = Dataset(pd.DataFrame())
    if settings["test"] == "stan":
        case = StanCase(settings)
    else:
        data = load_data(settings)
        case = make_case(settings, data)
        write_table(data.frame, data_file)
    seconds, parameters = case.stan_cost()
    return {
        "hypotheses": case.hypotheses,
        "rows": len(data.frame),
        "levels": data.levels,
        "remarks": data.remarks,
        "out_of_reach": case.out_of_reach(),
        "seconds_per_iteration": seconds,
        "parameters": parameters,
    }


def run_bayesfactor(case: Case) -> dict[str, Any]:
    from crossbf.backends import r

    assert isinstance(case, AnovaCase | TTestCase)
    required, versions = routes.is_required(case.settings), {}
    try:
        versions = r.versions()
        estimates = case.bayesfactor(required)
    except r.RFailure as error:
        estimates = [Estimate(*case.hypotheses, doubt=str(error))]
    except ToolError as error:
        if required:
            raise
        estimates = [Estimate(*case.hypotheses, note=str(error))]
    return {"estimates": to_records(estimates), "versions": versions}


def judge_routes(
    name: str,
    settings: Settings,
    plan: Mapping[str, Any],
    *,
    exact: list[dict[str, Any]],
    r: list[dict[str, Any]],
    seeds: pd.DataFrame,
    missing: Mapping[str, str],
) -> pd.DataFrame:
    not_run = {**routes.left_out(settings, plan), **missing}
    wanted = routes.wanted_routes(settings)
    return summarise(
        name, plan["hypotheses"], wanted, from_records(exact), from_records(r), seeds, not_run
    )
