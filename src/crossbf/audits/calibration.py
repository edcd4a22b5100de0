"""Calibration: bridge two models to data drawn from one of them, and judge many such replicates."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.audits.sweep import Row, Sweep
from crossbf.audits.verdicts import MAX_UNRELIABLE_SHARE
from crossbf.backends.stan.fit import posterior_of, scratch_folder
from crossbf.backends.stan.model import Sampler, StanModel
from crossbf.engines import calibration
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats
from crossbf.records import format_bf

_MAX_FAILED_SHARE = 0.02
# A calibration agrees only if it rules out a factor of this size.
_VISIBLE_FACTOR = 3


def fit_replicate(
    number: int, seed: int, models: Mapping[str, StanModel], sampler: Sampler, proposal: str
) -> Row:
    """Draw one data set, and bridge both models to it.

    `models` has M1 and M0, and their simulators as simulate_M1 and simulate_M0.
    """
    # Taking turns leaves less to chance than drawing the model.
    truth = "M1" if number % 2 else "M0"
    simulator = models[f"simulate_{truth}"]
    data_seed, fit_seed = np.random.default_rng([seed, number]).integers(2**31, size=2).tolist()
    with scratch_folder() as scratch:
        drawn = posterior_of(simulator, data_seed, scratch / "drawn").generated()
        label = f"the data of {simulator.source.name}, replicate {number}"
        pair = {name: _with_data(models[name], drawn, label) for name in ("M1", "M0")}
        for name, model in pair.items():
            # Data that a program refuses are the simulator's fault, and end the run.
            posterior_of(model, fit_seed, scratch / name).log_density(np.empty((0, 0)))
        try:
            _, (row,) = Sweep(pair, [list(pair)], [], sampler, proposal).fit(fit_seed, scratch)
        except InputError as error:
            row = {"reliable": False, "note": " ".join(str(error).split())}
    return row | {"replicate": number, "truth": truth}


def _with_data(model: StanModel, drawn: dict[str, Any], label: str) -> StanModel:
    data: Any = model.data
    # CmdStan's output does not say which numbers are integers, and a real may be written as one.
    new = {
        name: value.astype(int) if np.all((value % 1 == 0) & (abs(value) < 2**31)) else value
        for name, value in drawn.items()
        if name in data
    }
    return replace(model, data=data | new, label=label)


def usable(replicates: pd.DataFrame) -> tuple[Floats, Bools] | None:
    """Return each log Bayes factor and whether M1 made its data, unless one model made them all.

    Unreliable fits stay in, since leaving them out would select among the data sets.
    """
    valued = replicates[np.isfinite(replicates["log_bf10"].astype(float))]
    from_m1 = (valued["truth"] == "M1").to_numpy()
    if not 0 < from_m1.sum() < len(valued):
        return None
    return valued["log_bf10"].to_numpy(float), from_m1


def judge(replicates: pd.DataFrame) -> tuple[str, str]:
    """Return the verdict on a table of replicates, and its reason."""
    values, doubted = usable(replicates), replicates[~replicates["reliable"]]
    total = len(replicates)
    failed = total - (len(values[0]) if values else 0)
    counts = f"Of {total:,} replicates, {len(doubted):,} failed their diagnostics"
    if failed:
        counts += f"; {failed:,} of those gave no value, and are left out."
    else:
        counts += " and none is left out."
    too_many = failed > _MAX_FAILED_SHARE * total or len(doubted) > MAX_UNRELIABLE_SHARE * total
    if not values or too_many:
        return "unreliable", f"{counts} {doubted['note'].value_counts().idxmax()}"

    scores = calibration.CalibrationScores.of(*values)
    size = (
        f"BF10 is estimated as too {'high' if scores.bias > 0 else 'low'} by a factor of "
        f"{format_bf(abs(scores.bias), 3)}, where chance allows {format_bf(scores.allowed, 3)}."
    )
    if scores.is_misjudged:
        too = "extreme" if scores.confidence < 0 else "close to 1"
        reason = f"The Bayes factors are too {too} (z = {abs(scores.confidence):.1f})."
        return "disagrees", f"{reason} {counts}"
    if scores.is_biased:
        return "disagrees", f"{size} {counts}"
    if scores.allowed > math.log(_VISIBLE_FACTOR):
        return "unreliable", (
            f"This run cannot rule out a factor of {_VISIBLE_FACTOR}: use more replicates, or "
            f"fewer observations, so that the data leave more doubt. {counts}"
        )
    seen = (
        "The smallest bias that this run would see, four times in five, is a factor of "
        f"{format_bf(scores.visible, 3)}."
    )
    return "agrees", f"{size} {seen} {counts}"
