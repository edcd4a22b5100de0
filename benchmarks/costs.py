"""Each cost model's prediction beside the measured time, and what each speed hack saves."""

from functools import partial

import numpy as np
from measure import show, timed

# isort: split
from audits import analysis_of, fit_seeds
from datasets import SIMULATED, factorial, long

from crossbf.analyses.anova import r_calls
from crossbf.engines.cells.clusters import invert
from crossbf.engines.cells.evidence import expected_seconds, log_evidence
from crossbf.model.effects import marginal_models

SHAPES = [((2, 3), (), 10), ((2,), (3,), 15), ((), (2, 2), 12), ((2,), (2, 2), 6)]


def row(name: str, model: str, predicted: float, work: object) -> dict:
    measured = timed(work)[0]
    return {
        "case": name,
        "model": model,
        "s": measured,
        "predicted / measured": predicted / measured,
    }


def seed_row(name: str, analysis: object) -> dict:
    fit_seeds(analysis, [1], ["bridge"])  # compiles
    sampler = analysis.settings.sampler
    predicted = (
        sampler.chains * (sampler.warmup + sampler.draws) * analysis.in_stan()[0].programs.seconds
    )
    return row(name, "a seed in Stan", predicted, lambda: fit_seeds(analysis, [2], ["bridge"]))


def rows_of(between: tuple, within: tuple, n: int) -> list[dict]:
    frame, roles = factorial(np.random.default_rng(0), between, within, n=n, keep=0.9)
    analysis, name = analysis_of(frame, **roles), f"{between} x {within}, n = {n}"
    design, models = analysis.design, marginal_models(analysis.design.terms)
    full, integrate = models[-1:], partial(log_evidence, design, models)
    integrate()  # imports
    r_calls.anova_bf(design, full, range(1))
    return [
        row(name, "exact", expected_seconds(design, len(models)), integrate),
        seed_row(name, analysis),
        row(
            name,
            "R",
            r_calls.anova_seconds(design, 1),
            lambda: r_calls.anova_bf(design, full, range(1)),
        ),
    ]


def hacks() -> list[dict]:
    root = np.random.default_rng(0).normal(size=(20, 2000, 4, 4))
    matrices = root @ root.mT + np.eye(4)
    last = np.moveaxis(matrices, 1, -1)
    lapack = timed(lambda: (np.linalg.inv(matrices), np.linalg.slogdet(matrices)), 5)[0]
    sweep = timed(lambda: invert(last.copy()), 5)[0]

    return [{"hack": "the sweep operator, for LAPACK", "with": sweep, "without": lapack}]


if __name__ == "__main__":
    rows = [one for shape in SHAPES for one in rows_of(*shape)]
    rows.append(seed_row("t-test", analysis_of(long(SIMULATED), test="ttest", group="g")))
    rows.append(seed_row("classic", analysis_of(long(SIMULATED), between="g", recipe="classic")))
    show("Cost models", rows)
    show("Speed hacks, in CPU seconds", hacks())
