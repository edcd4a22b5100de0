"""Result tables as rows of text, for the terminal and the page alike."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NotRequired, TypedDict

import pandas as pd

from crossbf.audits import ROUTES
from crossbf.data.descriptives import Groups
from crossbf.data.transforms import TRANSFORMS
from crossbf.records import error_in_words, format_bf
from crossbf.report.wording import for_or_against, printable

_MAX_ROWS = 64
_MAX_MODELS = 20
_EQUALLY_LIKELY = "All models were equally likely beforehand."

NOT_TO_REPORT = "Do not report this table, as the robust tests above differ from it."


class TextTable(TypedDict):
    """A table as text, with its title. The first `n_text` columns are words, the rest numbers.

    `advice` tells the analyst how to read it, and stays out of the tables for a paper.
    A `note` stands under it there too.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    n_text: int
    advice: str
    note: NotRequired[str]


def number(value: float, digits: int = 4) -> str:
    """Format a number to so many significant digits. A missing one is blank."""
    return "" if math.isnan(value) else f"{value:.{digits}g}"


def probability(value: float) -> str:
    """Format a probability, without rounding it to 0 or 1."""
    if value < 0.001:
        return "<0.001"
    return ">0.999" if value > 0.999 else f"{value:.3f}"


def _percent(error: float) -> str:
    if math.isnan(error):
        return ""
    return "<0.0001%" if error < 1e-6 else error_in_words(error)


def text_table(title: str, columns: dict[str, Any], n_text: int = 1, advice: str = "") -> TextTable:
    """Make a table of columns, by their headers. Spaces around a header only keep it unique."""
    rows = [list(map(str, row)) for row in zip(*columns.values(), strict=True)]
    header = list(map(str.strip, columns))
    return {"title": title, "header": header, "rows": rows, "n_text": n_text, "advice": advice}


def _first(title: str, shown: int, total: int, which: str = "first") -> str:
    return title if shown == total else f"{title}: the {which} {shown} of {total:,}"


def beside_spread(value: float, spread: float) -> str:
    """Format a value with the decimals that show three digits of `spread`, so columns line up."""
    decimals = 2 - math.floor(math.log10(spread)) if 0 < spread < math.inf else math.inf
    if decimals < 9 and abs(value) < 1e12:
        return f"{value:z.{max(decimals, 0)}f}"
    extra = math.log10(abs(value) / spread) if abs(value) > 0 and spread > 0 else 0
    return number(value, min(4 + max(int(extra), 0), 15))


def effects_excluding(null: float, estimates: pd.DataFrame) -> list[str]:
    """List the `effect` of each row whose interval from `lower` to `upper` leaves out `null`."""
    return estimates["effect"][(estimates["lower"] > null) | (estimates["upper"] < null)].tolist()


def interval_columns(estimates: pd.DataFrame, name: str = "Estimate") -> dict[str, list[str]]:
    """Format the columns `median`, `lower` and `upper`, all with the same decimals."""
    narrowest = (estimates["upper"] - estimates["lower"]).min()
    medians, lower, upper = (
        [beside_spread(value, narrowest) for value in estimates[column]]
        for column in ("median", "lower", "upper")
    )
    intervals = [f"[{low}, {high}]" if low else "" for low, high in zip(lower, upper, strict=True)]
    return {name: medians, "95% credible interval": intervals}


def intervals_by_row(estimates: pd.DataFrame, name: str = "Estimate") -> pd.DataFrame:
    """Format as `interval_columns` does, for rows that each have units of their own."""
    rows = (interval_columns(estimates.loc[[row]], name) for row in estimates.index)
    return pd.concat(map(pd.DataFrame, rows))


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the factors in a table's index into columns, and put all text before the numbers."""
    labels = pd.DataFrame(index=table.index)
    for place, name in enumerate(table.index.names):
        if name is not None:
            labels[free_name(name, [*table, *labels])] = table.index.get_level_values(place)
    return text_first(pd.concat([table, labels], axis=1).reset_index(drop=True))


def free_name(factor: str, taken: Collection[str]) -> str:
    """Name a factor's column, with a mark if one of the results' own columns has its name."""
    return free_name(f"{factor} (factor)", taken) if factor in taken else factor


