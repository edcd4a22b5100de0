"""Simulated designs. For one data set, a seed gives the numbers of R's `set.seed` and `rnorm`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

from crossbf.data.source import MAX_SIMULATED_ROWS, Roles, Simulation
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints

# R fills the Mersenne Twister's 624 words from a linear congruential generator with this
# multiplier, whose first 51 results it does not use.
_SEEDING_MULTIPLIER = 69069
_UNUSED_WORDS = 51
_TWISTER_WORDS = 624
# One uniform has too few digits for the tails, so R takes this many bits from it and adds another.
_COARSE_BITS = 27


def r_normals(seed: int, count: int) -> Floats:
    """Draw the standard normals, of shape (count,), that R gives after `set.seed(seed)`.

    R's default generator is the Mersenne Twister, followed by inversion.
    """
    words, state = [], seed % 2**32
    for _ in range(_UNUSED_WORDS + _TWISTER_WORDS):
        state = (_SEEDING_MULTIPLIER * state + 1) % 2**32
        words.append(state)
    twister = np.random.MT19937()
    key = np.array(words[_UNUSED_WORDS:], dtype=np.uint32)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _TWISTER_WORDS}}
    coarse, fine = (twister.random_raw(2 * count) / 2**32).reshape(-1, 2).T
    return ndtri((np.floor(2**_COARSE_BITS * coarse) + fine) / 2**_COARSE_BITS)


def effect_for_power(power: float, alpha: float, n1: int, n2: int) -> float:
    """Find the Cohen's d at which a two-sided t-test of two groups has this power.

    `alpha` is the test's level, and `n1` and `n2` are the groups' sizes.
    """
    from scipy.optimize import brentq

    df = n1 + n2 - 2
    if power <= alpha or df < 1:
        raise InputError("simulate: power must be above alpha, with at least three observations.")
    critical = stdtrit(df, 1 - alpha / 2)

    def shortfall(noncentrality: float) -> float:
        # The far tail is NaN once it underflows.
        missed = np.nan_to_num(nctdtr(df, noncentrality, [critical, -critical]))
        return float(1 - missed[0] + missed[1] - power)

    return brentq(shortfall, 0, 10 * (critical + 1), xtol=1e-13) * np.sqrt(1 / n1 + 1 / n2)


@dataclass(frozen=True)
class Population:
    """A population of normal cells with one SD, from which studies are drawn.

    `means` has an axis for each factor: the between ones, and then the within ones. `levels` names
    the positions along each, and `is_named` says whether the user gave those names. `correlation`
    holds between any two cells of a subject.
    """

    roles: Roles
    levels: list[list[str]]
    means: Floats
    sd: float
    correlation: float
    is_named: bool

    @classmethod
    def of(cls, recipe: Simulation, roles: Roles, sizes: int | list[int]) -> "Population":
        """Build the population that a recipe describes, and check it against the groups' sizes."""
        if isinstance(recipe.means, dict):
            levels, means = nested_cells(recipe.means, roles.factors, "means")
        elif len(roles.factors) > 1:
            raise InputError(_how_to_nest(roles.factors, "means"))
        else:
            means = _one_factor(recipe, sizes if roles.between else 1)
            levels = [[str(i + 1) for i in range(len(means))]]
        is_named = isinstance(recipe.means, dict)
        population = cls(
            roles, levels, np.array(means), recipe.sd, recipe.correlation or 0.0, is_named
        )
        if (width := population.shape[1]) > 1 and not -1 / (width - 1) < population.correlation < 1:
            raise InputError(
                f"simulate: with {width} cells a subject, correlation must lie between "
                f"{-1 / (width - 1):.3g} and 1."
            )
        if isinstance(sizes, list) and len(sizes) != population.shape[0]:
            raise InputError(
                f"simulate: n lists {len(sizes)} sizes for {population.shape[0]} groups."
            )
        if (rows := int(population.each(sizes).sum()) * width) > MAX_SIMULATED_ROWS:
            raise InputError(
                f"simulate: {rows:,} rows are above the limit of {MAX_SIMULATED_ROWS:,}."
            )
        return population

    @property
    def shape(self) -> tuple[int, int]:
        """The number of groups, and of cells a subject."""
        groups = math.prod(self.means.shape[: len(self.roles.between)])
        return groups, self.means.size // groups

    def each(self, sizes: int | list[int]) -> Ints:
        """Give each group's size, of shape (groups,), from one size for all or a list."""
        return np.broadcast_to(sizes, self.shape[0])

    def table(self, sizes: int | list[int], normals: Floats) -> pd.DataFrame:
        """Make the long table of one study.

        `normals` are independent standard normals of shape (subjects, cells a subject), with the
        subjects group by group. `sizes` gives the groups' sizes.
        """
        roles, (groups, width) = self.roles, self.shape
        group = np.repeat(np.arange(groups), self.each(sizes))
        if width > 1:
            # Scaling a subject's mean and the deviations from it gives compound symmetry.
            of_subject = normals.mean(axis=1, keepdims=True)
            shared = math.sqrt(1 + (width - 1) * self.correlation)
            normals = math.sqrt(1 - self.correlation) * (normals - of_subject) + shared * of_subject
        cell = (width * group[:, None] + np.arange(width)).ravel()
        places = zip(
            roles.factors, np.unravel_index(cell, self.means.shape), self.levels, strict=True
        )
        columns: dict[str, Any] = {
            name: pd.Categorical.from_codes(codes, pd.Index(levels), ordered=self.is_named)
            for name, codes, levels in places
        }
        if roles.subject:
            names = pd.Index(np.arange(1, group.size + 1).astype(str))
            columns[roles.subject] = pd.Categorical.from_codes(np.arange(cell.size) // width, names)
        values = self.means.ravel()[cell] + self.sd * normals.ravel()
        return pd.DataFrame(columns | {roles.response: values})

    def replicate(self, sizes: int | list[int], rng: np.random.Generator) -> pd.DataFrame:
        """Draw one study's long table.

        Each group has its own random stream, so that a larger study extends a smaller one.
        """
        groups, width = self.shape
        streams = zip(rng.spawn(groups), self.each(sizes), strict=True)
        return self.table(
            sizes, np.vstack([stream.standard_normal((n, width)) for stream, n in streams])
        )


def simulate(recipe: Simulation, roles: Roles) -> pd.DataFrame:
    """Simulate the long table of one study, with the numbers that R gives for its seed.

    The groups are drawn one after another from one stream, and in each, subject after subject.
    """
    sizes: Any = recipe.n
    population = Population.of(recipe, roles, sizes)
    count, width = int(population.each(sizes).sum()), population.shape[1]
    return population.table(sizes, r_normals(recipe.seed, count * width).reshape(count, width))


def _one_factor(recipe: Simulation, sizes: int | list[int]) -> Floats:
    """Give the means of a single factor, from the recipe's means, effect or power."""
    counts = {
        len(given) for given in (recipe.means, recipe.effect, sizes) if isinstance(given, list)
    }
    counts |= {recipe.groups} if recipe.groups else set()
    if len(counts) > 1:
        raise InputError(
            "simulate: means, effect, n and groups must agree on the number of groups."
        )
    n_groups = counts.pop() if counts else 2
    if recipe.power and n_groups != 2:
        raise InputError("simulate: power needs exactly two groups.")
    if recipe.means:
        return np.array(recipe.means, dtype=float)
    if isinstance(recipe.effect, list):
        return recipe.mean + recipe.sd * np.array(recipe.effect)
    power, effect = recipe.power, recipe.effect or 0.0
    effect = effect_for_power(power, recipe.alpha, *np.broadcast_to(sizes, 2)) if power else effect
    return recipe.mean - recipe.sd * np.linspace(0, effect, n_groups)


def _how_to_nest(factors: list[str], what: str) -> str:
    if not factors:
        return f"simulate: without a factor, {what} must be one number."
    return (
        f"simulate: {what} must give every cell a number, by the levels of "
        f"{', then '.join(factors)}. "
        "For two factors, that is {a1: {b1: 0, b2: 0.5}, a2: {b1: 0, b2: 0}}."
    )


def nested_cells(means: Any, factors: list[str], what: str) -> tuple[list[list[str]], Floats]:
    """Turn nested numbers into each factor's levels, and an array with an axis a factor."""
    levels: list[list[str]] = []
    entries: list[Any] = [means]
    for _ in factors:
        first = entries[0]
        if not all(
            isinstance(entry, dict) and entry and entry.keys() == first.keys() for entry in entries
        ):
            raise InputError(_how_to_nest(factors, what))
        levels.append(list(first))
        entries = [entry[level] for entry in entries for level in first]
    if not all(isinstance(entry, float) for entry in entries):
        raise InputError(_how_to_nest(factors, what))
    return levels, np.reshape(entries, list(map(len, levels)))
