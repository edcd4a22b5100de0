"""What orthogonal.stan saves, beside anova.stan, which states the same model for any columns."""

from dataclasses import replace

import numpy as np
from measure import show, timed

# isort: split
from audits import analysis_of
from datasets import SIMULATED, factorial, long

from crossbf.audits.fits import Fits
from crossbf.audits.sweep import Sweep
from crossbf.backends.stan.fit import scratch_folder
from crossbf.backends.stan.source import PROGRAMS

SEEDS = range(1, 9)


def seconds_a_seed(analysis: object, program: str) -> float:
    fits = Fits.of(analysis.in_stan(), ["bridge"], required=True)
    models = {
        label: replace(model, source=PROGRAMS / program)
        for label, model in fits.stan_models().items()
    }
    sweep = Sweep(models, fits.pairs, [], analysis.settings.sampler.sampler, "fitted")

    def fit(seeds: range) -> None:
        for seed in seeds:
            with scratch_folder() as folder:
                sweep.fit(seed, folder)

    fit(range(1))  # compiles
    return timed(lambda: fit(SEEDS))[0] / len(SEEDS)


if __name__ == "__main__":
    frame, roles = factorial(np.random.default_rng(0), between=(2, 3), n=10)
    designs = {
        "the demo's two groups": analysis_of(long(SIMULATED), between="g"),
        "2 x 3 between": analysis_of(frame, **roles),
    }
    programs = ("orthogonal.stan", "anova.stan")
    rows = [
        {"design": name} | {program: seconds_a_seed(analysis, program) for program in programs}
        for name, analysis in designs.items()
    ]
    show("CPU seconds a seed", rows)
