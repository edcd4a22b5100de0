"""Results for a person at a terminal."""

import sys

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crossbf.inference.anova import AnovaResult
from crossbf.inference.records import format_bf
from crossbf.inference.ttest import TTestResult
from crossbf.report import tables, wording
from crossbf.study.descriptives import Groups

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
    test = "ttest" if isinstance(result, TTestResult) else "anova"
    _line(console, wording.both_factors(result.log_bf10), "bold")
    _line(console, f"{wording.evidence(result.log_bf10, result.model, result.against, test)}.")
    _line(console, "")
    _line(console, f"M1:     {result.model}")
    _line(console, f"M0:     {result.against}")
    _line(console, f"Prior:  {result.prior}")
    _line(
        console,
        f"Error:  {wording.error_in_words(result.error)} (log BF10 = {result.log_bf10:.6g})",
    )
    if isinstance(result, TTestResult):
        _line(console, f"Effect: {result.effect_size}, in SDs; t({result.df:g}) = {result.t:.4g}")
    if groups is not None:
        _line(console, f"Rows:   {groups.account}")
        _table(console, tables.group_table(groups))
        if groups.variance_notice:
            _line(console, "")
            _line(console, groups.variance_notice, "yellow")
    if isinstance(result, AnovaResult) and len(result.effects) > 1:
        _table(console, tables.effect_table(result.effects))
        _table(console, tables.model_table(result.models))


def print_summary(summary: pd.DataFrame) -> None:
    """Each analysis's first comparison, and any other row that needs a look."""
    console = _console()
    summary = summary[summary["route"] != ""]
    headline = summary["model"] == summary.groupby("analysis")["model"].transform("first")
    doubtful = ~summary["verdict"].isin(["reference", "agrees"])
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
        title = f"{name}: [{first['model']}] against [{first['against']}]"
        header = ["Route", "Verdict", "BF10", "Error (log)"]
        _table(console, {"title": title, "header": header, "rows": rows, "n_text": 2})
        for row in (
            shown[shown["verdict"].isin(["not run", "unreliable"])]
            .drop_duplicates("route")
            .itertuples()
        ):
            _line(console, f"{row.route} ({row.verdict}): {row.note}")
    _line(console, "")
