"""The stops for columns that would be given a slope, and should not have one."""

import math
import shlex
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from crossbf.checks.linearity import LineOrFactor, find_products, line_or_factor
from crossbf.checks.robust import rules
from crossbf.data.advice import as_factor, by_formula
from crossbf.data.dataset import UncheckedTable
from crossbf.data.source import Roles
from crossbf.errors import InputError, suggestion
from crossbf.model.factors import cells_of
from crossbf.numerics.checks import numeric_sample


def refuse_categories(
    table: UncheckedTable,
    continuous: Sequence[str],
    advice: Callable[[str, Roles], str] = as_factor,
    are_findings: bool = True,
) -> None:
    """Stop at a predictor or a covariate that holds categories, unless it is `continuous`.

    `advice` says how to make a column a factor. The slopes `are_findings` unless they only adjust.
    """

    frame, roles, nominal = table.data.frame, table.roles, table.nominal

    def stop(name: str, problem: str, otherwise: str = "") -> InputError:
        return InputError(f"The column {name!r} {problem}. {advice(name, roles)}{otherwise}")

    refuse_unknown(continuous, roles)
    doubted = [name for name in roles.covariates if name not in continuous]
    for name in doubted:
        values = frame[name].dropna()
        count = values.nunique()
        if count > 1 and _are_words(values):
            problem = f"holds labels such as {values.iloc[0]!r}, so it has no slope"
            raise stop(name, problem)
        # Two categories lie on a line, and values that hardly repeat are no categories.
        if name in nominal and 2 < count <= len(values) / 2:
            problem = f"is declared nominal, so its {count} numbers only name categories"
            raise stop(name, problem, _if_amounts(name))

    for response in roles.measures if doubted else ():
        rows, cells = _independent_rows(frame, response, roles)
        for name in doubted:
            others = rows.drop(columns=[response, name]).to_numpy()
            ways = line_or_factor(rows[response].to_numpy(), rows[name].to_numpy(), others, cells)
            if ways and _line_misleads(ways, are_findings):
                problem = (
                    f"has {rows[name].nunique()} codes, and their means of {response!r} do not lie "
                    "on a line, so a slope would miss most of how they differ"
                )
                raise stop(name, problem, _if_amounts(name))


def refuse_unknown(continuous: Sequence[str], roles: Roles) -> None:
    """Stop if `continuous` names a column that the analysis does not take as numbers."""
    for name in continuous:
        if name not in (*roles.covariates, *roles.measures):
            hint = suggestion(name, roles.covariates)
            raise InputError(f"continuous names {name!r}, which has no slope here. {hint}")


def _line_misleads(ways: LineOrFactor, is_finding: bool) -> bool:
    """Whether a slope speaks against an effect that a factor fits better, or misses most of it."""
    fits_better = ways.off_the_line > 0 if is_finding else rules.fails(ways.off_the_line)
    if fits_better and ways.line < math.log(rules.AGAINST):
        return True
    return ways.off_the_line > math.log(rules.OFF_THE_LINE) and ways.share < 0.5


def _are_words(values: pd.Series) -> bool:
    return bool(pd.isna(pd.to_numeric(np.asarray(values), errors="coerce")).all())


def _complete_rows(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """These columns as numbers, indexed by their place in the frame."""
    columns = {name: numeric_sample(frame[name], f"The column {name!r}") for name in names}
    return pd.DataFrame(columns).dropna()


def _independent_rows(
    frame: pd.DataFrame, response: str, roles: Roles
) -> tuple[pd.DataFrame, np.ndarray]:
    """The response and the covariates, with a row a subject; and each row's group."""
    rows = _complete_rows(frame, [response, *roles.covariates])
    labels = frame.iloc[rows.index]
    cells = cells_of(labels, roles.between)
    if roles.subject is None:
        return rows, cells
    subjects = pd.factorize(labels[roles.subject])[0]
    return rows.groupby(subjects).mean(), pd.Series(cells).groupby(subjects).first().to_numpy()


def _if_amounts(name: str) -> str:
    return (
        " If its numbers are amounts, and a straight line is what you mean to test, use "
        f"{shlex.join(['--continuous', name])}."
    )


def refuse_products(frame: pd.DataFrame, roles: Roles, continuous: Sequence[str]) -> None:
    """Stop at a predictor that is the product of two others, or the square of one."""
    predictors = roles.covariates
    products = find_products(_complete_rows(frame, predictors).to_numpy())
    named = [[predictors[place] for place in places] for places in products]
    if not (doubted := [names for names in named if names[0] not in continuous]):
        return
    product, first, second = doubted[0]
    made = f"square of {first!r}" if first == second else f"product of {first!r} and {second!r}"
    rest = [name for name in predictors if name != product]
    if first == second:
        flags = ["--predictors", *rest, "--interactions", f"{first}:{second}"]
        advice = f"use {shlex.join(flags)} (the same in a config or Python)."
    else:
        advice = by_formula(roles, (*((name,) for name in rest), (first, second)))
    raise InputError(
        f"The predictor {product!r} behaves as the {made}. Among all subsets of the predictors it "
        "would stand in for its parts, and so get evidence that belongs to them. Test it as an "
        f"interaction: {advice}"
    )
