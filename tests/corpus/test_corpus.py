"""Every analysis of the corpus keeps its recorded numbers, tables and sentences.

The record is no reference: it shows what a change of the code has changed. To accept a change, run
this file with CROSSBF_RECORD=1, and read the difference in `recorded/`.
"""

import json
import math
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from corpus_analyses import CORPUS
from matplotlib.figure import Figure

import crossbf

RECORDED = Path(__file__).parent / "recorded"
EXACT = 1e-9
# A formula's estimates are quantiles of draws, and state no error.
FROM_DRAWS = 0.12
# Above this error, an analysis's values were sampled.
LEAST_SAMPLED_ERROR = 1e-5
NUMBER = re.compile(r"[-\u2212<]?[\d,]*\.?\d+(e[-+]?\d+| \u00d7 10\S+)?")


def content_of(made):
    """Return what a user would see, as JSON holds it."""
    if isinstance(made, Figure):
        lines = [line.get_ydata() for line in made.axes[0].lines]
        return {
            "log_bf10": [[float(heights[i]) for i in (0, -1)] for heights in lines if len(heights)]
        }
    if isinstance(made, str):
        return {"paragraph": made.replace(crossbf.__version__, "").split("\n\n")}
    if isinstance(made, pd.DataFrame):
        return {"table": json.loads(made.to_json(orient="records", double_precision=15))}
    numbers = made.as_json() if hasattr(made, "as_json") else content_of(made.to_frame())
    return {"numbers": numbers, "printed": repr(made).splitlines(), **content_of(made.summary())}


def leaves(content, path=()):
    if isinstance(content, dict | list):
        for name, part in content.items() if isinstance(content, dict) else enumerate(content):
            yield from leaves(part, (*path, name))
    else:
        yield path, content


def is_error(path):
    return str(path[-1]).startswith("error")


def without_numbers(text):
    return NUMBER.sub("", text).replace("-", "").split()


def agree(path, now, then, tolerance):
    if isinstance(then, str) and tolerance > EXACT:
        return without_numbers(now) == without_numbers(then)
    if not (isinstance(now, float) and isinstance(then, float)):
        return now == then
    if math.isnan(then):
        return math.isnan(now)
    if is_error(path):
        return now <= 2 * then + max(tolerance / 6, 1e-8)
    return math.isclose(now, then, rel_tol=tolerance, abs_tol=tolerance)


def differences(now, then, kind):
    now, then = dict(leaves(now)), dict(leaves(then))
    error = max(
        (value for path, value in then.items() if is_error(path) and isinstance(value, float)),
        default=0,
    )

    def tolerance(path):
        if kind == "formula" and not (error and str(path[-1]).startswith("log_bf")):
            return FROM_DRAWS
        return 6 * error if error > LEAST_SAMPLED_ERROR else EXACT

    return [
        f"{path}: {then.get(path, 'nothing')!r} became {now.get(path, 'nothing')!r}"
        for path in then | now
        if path not in now
        or path not in then
        or not agree(path, now[path], then[path], tolerance(path))
    ]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(kind, name, marks=pytest.mark.xdist_group(f"corpus {kind}"))
        for kind, analyses in CORPUS.items()
        for name in analyses
    ],
)
def test_an_analysis_keeps_its_record(kind, name):
    content = json.loads(json.dumps(content_of(CORPUS[kind][name]()), default=float))
    file = RECORDED / f"{kind}.json"
    record = json.loads(file.read_text()) if file.exists() else {}
    if os.environ.get("CROSSBF_RECORD"):
        lines = (
            f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
            for key, value in (record | {name: content}).items()
        )
        file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        changes = differences(content, record[name], kind)
        assert not changes, "\n".join(changes)


def test_a_change_of_a_number_or_of_a_word_is_seen():
    then = {"log_bf10": 1.0, "error": 1e-12, "paragraph": "There was strong evidence."}
    for change in ({"log_bf10": 1 + 1e-8}, {"error": 1e-3}, {"paragraph": "There was evidence."}):
        assert len(differences(then | change, then, "anova")) == 1
