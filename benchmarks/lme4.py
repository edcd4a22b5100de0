"""Every term's test of some real data sets at default settings, beside lme4 in the same run.

Usage: python benchmarks/lme4.py usual|hard
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import geometric_mean
from typing import NamedTuple

import pandas as pd
from measure import run_r, show, timed

import crossbf


class Case(NamedTuple):
    """A data set of an R package, with its model."""

    package: str
    name: str
    formula: str
    family: str = "gaussian"


USUAL = [
    Case("lme4", "sleepstudy", "Reaction ~ Days + (Days | Subject)"),
    Case("lme4", "cake", "angle ~ recipe * temperature + (1 | recipe:replicate)"),
    Case("datasets", "ChickWeight", "weight ~ Time * Diet + (Time | Chick)"),
    Case("nlme", "Orthodont", "distance ~ age * Sex + (age | Subject)"),
    Case("nlme", "MathAchieve", "MathAch ~ SES + Minority + Sex + (SES | School)"),
    Case("nlme", "Machines", "score ~ Machine + (Machine | Worker)"),
    Case("nlme", "BodyWeight", "weight ~ Time * Diet + (Time | Rat)"),
    Case("nlme", "Milk", "protein ~ Time * Diet + (Time | Cow)"),
    Case(
        "lme4", "VerbAgg", "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)", "binomial"
    ),
    Case("MASS", "bacteria", "y ~ trt + week + (1 | ID)", "binomial"),
    Case("MASS", "epil", "y ~ trt + lbase + (1 | subject)", "poisson"),
    Case("lme4", "grouseticks", "TICKS ~ YEAR + HEIGHT + (1 | BROOD) + (1 | LOCATION)", "poisson"),
]
HARD = [
    Case("lme4", "toenail", "outcome ~ treatment * time + (1 | patientID)", "binomial"),
    Case("lme4", "InstEval", "y ~ service + (1 | s) + (1 | d)"),
]


def in_lme4(cases, repeats):
    """Each case's seconds there, and its data, in which R's factors are categories."""
    theirs = run_r("lme4.R", cases=[case._asdict() for case in cases], repeats=repeats)
    frames = (pd.DataFrame(columns) for columns in theirs["columns"])
    frames = (
        frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        for frame in frames
    )
    return zip(theirs["seconds"], frames, strict=True)


def beside_lme4(case, their_seconds, frame, repeats):
    def tests(**options):
        return crossbf.glm(frame, case.formula, family=case.family, **options).tests

    seconds, found = timed(tests, repeats)
    as_written, _ = timed(lambda: tests(errors="classical"), repeats)
    row = {"data": case.name, "lme4, s": their_seconds, "crossbf, s": seconds}
    row |= {"ratio": seconds / their_seconds, "largest error": found["error"].max()}
    return row | {"classical, s": as_written, "its ratio": as_written / their_seconds}


def usual():
    each = zip(USUAL, in_lme4(USUAL, 3), strict=True)
    rows = [beside_lme4(case, *theirs, 3) for case, theirs in each]
    means = {name: geometric_mean(row[name] for row in rows) for name in ("ratio", "its ratio")}
    show("Twelve data sets", [*rows, {"data": "geometric mean"} | means])


def _with_memory(*arguments):
    row = beside_lme4(*arguments)
    return row | {"MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def hard():
    for case, theirs in zip(HARD, in_lme4(HARD, 1), strict=True):
        with ProcessPoolExecutor(1) as fresh:  # so that each has its own peak of memory
            show(case.formula, [fresh.submit(_with_memory, case, *theirs, 1).result()])


if __name__ == "__main__":
    {part.__name__: part for part in (usual, hard)}[sys.argv[1]]()
