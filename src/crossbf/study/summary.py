"""The summary table: a row for each comparison and route, with its verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from crossbf.audits import Calibration, Exact
from crossbf.audits.route import Estimate
from crossbf.audits.verdicts import judge, mark_missed_modes, pool_seeds
from crossbf.numerics.arrays import saturating_exp
from crossbf.study.plan import Plan
from crossbf.study.sections import store_report
from crossbf.study.store.files import PathLike, read_table, write_table

_COLUMNS = ["analysis", "model", "against", "route", "log_bf10", "bf10", "error", "verdict", "note"]
_TEXT = ["analysis", "model", "against", "route", "verdict", "note"]
# What follows a model's name in the rows of a classical value that is not reported.
CLASSICAL = " (classical)"
SEED_COLUMNS = [
    *("seed", "route", "log_bf10", "mcse", "log_ml1", "log_ml0"),
    *("rhat", "ess", "divergences", "pareto_k", "reliable", "note", "model", "against"),
]


def aggregate_estimates(
    plan: Plan,
    found_by: Mapping[str, Sequence[str]],
    blocks: Sequence[str],
    estimates: Path,
    summary: Path,
) -> None:
    """Join the blocks of seeds, and judge every route. `found_by` has the other routes' files."""
    task = plan.task
    seeds = read_seeds(blocks) if blocks else pd.DataFrame(columns=SEED_COLUMNS)
    # Fits outlive a change of labels, so their rows are named only here.
    names = plan.rows * seeds["seed"].nunique()
    seeds[["route", "model", "against"]] = pd.DataFrame(
        names, columns=["route", "model", "against"]
    )
    seeds = seeds[SEED_COLUMNS]
    by_route = {route: read_estimates(found_by.get(route, ())) for route in task.routes}
    for route, reason in plan.without_tool.items():
        by_route[route].append(Estimate(*by_route[Exact.name][0].names, note=reason))
    for route, model, against, reason in plan.not_run:
        if route in by_route:
            by_route[route].append(Estimate(model, against, note=reason))
    for (route, *compared), of_route in seeds.groupby(["route", "model", "against"], sort=False):
        marked = mark_missed_modes(of_route)
        seeds.update(marked[["reliable", "note"]])
        pooled = pool_seeds(marked, *compared)
        by_route[route].append(replace(pooled, note=" ".join([pooled.note, *plan.remarks])))
    write_table(seeds, estimates)
    write_table(judged := summarise(task.name, by_route), summary)
    if Exact.name not in by_route:  # so the sweep itself is the result
        from crossbf.results.swept import of_sweep

        cmdstan = task.versions["CmdStan"]
        report = of_sweep(judged, seeds, task.settings, cmdstan, plan.remarks).report
        store_report(report, summary.parent.parent / "section.json", summary.parent)


def summarise(name: str, by_route: Mapping[str, list[Estimate]]) -> pd.DataFrame:
    """Judge each route's estimates against the exact, classical ones of the same comparison."""
    exact = {
        estimate.names: estimate
        for estimate in by_route.get(Exact.name, ())
        if estimate.errors != "robust"
    }
    rows: dict[tuple[str, str], list[tuple[object, ...]]] = {}
    for route, estimates in by_route.items():
        for estimate in estimates:
            reference = None if route == Exact.name or not exact else exact[estimate.names]
            verdict = judge(estimate, reference)
            if (reference or estimate).errors == "classical":
                estimate = replace(estimate, model=estimate.model + CLASSICAL)
            numbers = estimate.log_bf10, saturating_exp(estimate.log_bf10), estimate.error
            row = (name, *estimate.names, route, *numbers, *verdict)
            rows.setdefault(estimate.names, []).append(row)
    return pd.DataFrame(chain.from_iterable(rows.values()), columns=_COLUMNS)


def failed_summary(name: str, reason: str) -> pd.DataFrame:
    """Make the one row of an analysis that failed."""
    row = {"analysis": name, "verdict": "not run", "note": f"This analysis failed. {reason}"}
    return pd.DataFrame([row], columns=_COLUMNS)


def read_summary(source: PathLike) -> pd.DataFrame:
    """Read a summary, with empty text in place of missing text."""
    table = read_table(source, _TEXT)
    table[_TEXT] = table[_TEXT].astype(object).fillna("")
    return table


def read_seeds(files: Iterable[PathLike]) -> pd.DataFrame:
    """Read and join tables of seeds or of replicates."""
    table = pd.concat([read_table(file) for file in files], ignore_index=True)
    return table.astype({"reliable": bool, "note": object}).fillna({"note": ""})


def write_estimates(estimates: Iterable[Estimate], path: Path) -> None:
    """Write a route's estimates, for the job that judges them."""
    write_table(pd.DataFrame(map(asdict, estimates)), path)


def read_estimates(files: Iterable[PathLike]) -> list[Estimate]:
    """Read back what `write_estimates` wrote."""
    text = ["model", "against", "note", "doubt", "verdict", "errors"]
    rows = (row for file in files for _, row in read_table(file, text).iterrows())
    return [Estimate(**row.dropna()) for row in rows]


def disagreements(summary: pd.DataFrame) -> list[str]:
    """Word a message for each audit that disagrees."""
    return [
        f"In analysis {row.analysis!r}, the {row.route} route disagrees with the "
        f"{'Bayes factor' if row.route == Calibration.name else 'exact value'} "
        f"for [{row.model}] against [{row.against}]. {row.note}"
        for row in summary[summary["verdict"] == "disagrees"].itertuples()
    ]
