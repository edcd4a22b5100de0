"""The self-contained HTML report, and the tables of the whole study beside it."""

import base64
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from crossbf.report import tables, wording
from crossbf.study.estimates import read_estimates
from crossbf.study.files import read_json, read_table, write_text
from crossbf.study.layout import RESULTS, Study


def write_page(study: Study, summary: pd.DataFrame, provenance: Mapping[str, Any]) -> None:
    templates = Environment(
        loader=PackageLoader("crossbf.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    analyses = [
        _analysis(study, name, summary[summary["analysis"] == name]) for name in study.analyses
    ]
    page = templates.get_template("report.html").render(analyses=analyses, provenance=provenance)
    write_text(page, RESULTS / "report.html")


def _analysis(study: Study, name: str, rows: pd.DataFrame) -> dict[str, Any]:
    first, folder, test = rows.iloc[0], RESULTS / name, study.analyses[name]["test"]
    if not first["route"]:
        return {"name": name, "failure": first["note"]}

    figures = (
        [] if test == "stan" else ["data", "residuals", "prior_scale", "sequential", "posterior"]
    )
    figures += ["interaction"] * study.has_interactions(name)
    estimates = read_estimates(folder / "estimates.csv")
    sweep = []
    if not estimates.empty:
        figures += ["histogram", "trace"]
        posterior = read_table(folder / "posterior.csv", ["model", "parameter"])
        sweep = [tables.diagnostic_table(estimates), tables.posterior_table(posterior)]
    section = _stan_section(first) if test == "stan" else read_json(folder / "work/section.json")
    return (
        {"findings": [], "remarks": []}
        | section
        | {
            "name": name,
            "failure": "",
            "factors": ""
            if math.isnan(first["log_bf10"])
            else wording.both_factors(first["log_bf10"]),
            "audits": _audits(rows),
            "routes": tables.route_table(rows),
            "sweep": sweep,
            "figures": {figure: _embedded(folder / f"{figure}.png") for figure in figures},
        }
    )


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
