"""Simulated groups. A seed gives the numbers of R's `set.seed` and `rnorm`."""

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

from crossbf.data.source import MAX_SIMULATED_ROWS, Roles, Simulation
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats


def r_normals(seed: int, count: int) -> Floats:
    """Standard normals from R's default generator: the Mersenne Twister, then inversion."""
    words, state = [], seed % 2**32
    for _ in range(51 + 624):
        state = (69069 * state + 1) % 2**32
        words.append(state)
    twister = np.random.MT19937()
    key = np.array(words[51:], dtype=np.uint32)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}
    coarse, fine = (twister.random_raw(2 * count) / 2**32).reshape(-1, 2).T
    return ndtri((np.floor(2**27 * coarse) + fine) / 2**27)


def effect_for_power(power: float, alpha: float, n1: int, n2: int) -> float:
    """The Cohen's d at which a two-sided two-sample t-test has this power."""
    from scipy.optimize import brentq

    df = n1 + n2 - 2
    if power <= alpha or df < 1:
        raise InputError("simulate: power must be above alpha, with at least three observations.")
    critical = stdtrit(df, 1 - alpha / 2)

    def shortfall(shift: float) -> float:
        # The far tail is NaN once it underflows.
        missed = np.nan_to_num(nctdtr(df, shift, [critical, -critical]))
        return float(1 - missed[0] + missed[1] - power)

    return brentq(shortfall, 0, 10 * (critical + 1), xtol=1e-13) * np.sqrt(1 / n1 + 1 / n2)


def simulate(recipe: Simulation, roles: Roles) -> pd.DataFrame:
    """Groups 1, 2, ..., drawn one after another from one stream."""
    counts = {len(value) for _, value in recipe if isinstance(value, list)}
    counts |= {recipe.groups} if recipe.groups else set()
    if len(counts) > 1:
        raise InputError(
            "simulate: means, effect, n and groups must agree on the number of groups."
        )
    n_groups = counts.pop() if counts else 2
    sizes = np.broadcast_to(recipe.n, n_groups)
    if sizes.sum() > MAX_SIMULATED_ROWS:
        raise InputError(
            f"simulate: {sizes.sum():,} rows are above the limit of {MAX_SIMULATED_ROWS:,}."
        )

    if recipe.power and n_groups != 2:
        raise InputError("simulate: power needs exactly two groups.")
    if recipe.means:
        means = np.array(recipe.means, dtype=float)
    elif isinstance(recipe.effect, list):
        means = recipe.mean + recipe.sd * np.array(recipe.effect)
    else:
        power, alpha = recipe.power, recipe.alpha
        effect = effect_for_power(power, alpha, *sizes) if power else recipe.effect or 0.0
        means = recipe.mean - recipe.sd * np.linspace(0, effect, n_groups)

    group = np.repeat(np.arange(n_groups), sizes)
    labels = pd.Categorical.from_codes(group, [str(i + 1) for i in range(n_groups)])
    values = means[group] + recipe.sd * r_normals(recipe.seed, group.size)
    return pd.DataFrame({roles.between[0]: labels, roles.response: values})
