"""The summary table: a row for each comparison and route, with its verdict."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from crossbf.numerics.arrays import saturating_exp
from crossbf.routes import CALIBRATION, EXACT, Estimate
from crossbf.study.jobs import Job
from crossbf.study.store.files import read_table, write_table
from crossbf.study.verdicts import judge, pool_seeds

_COLUMNS = ["analysis", "model", "against", "route", "log_bf10", "bf10", "error", "verdict", "note"]
_TEXT = ["analysis", "model", "against", "route", "verdict", "note"]
_SEED_COLUMNS = [
    *("seed", "route", "log_bf10", "mcse", "log_ml1", "log_ml0"),
    *("rhat", "ess", "divergences", "pareto_k", "reliable", "note", "model", "against"),
]


def judge_routes(job: Job, folder: Path) -> None:
    params = job.params
    names = [dict(zip(("route", "model", "against"), row, strict=True)) for row in params["swept"]]
    rows = (
        row | name
        for block in job.results("blocks")
        for seed in block["seeds"]
        for row, name in zip(seed, names, strict=True)
    )
    seeds = pd.DataFrame(rows, columns=_SEED_COLUMNS)
    found: dict[str, list[Estimate]] = {route: [] for route in params["routes"]}
    for route in found:
        found[route] += [
            Estimate(**row) for done in job.results(route) for row in done["estimates"]
        ]
    for route, model, against, reason in params["not_run"]:
        if route in found:
            found[route].append(Estimate(model, against, note=reason))
    for (route, *compared), own in seeds.groupby(["route", "model", "against"], sort=False):
        pooled = pool_seeds(own, *compared)
        found[route].append(replace(pooled, note=" ".join([pooled.note, *params["remarks"]])))
    write_table(seeds, folder / "estimates.csv")
    write_table(summarise(params["name"], found), folder / "summary.csv")


def summarise(name: str, found: Mapping[str, list[Estimate]]) -> pd.DataFrame:
    """Judge each route's estimates against the exact ones of the same comparison."""
    exact = {estimate.compared: estimate for estimate in found.get(EXACT.name, ())}
    rows: dict[tuple[str, str], list[Any]] = {}
    for route, estimates in found.items():
        for estimate in estimates:
            reference = None if route == EXACT.name or not exact else exact[estimate.compared]
            row = _row(name, route, estimate, *judge(estimate, reference))
            rows.setdefault(estimate.compared, []).append(row)
    return pd.DataFrame([row for own in rows.values() for row in own], columns=_COLUMNS)


def _row(name: str, route: str, estimate: Estimate, verdict: str, note: str) -> tuple[Any, ...]:
    value = estimate.log_bf10
    return (
        name,
        *estimate.compared,
        route,
        value,
        saturating_exp(value),
        estimate.error,
        verdict,
        note,
    )


def failed_summary(name: str, reason: str) -> pd.DataFrame:
    row = {"analysis": name, "verdict": "not run", "note": f"This analysis failed. {reason}"}
    return pd.DataFrame([row], columns=_COLUMNS)


def read_summary(source: Path | BinaryIO) -> pd.DataFrame:
    table = read_table(source, _TEXT)
    table[_TEXT] = table[_TEXT].astype(object).fillna("")
    return table


def read_estimates(source: Path | BinaryIO) -> pd.DataFrame:
    return read_table(source, ["model", "against"]).astype({"reliable": bool})


def disagreements(summary: pd.DataFrame) -> list[str]:
    return [
        f"In analysis {row.analysis!r}, the {row.route} route disagrees with the "
        f"{'Bayes factor' if row.route == CALIBRATION.name else 'exact value'} "
        f"for [{row.model}] against [{row.against}]. {row.note}"
        for row in summary[summary["verdict"] == "disagrees"].itertuples()
    ]
