"""An analysis's first job. It reads the user's files, once, and gives each later job its key."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import ROUTES, Exact, InR
from crossbf.backends import tools
from crossbf.study.inputs import hash_inputs, refuse_changed, settings_of
from crossbf.study.plan import Plan
from crossbf.study.planner import Planner
from crossbf.study.run import Task
from crossbf.study.steps import open_analysis, store_data
from crossbf.study.store.fingerprints import fingerprint


def write_data(
    task: Task, table: Path, description: Path, plan_file: Path, stan_data: Path
) -> None:
    """Simulate or read the long table, check that it can be analysed, and plan its jobs."""
    settings = settings_of(task)
    assert isinstance(settings, TableSettings)
    with _planning(task, plan_file) as plan:
        store_data(settings, settings.load(), table, description)
        analysis = open_analysis(task, [str(table), str(description)])
        plan.keys["integrate_exactly"] = plan.key_of_data()
        if InR.name in task.routes:
            _add_r(plan, settings.required)
        if any(ROUTES[route].sampled for route in task.routes):
            Planner(plan, stan_data).add_routes(analysis.in_stan())


def plan_fits(task: Task, plan_file: Path, stan_data: Path) -> None:
    """Plan an analysis that has no table: a design's replicates, or a user's own programs."""
    with _planning(task, plan_file) as plan:
        if Exact.name in task.routes:
            Planner(plan, stan_data).add_design()
        else:
            Planner(plan, stan_data).add_routes(open_analysis(task, []).in_stan())


@contextmanager
def _planning(task: Task, plan_file: Path) -> Iterator[Plan]:
    """Yield a plan to fill in. It is written only if its hashes are those of what was read."""
    plan = Plan(task, hash_inputs(task))
    yield plan
    refuse_changed(task, plan.inputs)

    # The rules that sum up depend on everything.
    given = [task.name, task.settings, task.repeats, task.installed, task.versions]
    plan.fingerprint = fingerprint(plan.key_of_data(), plan.keys, given)
    rules = ["summarise_design" if "fit_design_block" in plan.blocks else "aggregate_estimates"]
    rules += ["plot_histogram"] * ("bridge_sample" in plan.blocks)
    rules += ["judge_calibration"] * ("fit_calibration_block" in plan.blocks)
    plan.keys |= dict.fromkeys(rules, plan.fingerprint)
    plan.write(plan_file)


def _add_r(plan: Plan, required: bool) -> None:
    task = plan.task
    key = fingerprint(plan.key_of_data(), required, *map(task.versions.get, ("R", "BayesFactor")))
    is_stored = (plan.job_folder("run_bayesfactor", {"key": key}) / "estimates.csv").exists()
    if is_stored or required or "r" in task.installed:
        plan.keys["run_bayesfactor"] = key
    else:
        plan.without_tool[InR.name] = tools.missing_message("r")
