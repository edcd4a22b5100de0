"""The summary table: a row for each comparison and route, with its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, BinaryIO

import pandas as pd

from crossbf.numerics.arrays import saturating_exp
from crossbf.study.routes import SAMPLED
from crossbf.study.store.files import PathLike, read_table
from crossbf.study.verdicts import Estimate, judge, pool_seeds

COLUMNS = ["analysis", "model", "against", "route", "log_bf10", "bf10", "error", "verdict", "note"]
_TEXT = ["analysis", "model", "against", "route", "verdict", "note"]


def to_records(estimates: Iterable[Estimate]) -> list[dict[str, Any]]:
    return [asdict(estimate) for estimate in estimates]


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Estimate]:
    return [Estimate(**{k: v for k, v in record.items() if v is not None}) for record in records]


def summarise(
    name: str,
    hypotheses: tuple[str, str],
    routes: list[str],
    exact: list[Estimate],
    bayesfactor: list[Estimate],
    seeds: pd.DataFrame,
    not_run: Mapping[str, str],
) -> pd.DataFrame:
    """`not_run` gives the reason for each of `routes` that was left out."""
    found: dict[str, list[Estimate]] = {"exact": exact, "bayesfactor": bayesfactor}
    for route in routes:
        if route in not_run:
            found[route] = [Estimate(*hypotheses, note=not_run[route])]
        elif route in SAMPLED:
            found[route] = [pool_seeds(seeds[seeds["route"] == route], *hypotheses)]

    references = {estimate.model: estimate for estimate in exact}
    rows = []
    for model in references or hypotheses[:1]:
        for route in routes:
            reference = None if route == "exact" else references.get(model)
            rows += [
                _row(name, route, e, *judge(e, reference)) for e in found[route] if e.model == model
            ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _row(name: str, route: str, estimate: Estimate, verdict: str, note: str) -> tuple[Any, ...]:
    value = estimate.log_bf10
    compared = (estimate.model, estimate.against)
    return name, *compared, route, value, saturating_exp(value), estimate.error, verdict, note


def failed_summary(name: str, reason: str) -> pd.DataFrame:
    row = _row(name, "", Estimate("", ""), "not run", f"This analysis failed. {reason}")
    return pd.DataFrame([row], columns=COLUMNS)


def read_summary(path: PathLike | BinaryIO) -> pd.DataFrame:
    table = read_table(path, _TEXT)
    table[_TEXT] = table[_TEXT].astype(object).fillna("")
    return table


def disagreements(summary: pd.DataFrame) -> list[str]:
    return [
        f"In analysis {row.analysis!r}, the {row.route} route disagrees with the exact value "
        f"for [{row.model}] against [{row.against}]. {row.note}"
        for row in summary[summary["verdict"] == "disagrees"].itertuples()
    ]
