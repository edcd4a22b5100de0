"""The first seed's draws: stored for the plots, and summarised."""

import numpy as np
import pandas as pd

from crossbf.inference.arrays import Floats
from crossbf.study.files import PathLike, replacing

DrawsByModel = dict[str, dict[str, Floats]]

_STORED_VARIABLES = 8
_STORED_DRAWS = 2000
_QUANTILES = {"q2.5": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q97.5": 0.975}
_COLUMNS = ["model", "parameter", "mean", "mcse", "sd", *_QUANTILES, "ess", "rhat"]


def posterior_table(draws: DrawsByModel) -> pd.DataFrame:
    from crossbf.inference.diagnostics import summarise_chains

    rows = [
        (model, name, *summarise_chains(values, list(_QUANTILES.values())))
        for model, variables in draws.items()
        for name, values in variables.items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def save_draws(draws: DrawsByModel, path: PathLike) -> None:
    """Keep what a trace plot can show: each model's first variables, thinned."""
    names, arrays = [], []
    for model, variables in draws.items():
        for name, values in list(variables.items())[:_STORED_VARIABLES]:
            names.append((model, name))
            arrays.append(values[:, :: -(-values.shape[1] // _STORED_DRAWS)])
    with replacing(path) as partial:
        np.savez(partial, names=np.array(names, dtype=str), values=np.array(arrays))


def load_draws(path: PathLike) -> DrawsByModel:
    draws: DrawsByModel = {}
    with np.load(path) as stored:
        for (model, name), values in zip(stored["names"], stored["values"], strict=True):
            draws.setdefault(str(model), {})[str(name)] = values
    return draws
