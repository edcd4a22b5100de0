"""The first seed's draws: summarised, and thinned for the plots."""

import io

import numpy as np
import pandas as pd

from crossbf.kinds import Case
from crossbf.numerics.arrays import Floats
from crossbf.study.jobs import Job, opened

DrawsByModel = dict[str, dict[str, Floats]]

_SHOWN_VARIABLES = 8
_SHOWN_DRAWS = 2000
_QUANTILES = {"q2.5": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q97.5": 0.975}
_COLUMNS = ["model", "parameter", "mean", "mcse", "sd", *_QUANTILES, "ess", "rhat"]


def posterior_table(draws: DrawsByModel) -> pd.DataFrame:
    from crossbf.bridge.diagnostics import summarise_chains

    rows = [
        (model, name, *summarise_chains(values, list(_QUANTILES.values())))
        for model, variables in draws.items()
        for name, values in variables.items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def first_draws(job: Job, case: Case) -> DrawsByModel:
    """Each fitted model's draws, in the data's units."""
    draws = {}
    with opened(job.needs["first"][0]) as archive:
        for model in ("M1", "M0"):
            if f"_{model}.npz" in archive.namelist():
                stored = np.load(io.BytesIO(archive.read(f"_{model}.npz")))
                variables = dict(zip(stored["names"].tolist(), stored["values"], strict=True))
                draws[model] = case.stan_model(model == "M1").in_data_units(variables)
    return {model: variables for model, variables in draws.items() if variables}


def thinned(draws: DrawsByModel) -> DrawsByModel:
    """What a trace plot can show: each model's first variables, and not all of their draws."""
    return {
        model: {
            name: values[:, :: -(-values.shape[1] // _SHOWN_DRAWS)]
            for name, values in list(variables.items())[:_SHOWN_VARIABLES]
        }
        for model, variables in draws.items()
    }
