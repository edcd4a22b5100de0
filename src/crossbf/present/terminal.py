"""Results for a person at a terminal."""

import sys
from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crossbf.data.descriptives import Groups
from crossbf.kinds.anova.result import MATCHED, AnovaResult
from crossbf.kinds.ttest.result import TTestResult
from crossbf.present import tables, wording
from crossbf.records import format_bf

_PIPE_WIDTH = 110


def _console() -> Console:
    """Labels are never read as markup, and a pipe gets whole lines."""
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def _line(console: Console, text: str, style: str = "") -> None:
    console.print(Text(wording.printable(text), style), soft_wrap=True)


def _table(console: Console, content: tables.TextTable) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, name in enumerate(content["header"]):
        table.add_column(
            name, justify="left" if i < content["n_text"] else "right", overflow="fold"
        )
    for row in content["rows"]:
        table.add_row(*(Text(wording.printable(cell)) for cell in row))
    _line(console, "")
    _line(console, content["title"], "bold")
    console.print(table)


def print_result(result: AnovaResult | TTestResult, groups: Groups | None) -> None:
    console = _console()
    if isinstance(result, AnovaResult) and result.is_factorial:
        for finding in result.findings:
            _line(console, finding, "bold")
        _line(console, MATCHED)
        error = wording.error_in_words(result.effects["error_matched"].max())
        facts = {"Prior": result.prior, "Error": error}
        more = [tables.effect_table(result.effects), tables.model_table(result.models)]
    else:
        finding = (
            result.finding
            if isinstance(result, TTestResult)
            else wording.one_way_finding(result.log_bf10, result.model)
        )
        _line(console, wording.both_factors(result.log_bf10), "bold")
        _line(console, f"{finding}.")
        error = f"{wording.error_in_words(result.error)} (log BF10 = {result.log_bf10:.6g})"
        facts = {"M1": result.model, "M0": result.against, "Prior": result.prior, "Error": error}
        more = []
    if isinstance(result, TTestResult):
        facts["Effect"] = f"{result.estimate}; t({result.df:g}) = {result.t:.4g}"
    if groups is not None:
        facts["Rows"] = groups.account
        more.insert(0, tables.group_table(groups))
    _line(console, "")
    for name, text in facts.items():
        _line(console, f"{name + ':':8}{text}")
    for remark in result.remarks:
        _line(console, f"Note:   {remark}", "yellow")
    for table in more:
        _table(console, table)


def print_summary(summary: pd.DataFrame, sections: Mapping[str, Any]) -> None:
    """Each analysis's findings, the audits of its first comparison, and rows that need a look."""
    console = _console()
    summary = summary[summary["route"] != ""]
    headline = summary["model"] == summary.groupby("analysis")["model"].transform("first")
    doubtful = summary["verdict"].isin(["disagrees", "unreliable"])
    for name, shown in summary[headline | doubtful].groupby("analysis", sort=False):
        first = shown.iloc[0]
        rows = [
            [
                row.route if row.model == first["model"] else f"{row.route} ({row.model})",
                row.verdict,
                format_bf(row.log_bf10, 6),
                tables.number(row.error, 2),
            ]
            for row in shown.itertuples()
        ]
        section = sections.get(str(name), {})
        _line(console, "")
        _line(console, str(name), "bold underline")
        for finding in section.get("findings") or filter(None, [section.get("finding")]):
            _line(console, finding, "bold")
        for remark in section.get("remarks", ()):
            _line(console, f"Note: {remark}", "yellow")
        title = f"Cross-check of [{first['model']}] against [{first['against']}]"
        header = ["Route", "Verdict", "BF10", "Error (log)"]
        _table(console, {"title": title, "header": header, "rows": rows, "n_text": 2})
        for row in (
            shown[shown["verdict"].isin(["not run", "unreliable"])]
            .drop_duplicates("route")
            .itertuples()
        ):
            _line(console, f"{row.route} ({row.verdict}): {row.note}")
    _line(console, "")
