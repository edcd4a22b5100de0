"""A finished sweep's figures: the histogram of its seeds, and the first seed's chains."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crossbf.audits import Bridge
from crossbf.backends.stan.fit import StoredFit
from crossbf.backends.stan.model import Variables
from crossbf.bridge.diagnostics import summarise_chains
from crossbf.report import figures
from crossbf.study.run import Task
from crossbf.study.steps import open_analysis
from crossbf.study.store.files import read_table, write_table
from crossbf.study.summary import CLASSICAL, read_summary

_QUANTILES = {"q2.5": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q97.5": 0.975}


def plot_histogram(
    task: Task, data: Sequence[str], estimates: str, summary: str, first_seed: str, folder: Path
) -> None:
    """Draw the histogram and the traces, and write the first seed's posterior as a table."""
    analysis = open_analysis(task, data)
    headline = analysis.headline
    bridge = next(route for route in analysis.in_stan() if isinstance(route, Bridge))
    seeds, verdicts = read_table(estimates, ["model", "against"]), read_summary(summary)
    swept = list(zip(seeds["model"], seeds["against"], strict=True))
    model, against = headline.names if headline.names in swept else swept[-1]
    audited = model + CLASSICAL if (verdicts["model"] == model + CLASSICAL).any() else model
    seeds, verdicts = (
        table[(table["model"] == name) & (table["against"] == against)]
        for table, name in ((seeds, model), (verdicts, audited))
    )
    histogram = figures.histogram(seeds, verdicts, bridge.histogram_notes)
    figures.save(histogram, folder / "histogram")

    draws, models = {}, {"M1": headline.model, "M0": headline.against}
    for label, in_stan in models.items():
        if (file := Path(first_seed, f"{label}.npz")).exists():
            draws[label] = bridge.programs.of(in_stan).in_data_units(
                StoredFit.load(file).variables()
            )
    names = {label: model.name for label, model in models.items()}
    write_table(posterior_table(draws), folder / "posterior.csv")
    figures.save(figures.traces(draws, names), folder / "trace")


def posterior_table(draws: dict[str, Variables]) -> pd.DataFrame:
    """Summarise each model's draws, with a row a parameter."""
    rows = [
        (model, name, *summarise_chains(values, list(_QUANTILES.values())))
        for model, variables in draws.items()
        for name, values in variables.items()
    ]
    columns = ["model", "parameter", "mean", "mcse", "sd", *_QUANTILES, "ess", "rhat"]
    return pd.DataFrame(rows, columns=columns)
