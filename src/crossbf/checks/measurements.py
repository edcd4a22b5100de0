"""The stops for a response that is no measurement: one with two values, or with frequencies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from crossbf.checks.frequencies import frequencies_among
from crossbf.data.advice import command, in_formula
from crossbf.data.dataset import UncheckedTable, recurring
from crossbf.data.reading.options import option
from crossbf.data.source import File, Roles
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

# In fewer rows, a measurement can have just two values by chance.
_FEWEST_ROWS = 8
# A column with more values than this is not the label of a table's cells.
_MOST_CODES = 5
_AS_ASKED = f"To run this test all the same, use {option('errors', 'classical')}."


@dataclass(frozen=True)
class MeasurementCheck:
    """Stops an analysis whose response must be a measurement, and says which analysis fits.

    `file` is for the command that is advised. `null_mean` is the response's mean under the
    null, where there are no factors or predictors. `products` are those of the predictors.
    """

    file: File
    null_mean: float = 0.0
    products: Sequence[Sequence[str]] = ()

    def run(self, table: UncheckedTable) -> None:
        frame, roles = table.data.frame, table.roles
        self._refuse_frequencies(frame, roles, table.unused)
        for response in roles.measures:
            self._refuse_two_values(frame, replace(roles, measures=[response]))

    def _refuse_frequencies(
        self, frame: pd.DataFrame, roles: Roles, unused: Callable[[], pd.DataFrame]
    ) -> None:
        labels = frame[roles.factors + roles.covariates]
        if roles.subject or (frame[roles.covariates].nunique() > _MOST_CODES).any():
            return
        name = frequencies_among(frame[roles.measures], labels, lambda: recurring(unused()))
        if name is None:
            return
        first, *others = map(str, [*labels, *recurring(unused())])
        test, flags = "proportion", ["--response", first]
        if others:
            test, flags = "contingency", ["--rows", first, "--columns", others[0]]
        fitting = command(test, self.file, [*flags, "--counts", name])
        raise InputError(
            f"Each combination of labels has one row, so {name!r} seems to hold the frequencies of "
            f"a table, and not measurements. {_AS_ASKED} The analysis that fits is: {fitting}"
        )

    def _refuse_two_values(self, frame: pd.DataFrame, roles: Roles) -> None:
        response = pd.to_numeric(frame[roles.response], errors="coerce").astype(float)
        if (values := two_values(response.to_numpy())) is None:
            return
        if roles.factors or roles.covariates:
            _stop(repr(roles.response), values, self._for_a_design(frame, roles, values))
        # The test of one mean may be of subjects' shares, and those are measurements.
        if roles.subject is None or response.groupby(frame[roles.subject]).mean().nunique() < 3:
            flags = ["--response", roles.response]
            if values != (0, 1):
                flags += ["--success", f"{values[1]:g}"]
            if chance := _null_chance(self.null_mean, values):
                flags += ["--p", f"{chance:g}"]
            _stop(repr(roles.response), values, command("proportion", self.file, flags))

    def _for_a_design(self, frame: pd.DataFrame, roles: Roles, values: tuple[float, float]) -> str:
        repeats = roles.subject is not None and frame[roles.subject].duplicated().any()
        if len(roles.factors) > 1 or roles.covariates or repeats:
            words = command("glm", self.file, [self._formula(frame, roles, repeats)])
            return f"{words} on a file with a row a trial" if roles.across_columns else words
        (group,) = roles.factors
        if not roles.across_columns:
            return command("contingency", self.file, ["--rows", group, "--columns", roles.response])
        table = pd.crosstab(frame[group], frame[roles.response])[list(values[::-1])]
        rows = (",".join(map(str, row)) for row in table.to_numpy())
        return f"crossbf contingency --table {' '.join(rows)}"

    def _formula(self, frame: pd.DataFrame, roles: Roles, repeats: bool) -> str:
        def as_factor(name: str) -> str:
            as_numbers = pd.to_numeric(frame[name].dropna().unique(), errors="coerce")
            return in_formula(name) if pd.isna(as_numbers).all() else f"factor({in_formula(name)})"

        def crossed(factors: list[str]) -> str:
            return " * ".join(map(as_factor, factors))

        terms = [crossed(roles.factors)] if roles.factors else []
        terms += map(in_formula, roles.covariates)
        terms += (":".join(map(in_formula, product)) for product in self.products)
        if roles.subject and repeats:
            levels = frame.groupby(roles.subject, observed=True)[roles.factors].nunique().max()
            within = [name for name in roles.factors if levels[name] > 1]
            has_trials = within and frame.duplicated([roles.subject, *within]).any()
            slopes = crossed(within) if has_trials else "1"
            terms.append(f"({slopes} | {in_formula(roles.subject)})")
        if roles.item:
            terms.append(f"(1 | {in_formula(roles.item)})")
        return f"{in_formula(roles.response)} ~ {' + '.join(terms)}"


def two_values(response: Floats) -> tuple[float, float] | None:
    """Return the lower and the higher value of a response that has just two."""
    seen = response[np.isfinite(response)]
    if seen.size < _FEWEST_ROWS:
        return None
    low, high = float(seen.min()), float(seen.max())
    return (low, high) if low < high and ((seen == low) | (seen == high)).all() else None


def refuse_two_valued_samples(samples: Sequence[Floats], paired: bool, mu: float) -> None:
    """Stop a t-test of a caller's complete samples, with the call that fits them."""
    if (values := two_values(np.concatenate(samples))) is None:
        return
    are_high = [sample == values[1] for sample in samples]
    if paired:
        first, second = are_high
        call = f"crossbf.proportion({(first & ~second).sum()}, {(first != second).sum()})"
        _stop("in x and y", values, f"{call}, a test of the pairs that differ")
    if len(samples) == 2:
        table = [[int(is_high.sum()), int((~is_high).sum())] for is_high in are_high]
        _stop("in x and y", values, f"crossbf.contingency({table})")
    (hits,), chance = are_high, _null_chance(mu, values) or 0.5
    _stop("in x", values, f"crossbf.proportion({hits.sum()}, {hits.size}, p={chance:g})")


def _null_chance(mean: float, values: tuple[float, float]) -> float | None:
    """Return the chance of the higher value that gives this mean, if there is one."""
    low, high = values
    return (mean - low) / (high - low) if low < mean < high else None


def _stop(response: str, values: tuple[float, float], fitting: str) -> NoReturn:
    raise InputError(
        f"The response {response} has only the values {values[0]:g} and {values[1]:g}. A model of "
        "normal measurements can then be wrong by a large factor. "
        f"{_AS_ASKED} The analysis that fits is: {fitting}"
    )