def text_first(table: pd.DataFrame) -> pd.DataFrame:
    """Put a table's columns of text before those of numbers."""
    return table[sorted(table, key=lambda name: pd.api.types.is_numeric_dtype(table[name]))]


def group_table(groups: Groups) -> TextTable:
    """Show each group's n, mean, SD and range."""
    table = groups.described.head(_MAX_ROWS)
    labels = pd.DataFrame(map(groups.levels_of, range(len(table)))).fillna("").add_suffix(" ")
    columns = {**labels, "n": table["n"].map("{:,}".format)}
    spread = table["sd"][table["sd"] > 0].min()
    shown = {"M": "mean", "SD": "sd"}
    if groups.unranked is not None:
        shown = {"Mdn": "median", "Q1": "q1", "Q3": "q3"}
    for header, name in (shown | {"Min": "min", "Max": "max"}).items():
        columns[header] = [beside_spread(value, spread) for value in table[name]]
    title = "Descriptive statistics"
    if back := TRANSFORMS.get(groups.transform or ""):
        means = back.inverse(table["mean"])
        columns[back.mean.capitalize()] = [beside_spread(value, means.min()) for value in means]
        title += f" of the {back.name}s"
    return text_table(_first(title, len(table), len(groups.table)), columns, labels.shape[1])


def as_frame(table: TextTable) -> pd.DataFrame:
    """Turn a table into a DataFrame of printable text."""
    return pd.DataFrame(table["rows"], columns=table["header"]).map(printable)


def as_text(table: TextTable) -> str:
    """Lay a table out in plain text, under its title."""
    lines = ["", printable(table["title"]), as_frame(table).to_string(index=False)]
    return "\n".join([*lines, table["advice"]] if table["advice"] else lines)


def response_table(responses: pd.DataFrame) -> TextTable:
    """Show the evidence for each response and effect."""
    values = responses["log_bf10"]
    model = responses["variances"].map({"equal": "", "unequal": ", with unequal variances"})
    model += responses["errors"].map({"classical": "", "robust": " (robust)"})
    columns = {
        "Response": responses["response"],
        "Effect": responses["effect"] + model,
        "Evidence": values.map(for_or_against),
        "Estimate of": responses["size"].str.rstrip(","),
        "BF10": values.map(format_bf),
        **intervals_by_row(responses),
        "N": responses["n"].map("{:,}".format),
    }
    if (is_robust := responses["errors"] == "robust").any():
        columns["Classical BF10"] = responses["log_bf10_classical"].where(is_robust).map(format_bf)
    # The title names once what all rows share.
    title = "The evidence for each effect, by response"
    if responses["effect"].nunique() == 1:
        title = f"The evidence for {responses['effect'].iloc[0]}, by response"
        columns["Response"] += model
        del columns["Effect"]
    if responses["size"].nunique() == 1:
        title += f", with the {columns.pop('Estimate of').iloc[0]}"
    return text_table(title, columns, list(columns).index("BF10"))


def model_table(models: pd.DataFrame, total: int = 0) -> TextTable:
    """Show the best models, of `total` if `models` does not have them all."""
    table = models.head(_MAX_MODELS)
    columns = {
        "Model": table["model"],
        "BF against null": table["log_bf10"].map(format_bf),
        "BF against best": table["log_bf_best"].map(format_bf),
        "Posterior probability": table["probability"].map(probability),
        "Error": table["error"].map(_percent),
    }
    title = _first("Comparison of models", len(table), total or len(models), "best")
    advice = "A model's BF is not evidence for each of its terms."
    return text_table(title, columns, advice=advice) | {"note": _EQUALLY_LIKELY}


def effect_table(tests: pd.DataFrame) -> TextTable:
    """Show each effect's test."""
    columns = {
        "Effect": tests["effect"],
        "BF10": tests["log_bf10"].map(format_bf),
        "BF01": (-tests["log_bf10"]).map(format_bf),
        "Error": tests["error"].map(_percent),
    }
    return text_table("Bayes factors for each effect", columns)


