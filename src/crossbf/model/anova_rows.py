"""The rows that an ANOVA analyses: which are kept, and how a subject's trials are treated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.model.cells import cell_codes
from crossbf.model.crossing import check_factors, varies
from crossbf.model.factors import Factor, make_factor
from crossbf.model.trials import Trials, average_trials, refuse_if_averaged_away
from crossbf.numerics.arrays import Bools, Floats
from crossbf.numerics.checks import is_rounding_noise, numeric_sample


@dataclass(frozen=True)
class AnovaRows:
    """A table's checked columns. Each factor and measurement has one element an analysed row.

    `used` marks the rows of the original table that went into these, and `methods` are sentences
    that say what was done to them. `shrink` multiplies the default prior scales, so that they refer
    to a cell's mean where single trials are analysed, as they are if it `has_trials`.
    """

    response: str
    values: Floats
    covariates: dict[str, Floats]
    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    subject: Factor | None
    item: Factor | None
    used: Bools
    methods: list[str]
    shrink: float = 1.0
    has_trials: bool = False

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.between + self.within


def select_rows(
    frame: pd.DataFrame,
    response: str,
    *,
    between: Sequence[str],
    within: Sequence[str],
    subject: str | None,
    item: str | None,
    covariates: Sequence[str],
    incomplete: str,
) -> AnovaRows:
    """Keep the rows that have every measurement, and check that their factors form a design."""
    values = numeric_sample(frame[response], f"The response {response!r}")
    measured = {name: numeric_sample(frame[name], f"The covariate {name!r}") for name in covariates}
    used = ~np.isnan([values, *measured.values()]).any(axis=0)
    if not used.any():
        raise InputError("No row has both a response and every covariate.")
    units = [name for name in (subject, item) if name is not None]
    labels = _labels(frame, [*between, *within, *units], used)

    methods: list[str] = []
    if within and subject is not None:
        kept, methods = _treat_incomplete_subjects(labels, subject, within, incomplete)
        if not kept.all():
            used[np.flatnonzero(used)[~kept]] = False
            labels = {name: column[kept] for name, column in labels.items()}
    values = values[used]
    if np.ptp(values) == 0:
        raise InputError(f"The response {response!r} is constant, so there is nothing to explain.")

    factors = {name: make_factor(str(name), column) for name, column in labels.items()}
    rows = AnovaRows(
        response=response,
        values=values,
        covariates={name: column[used] for name, column in measured.items()},
        between=tuple(factors[name] for name in between),
        within=tuple(factors[name] for name in within),
        subject=None if subject is None else factors[subject],
        item=None if item is None else factors[item],
        used=used,
        methods=methods,
    )
    check_factors(rows.between, rows.within, rows.subject)
    return replace(rows, item=_checked_item(rows.item, rows.subject))


def treat_trials(rows: AnovaRows, *, slopes: bool, keep: bool) -> AnovaRows:
    """Average the trials in each subject's cell, or `keep` them as single rows.

    A model without random `slopes` always keeps them, as R's BayesFactor does.
    """
    if rows.subject is None:
        return rows
    trials = Trials.of(rows.subject.codes, cell_codes(rows.within, rows.values.size))
    if not trials.repeat:
        return rows
    if not slopes:
        method = f"{trials.kept}, with R's prior scales, in SDs of one row."
        return replace(rows, methods=[*rows.methods, method], has_trials=True)
    if keep:
        # In SDs of one row, a slope's prior would outweigh all the subjects and hide real effects.
        shrink = 1 / math.sqrt(trials.counts.mean())
        method = (
            f"{trials.kept}. Default and named prior scales were divided by "
            f"{1 / shrink:.3g}, so that they refer to a cell's mean."
        )
        return replace(rows, methods=[*rows.methods, method], shrink=shrink, has_trials=True)
    return replace(_averaged(rows, rows.subject), methods=[*rows.methods, trials.averaged])


def _labels(frame: pd.DataFrame, names: Sequence[str], used: Bools) -> dict[str, Any]:
    """Each named column's labels in the used rows, where none may be missing."""
    labels = {name: frame[name].array[used] for name in names}
    for name, column in labels.items():
        if (missing := pd.isna(column)).any():
            row = frame.index[used][missing.argmax()]
            raise InputError(f"{name!r} has no value in row {row}, which has a response.")
    return labels


def _treat_incomplete_subjects(
    labels: dict[str, Any], subject: str, within: Sequence[str], incomplete: str
) -> tuple[Bools, list[str]]:
    """Mark the rows to keep, and say what was done about subjects who lack a cell."""
    subjects = pd.factorize(labels[subject])[0]
    cells = cell_codes([make_factor(name, labels[name]) for name in within], subjects.size)
    cells = pd.factorize(cells)[0]
    n_cells = cells.max() + 1
    cells_a_subject = np.bincount(pd.unique(subjects * n_cells + cells) // n_cells)
    lacking = cells_a_subject < n_cells

    kept = np.ones(subjects.size, dtype=bool)
    whose = f"{lacking.sum():,} subjects" if lacking.sum() > 1 else "one subject"
    account = f"We kept the incomplete data of {whose}."
    if incomplete == "drop":
        if (~lacking).sum() < 2:
            raise InputError("incomplete: drop leaves fewer than two subjects who have every cell.")
        kept, account = ~lacking[subjects], "We analysed only the subjects who had every cell."
    return kept, [account] if lacking.any() else []


def _checked_item(item: Factor | None, subject: Factor | None) -> Factor | None:
    """The item factor, if its effects can be told from the residual's and the subjects'."""
    if item is None or len(item) == item.codes.size:
        return None  # with one row an item, the item term is the residual
    if len(item) < 2:
        raise InputError(f"The item column {item.name!r} has only one item.")
    if subject and not (varies(item, subject).any() or varies(subject, item).any()):
        raise InputError(
            f"{item.name!r} and {subject.name!r} group the rows alike. Leave item out."
        )
    return item


def _averaged(rows: AnovaRows, subject: Factor) -> AnovaRows:
    """One row for each subject's cell, with the means of the response and the covariates."""
    cells = cell_codes(rows.within, rows.values.size)
    covariates = {}
    for name, column in rows.covariates.items():
        covariates[name], _ = average_trials(column, subject.codes, cells)
        refuse_if_averaged_away(name, column, covariates[name])
    values, first_rows = average_trials(rows.values, subject.codes, cells)
    if is_rounding_noise(np.ptp(values), values):
        raise InputError(f"The subjects' means of {rows.response!r} are all the same.")
    return replace(
        rows,
        values=values,
        covariates=covariates,
        between=tuple(factor.take(first_rows) for factor in rows.between),
        within=tuple(factor.take(first_rows) for factor in rows.within),
        subject=subject.take(first_rows),
    )
