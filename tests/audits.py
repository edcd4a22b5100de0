"""A sweep in this process, without the workflow."""

import pandas as pd

from crossbf.backends.stan.fit import Sampler
from crossbf.backends.stan.marginal import scratch_folder
from crossbf.study.sweep import Sweep


def fit_seeds(case, seeds, routes):
    """A row a seed and route, and the last seed's draws."""
    models = {name: case.stan_model(name == "M1") for name in ("M1", "M0")}
    sweep = Sweep(models, routes, Sampler(**case.settings["sampler"]), case.settings["proposal"])
    rows = []
    for seed in seeds:
        with scratch_folder() as folder:
            fits, new_rows = sweep.fit(seed, folder)
            draws = {name: fitted.variables() for name, fitted in fits.items()}
        rows += new_rows
    return pd.DataFrame(rows), draws
