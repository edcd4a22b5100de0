"""The self-contained HTML report, and the tables of the whole study beside it."""

import base64
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from crossbf.present import tables, wording
from crossbf.study.steps import read_estimates
from crossbf.study.store.files import read_table, write_text
from crossbf.study.summary import read_summary


def write_page(
    parts: list[dict[str, Any]], provenance: Mapping[str, Any], left_out: list[str], path: Path
) -> None:
    templates = Environment(
        loader=PackageLoader("crossbf.present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html")
    write_text(page.render(analyses=parts, provenance=provenance, left_out=left_out), path)


def analysis_part(
    name: str, folder: Path, files: list[str], section: dict[str, Any] | None
) -> dict[str, Any]:
    rows = read_summary(folder / "summary.csv")
    first, estimates = rows.iloc[0], read_estimates(folder / "estimates.csv")
    sweep = []
    if not estimates.empty:
        posterior = read_table(folder / "posterior.csv", ["model", "parameter"])
        sweep = [tables.diagnostic_table(estimates), tables.posterior_table(posterior)]
    figures = [folder / file for file in files if file.endswith(".png")]
    return {
        "findings": [],
        "remarks": [],
        **(section or _stan_section(first)),
        "name": name,
        "failure": None,
        "factors": "" if math.isnan(first["log_bf10"]) else wording.both_factors(first["log_bf10"]),
        "audits": _audits(rows),
        "routes": tables.route_table(rows),
        "sweep": sweep,
        "figures": {figure.stem: _embedded(figure) for figure in figures},
    }


def _stan_section(row: pd.Series) -> dict[str, Any]:
    if row["verdict"] != "reference":
        finding = f"Unreliable: do not report this value. {row['note']}"
        return {"finding": finding, "sentences": [], "tables": []}
    method = "Bridge sampling, with the priors that the two Stan programs state,"
    finding = wording.evidence(row["log_bf10"], row["model"], row["against"])
    sentence = wording.paper_sentence(row["log_bf10"], row["error"], finding, method)
    return {"finding": finding, "sentences": [sentence], "tables": []}


def _audits(rows: pd.DataFrame) -> list[dict[str, str]]:
    """Each audit's worst verdict over the models that it covers."""
    worst_first = ["disagrees", "unreliable", "not run", "agrees", "reference"]
    audits = []
    for route, own in rows[rows["route"] != "exact"].groupby("route", sort=False):
        row = min(own.itertuples(), key=lambda r: worst_first.index(r.verdict))
        reason = row.note if row.verdict in worst_first[:3] else ""
        audits.append(
            {"route": wording.ROUTE_NAMES[route], "verdict": row.verdict, "reason": reason}
        )
    return audits


def _embedded(png: Path) -> str:
    return f"data:image/png;base64,{base64.b64encode(png.read_bytes()).decode()}"
