"""Regression and items beside R."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import show, timed, watch

# isort: split
from audits import analysis_of
from datasets import crossed

import crossbf

ITEMS = {"within": "c", "subject": "s", "item": "i"}
SIZES = {
    "15 predictors, 200 rows": (200, 15),
    "15 predictors, 2,000 rows": (2000, 15),
    "20 predictors, 200 rows": (200, 20),
    "60 subjects by 120 items": (60, 120),
    "60 subjects by 1,200 items": (60, 1200),
    "190 subjects by 380 items": (190, 380),
}


def table(name: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    if "items" in name:
        return crossed(rng, *SIZES[name], keep=0.95)
    x = rng.normal(size=SIZES[name]) + rng.normal(size=(SIZES[name][0], 1))
    return pd.DataFrame(x).add_prefix("x").assign(y=rng.normal(0.3 * x[:, :3].sum(axis=1)))


def analyse(name: str, frame: pd.DataFrame):
    if "items" in name:
        return crossbf.anova(frame, "y", **ITEMS)
    result = crossbf.regression(frame, "y", list(frame)[:-1], errors="classical")
    assert len(result.models) > len(result.effects)  # both tables are made on first use
    return result


def in_r(name: str, frame: pd.DataFrame) -> float:
    """The full model's log Bayes factor, from one default run of all models."""
    from crossbf.analyses.anova.r_calls import anova_bf
    from crossbf.backends import r

    if "items" in name:
        design = analysis_of(frame, **ITEMS).design
        return anova_bf(design, [design.terms], range(1))[0].item()
    session = r.session()
    data = session.DataFrame({column: session.FloatVector(frame[column]) for column in frame})
    found = r.call("regressionBF", session.Formula("y ~ ."), data, progress=False)
    return list(r.table(found).values())[-1][0]


def speed() -> None:
    rows = []
    for name in SIZES:
        with TemporaryDirectory() as folder:
            usage = watch([sys.executable, Path(__file__).resolve(), "--alone", name], Path(folder))
            seconds, value, error = json.loads((Path(folder) / "value.json").read_text())
        rows.append(
            {"all models of": name, "CPU s": seconds, "MB": usage.megabytes, "error": error}
        )
        if name in ("15 predictors, 200 rows", "60 subjects by 120 items"):
            theirs, found = timed(lambda: in_r(name, table(name)))  # noqa: B023
            rows[-1] |= {"R, s": theirs, "ratio": theirs / seconds, "R's miss": abs(found - value)}
    show("Memory is that of the whole process", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", choices=SIZES, help="one case, for its memory")
    arguments = parser.parse_args()
    if name := arguments.alone:
        frame = table(name)
        analyse(
            name, frame[:100] if "predictors" in name else crossed(np.random.default_rng(0), 4, 4)
        )
        seconds, result = timed(lambda: analyse(name, frame))
        Path("value.json").write_text(json.dumps([seconds, result.log_bf10, result.error]))
    else:
        speed()