def inclusion_table(effects: pd.DataFrame) -> TextTable:
    """Show JASP's inclusion factors."""
    columns = {
        "Effect": effects["effect"],
        "BF, matched models": effects["log_bf_matched"].map(format_bf),
        "BF, all models": effects["log_bf_inclusion"].map(format_bf),
        "Error": effects[["error_inclusion", "error_matched"]].max(axis=1).map(_percent),
    }
    advice = "These are JASP's, for comparison. Beside an interaction they can mislead."
    return text_table("Inclusion Bayes factors", columns, advice=advice) | {"note": _EQUALLY_LIKELY}


def route_table(summary: pd.DataFrame) -> TextTable:
    """Show each route's value and verdict, for every comparison."""
    titles = [ROUTES[route].title for route in summary["route"]]
    columns = _by_comparison(summary, Route=titles, Verdict=summary["verdict"], Why=summary["note"])
    return text_table("Each route's value", columns, len(columns) - 2)


def _by_comparison(summary: pd.DataFrame, **words: Iterable[str]) -> dict[str, Any]:
    """Give a summary's columns: the models where they vary, these `words`, and two of numbers."""
    varying = [name for name in ("model", "against") if summary[name].nunique() > 1]
    return {
        **{name.capitalize(): summary[name] for name in varying},
        **words,
        "BF10": [format_bf(value, 6) for value in summary["log_bf10"]],
        "Error": summary["error"].map(_percent),
    }


def verdict_table(summary: pd.DataFrame) -> TextTable:
    """Show the first model's audited comparisons, and any other row that needs a look."""
    first = next(summary.itertuples())
    model, against = first.model, first.against
    of_model = summary["model"] == model
    agreed = summary.loc[of_model & (summary["verdict"] == "agrees"), "against"]
    audited = summary["against"].isin([against, *agreed])
    is_shown = (of_model & audited) | summary["verdict"].isin(["disagrees", "unreliable"])
    # A route that audits only other comparisons shows the first of them, beside its exact value.
    unseen = summary[~summary["route"].isin(summary.loc[is_shown, "route"])]
    for row in unseen.drop_duplicates("route").itertuples():
        is_shown |= (summary["model"] == row.model) & (summary["against"] == row.against)
    shown = summary[is_shown]
    columns = _by_comparison(shown, Route=shown["route"], Verdict=shown["verdict"])
    title = "Cross-checks" if "Model" in columns else f"Cross-check of [{model}]"
    title += "" if columns.keys() & {"Model", "Against"} else f" against [{against}]"
    return text_table(title, columns, len(columns) - 2)


def diagnostic_table(estimates: pd.DataFrame) -> TextTable:
    """Show how each sampled route fared over the seeds."""
    routes = estimates.groupby(["route", "model"], sort=False, observed=True)
    several = estimates["model"].nunique() > 1
    columns = {
        "Route": [
            f"{ROUTES[route].title}: {model}" if several else ROUTES[route].title
            for route, model in routes.size().index
        ],
        "Reliable seeds": [f"{seeds.sum():,}/{len(seeds):,}" for _, seeds in routes["reliable"]],
        "SD of log BF10": [number(value, 2) for value in routes["log_bf10"].std()],
        "Median MCSE": [number(value, 2) for value in routes["mcse"].median()],
        "Largest R-hat": routes["rhat"].max().map("{:.3f}".format),
        "Smallest ESS": routes["ess"].min().map("{:,.0f}".format),
        "Divergences": routes["divergences"].sum().map("{:,}".format),
        "Median Pareto k": [number(value, 2) for value in routes["pareto_k"].median()],
    }
    return text_table("Diagnostics over all seeds", columns)


def posterior_table(posterior: pd.DataFrame) -> TextTable:
    """Show the first seed's posterior, for the first parameters of each model."""
    table = posterior.groupby("model", sort=False, observed=True).head(_MAX_MODELS)
    columns = {"Model": table["model"], "Parameter": table["parameter"]}
    spread = table["q75"] - table["q25"]
    for name, key in {"Median": "median", "2.5%": "q2.5", "97.5%": "q97.5"}.items():
        columns[name] = list(map(beside_spread, table[key], spread))
    columns["ESS"] = ["" if math.isnan(value) else f"{value:,.0f}" for value in table["ess"]]
    columns["R-hat"] = ["" if math.isnan(value) else f"{value:.3f}" for value in table["rhat"]]
    title = "The first seed's draws, under each model's own restrictions"
    return text_table(_first(title, len(table), len(posterior)), columns, 2)
