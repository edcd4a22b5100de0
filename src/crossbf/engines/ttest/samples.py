"""The one or two samples of a t-test, reduced to what the likelihood needs."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crossbf.engines.variances import Spreads
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise, numeric_sample

# Further from the data, subtracting mu would leave too few of their digits.
_MAX_MU_IN_SDS = 1e12


class TStatistic(NamedTuple):
    """All that the test needs. `n_effective` is the sample size that links t to the effect size."""

    t: float
    n_effective: float
    df: float


@dataclass(frozen=True)
class Samples:
    """Groups in units of their pooled SD, shifted so that the null puts their means together.

    A paired test has one group, the differences. A value `v` here is `centre + unit * v` in the
    first group's own units.
    """

    groups: tuple[Floats, ...]
    centre: float
    unit: float
    observed_means: tuple[float, ...]

    @property
    def sizes(self) -> Floats:
        return np.array([group.size for group in self.groups], dtype=float)

    @property
    def means(self) -> Floats:
        return np.array([group.mean() for group in self.groups])

    @property
    def x(self) -> Floats:
        """The multiple of the effect in each group's mean."""
        return np.array([0.5, -0.5] if len(self.groups) == 2 else [1.0])

    @property
    def df(self) -> float:
        """The degrees of freedom, which in these units are also the within sum of squares."""
        return float(self.sizes.sum()) - len(self.groups)

    @property
    def n_effective(self) -> float:
        """The sample size that links t to the effect size: n, or n1 n2 / (n1 + n2)."""
        return float(1 / (1 / self.sizes).sum())

    @property
    def t(self) -> float:
        """Student's t, for the first group minus any second."""
        return float(np.sign(self.x) @ self.means) * math.sqrt(self.n_effective)

    @property
    def statistic(self) -> TStatistic:
        return TStatistic(self.t, self.n_effective, self.df)

    @property
    def spreads(self) -> Spreads:
        """The groups' sizes, means and sums of squares, for a model with unequal variances."""
        ss = [np.square(group - group.mean()).sum() for group in self.groups]
        return Spreads(self.sizes, self.means, np.array(ss))


def given_samples(x: Any, y: Any, paired: bool, names: tuple[str, str]) -> list[Floats]:
    """Check a caller's one or two samples, and return them as arrays. Errors use `names`."""
    if paired and isinstance(x, pd.Series) and isinstance(y, pd.Series):
        y = _matched_by_index(x, y, names)
    given = [numeric_sample(x, names[0])]
    if y is not None:
        given.append(numeric_sample(y, names[1]))
    if paired and y is None:
        raise InputError(f"paired needs both {names[0]} and {names[1]}.")
    if paired and given[0].size != given[1].size:
        raise InputError(
            f"Paired {' and '.join(names)} must have the same length; "
            f"got {given[0].size} and {given[1].size}."
        )
    return given


def make_samples(values: list[Floats], paired: bool, mu: float, what: str) -> Samples:
    """Standardise complete samples, for a null difference of `mu`. Errors call them `what`."""
    groups = [values[0] - values[1]] if paired else values
    df = sum(group.size - 1 for group in groups)
    if df < 1 or not all(map(len, groups)):
        raise InputError(f"Too few observations in {what}: a variance needs at least two.")
    unit = _pooled_sd(groups, df)
    if is_rounding_noise(unit, np.concatenate(values)):
        what = f"The differences of {what}" if paired else f"The values in {what}"
        raise InputError(f"{what} are constant: with no variance, no effect size is defined.")

    if abs(mu) > _MAX_MU_IN_SDS * unit:
        raise InputError(
            f"mu = {mu:g} is over 1e12 SDs of the data, too far for them to be compared."
        )
    centre = float(np.concatenate(groups).mean()) if len(groups) == 2 else 0.0
    shifted = [groups[0] - centre - mu, *(group - centre for group in groups[1:])]
    means = tuple(float(sample.mean()) for sample in values)
    return Samples(tuple(group / unit for group in shifted), centre + mu, unit, means)


def _matched_by_index(x: pd.Series, y: pd.Series, names: tuple[str, str]) -> pd.Series:
    """Put `y` in the order of `x`. If their indexes have nothing in common, position decides."""
    labels, others = x.index.to_flat_index(), y.index.to_flat_index()
    shared = labels.isin(others)
    if labels.equals(others) or not shared.any():
        return y
    if shared.all() and labels.is_unique and len(labels) == len(others):
        return y.iloc[others.get_indexer(labels)]
    alone = labels[~shared][:1].tolist() + others[~others.isin(labels)][:1].tolist()
    fault = f"only one has the label {alone[0]!r}" if alone else "labels repeat, in another order"
    raise InputError(
        f"Paired Series are matched by their index, but those of {names[0]} and {names[1]} do not "
        f"match: {fault}. Give both the same subjects, with NaN where a value is missing. "
        "To pair by position, pass .to_numpy()."
    )


def _pooled_sd(groups: list[Floats], df: int) -> float:
    deviations = np.concatenate([group - group.mean() for group in groups])
    if np.ptp(deviations) == 0:
        return 0.0
    _, _, sd = standardise(deviations)  # whose squares cannot overflow
    return sd * math.sqrt((deviations.size - 1) / df)


@np.errstate(divide="ignore", invalid="ignore")
def running_t(samples: Samples, arrivals: list[Ints], count: int) -> Floats:
    """The t statistic after each of `count` subjects, or NaN while there are too few.

    `arrivals` has, for each group, the turn at which each of its values comes in.
    """

    def running_sum(power: int) -> Floats:
        """Each group's sum of this power of its values so far, of shape (groups, count)."""
        pairs = zip(samples.groups, arrivals, strict=False)
        return np.array([np.bincount(at, group**power, count).cumsum() for group, at in pairs])

    n, total, squares = running_sum(0), running_sum(1), running_sum(2)
    variance = (squares - total**2 / n).sum(axis=0) / (n - 1).sum(axis=0)
    return np.sign(samples.x) @ (total / n) / np.sqrt(variance * (1 / n).sum(axis=0))
