"""Mixtures of t distributions."""

import numpy as np
from scipy.special import betaln, stdtr, stdtrit

from crossbf.numerics.arrays import Floats, Ints


def thinned(mass: Floats, most: int) -> tuple[Ints, Floats]:
    """Up to `most` components that stand for all: the heavy ones, and the rest evenly sampled."""
    if mass.size <= most:
        return np.arange(mass.size), mass
    steps = np.diff(np.floor(np.minimum(mass * most, 1).cumsum() + 0.5), prepend=0)
    (kept,) = np.nonzero(steps)
    weight = np.maximum(mass[kept], 1 / most)
    return kept, weight / weight.sum()


def t_mixture_quantile(centre: Floats, scale: Floats, mass: Floats, df: int, p: float) -> float:
    """Newton's method, from the quantile of the t with the mixture's moments."""
    mean = mass @ centre
    spread = np.sqrt(mass @ (np.square(scale) + np.square(centre - mean)))
    x, log_height = mean + spread * stdtrit(df, p), -betaln(0.5, df / 2) - np.log(df) / 2
    low, high = -np.inf, np.inf
    for _ in range(60):
        z = (x - centre) / scale
        miss = mass @ stdtr(df, z) - p
        step = miss / (mass @ (np.exp(log_height - (df + 1) / 2 * np.log1p(z**2 / df)) / scale))
        if abs(step) < 1e-4 * spread:
            break
        low, high = (low, x) if miss > 0 else (x, high)
        moved = x - np.clip(step, -spread, spread)
        x = moved if low < moved < high else (low + high) / 2
    return float(x - step)
