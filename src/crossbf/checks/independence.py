"""The stops for rows that a model takes as independent, while a column says otherwise."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betaincc

from crossbf.apa import Remark
from crossbf.checks.dependence import DesignEffect, LinearModel, alike_within
from crossbf.checks.groupings import IdColumn
from crossbf.checks.robust import rules
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.model.covariates import NEGLIGIBLE, centred_in
from crossbf.model.effects import term_name
from crossbf.model.factors import is_nested
from crossbf.model.formula import INTERCEPT, Formula, Group, written
from crossbf.model.trials import means_by, subject_cells
from crossbf.numerics.arrays import Bools, Floats, Ints

_MOST_SESSIONS = 4
# Fewer rows than this often come in the same order in two columns by chance.
_LEAST_PAIRS = 7
IF_INDEPENDENT = (
    "If they are unrelated after all, use --independent (in a config or in Python, set "
    "independent to true)."
)
# Says how to allow for a grouping, given the predictors that vary within its clusters.
Advice = Callable[[IdColumn, list[str]], str]


def linear_model(
    frame: pd.DataFrame, responses: list[str], formula: Formula
) -> tuple[LinearModel, Bools]:
    """Make the model of the rows in use, and mark those. The analysis names what is no number."""
    measured = [name for name in formula.predictors if name not in formula.factors]
    numbers = frame[responses + measured].apply(pd.to_numeric, errors="coerce")
    numbers = numbers.astype(float).where(np.isfinite)
    labels = frame[list({*formula.factors, *formula.grouping_columns} - set(measured))]
    rows = pd.concat([numbers[measured], labels], axis=1)
    used = (numbers[responses].notna().any(axis=1) & rows.notna().all(axis=1)).to_numpy()
    return LinearModel(rows[used], numbers[responses].to_numpy()[used], formula), used


def with_grouping(formula: Formula, name: str) -> Formula:
    """Give a formula an intercept for each level of one more column."""
    return replace(formula, groups=(*formula.groups, Group((name,), (INTERCEPT,))))


def remarks_on_clusters(
    model: LinearModel, others: pd.DataFrame, advise: Advice, is_averaged: bool = False
) -> list[str]:
    """Stop if one of the unused columns, the `others`, shows clusters that matter.

    Where each row is taken as a subject, clusters that change nothing get a remark. If each
    subject's rows are averaged, only clusters of whole subjects count.
    """
    if not len(model.rows):
        return []
    groupings = list(_groupings(others, model))
    _refuse_recurring_ids(model, groupings)
    candidates = [
        grouping
        for grouping in groupings
        if (not is_averaged or is_nested(model.known[0], grouping.codes))
        and grouping.could_be_ids(
            model.predictors.values(), model.ranked_residuals[:, 0], model.known
        )
    ]

    def advice(grouping: IdColumn) -> str:
        within = [name for name, x in model.predictors.items() if not grouping.holds_constant(x)]
        return advise(grouping, within)

    clusters = model.clusters_among(candidates)
    for grouping in clusters:
        if harmed := [each for each in model.design_effects(grouping) if each.matters]:
            worst = max(harmed, key=lambda each: abs(math.log(each.widening)))
            raise InputError(f"{_harm(model, grouping, worst)} {advice(grouping)} {IF_INDEPENDENT}")
    if model.known:
        return []
    alike = [
        f"Rows with the same {grouping.name} were alike, yet were taken as independent. "
        f"Allowing for these {grouping.sizes.size:,} clusters would have changed no conclusion."
        for grouping in clusters
    ]
    paired = [
        Remark(
            f"Each value of {grouping.name} occurs once in every group, yet the rows were analysed "
            "as independent.",
            f"If it names subjects, this is the wrong test. {advice(grouping)} {IF_INDEPENDENT}",
        )
        for grouping in candidates
        if grouping.is_pairing
    ]
    return [*alike, *paired][:1]


def refuse_paired_columns(frame: pd.DataFrame, roles: Roles) -> None:
    """Stop if a wide file's columns are taken as separate groups, but go together row by row."""
    by_column = frame.groupby(roles.across_columns, observed=True)
    places = [by_column.cumcount(), by_column.ngroup()]
    for _, values in frame[roles.measures].set_index(places).items():
        wide = values.unstack()
        first, second = np.triu_indices(wide.shape[1], 1)
        r = wide.corr("spearman", _LEAST_PAIRS).to_numpy()[first, second]
        present = wide.notna().to_numpy(float)
        df = (present.T @ present)[first, second] - 2
        chances = betaincc(df / 2, df / 2, (1 + r) / 2)
        matters = r > 1 - rules.WIDENING**-2
        if (matters & (chances * r.size * len(roles.measures) < rules.CHANCE_OF_CLUSTERS)).any():
            raise InputError(
                "The columns were taken as separate groups, but their values are alike within a "
                "row, as one person's would be. If each row is a person, use --paired in a t-test, "
                f"or --within in place of --between in an ANOVA. {IF_INDEPENDENT} Sorted columns "
                "need that."
            )


def _groupings(table: pd.DataFrame, model: LinearModel) -> Iterator[IdColumn]:
    for name, column in table.items():
        if grouping := IdColumn.of(str(name), column, model.cells):
            yield grouping


def _harm(model: LinearModel, grouping: IdColumn, harmed: DesignEffect) -> str:
    kind = "items or occasions" if model.known else "subjects or clusters"
    if any(is_nested(codes, grouping.codes) for codes in model.known):
        kind = "larger clusters"
    size = "small" if harmed.widening > 1 else "large"
    return (
        f"Rows with the same {grouping.name!r} are alike, so these {grouping.codes.size:,} rows "
        f"seem to come from only {grouping.sizes.size:,} {kind}. To ignore that makes the standard "
        f"error of {term_name(harmed.effect) or 'a mean'} about "
        f"{max(harmed.widening, 1 / harmed.widening):.1f} times too {size}."
    )


def _refuse_recurring_ids(model: LinearModel, others: list[IdColumn]) -> None:
    """Stop at IDs that start again in each centre, so that one of them names several people."""
    if not model.known:
        return
    centres = [each for each in (*others, *_groupings(model.rows, model)) if each.is_in_runs]
    for group, ids in zip(model.formula.groups, model.known, strict=True):
        for centre in centres:
            if _names_several_people(model, ids, centre):
                id_name, both = written(group.by), written((centre.name, *group.by))
                raise InputError(
                    f"The same {id_name} recurs in several levels of {centre.name}, with unrelated "
                    "responses, so it seems to name different people. Give each an ID of their own "
                    f"or, in a formula, write {both} for it. If it is one person after all, use "
                    "--independent (in a config or in Python, set independent to true)."
                )


def _names_several_people(model: LinearModel, ids: Ints, centre: IdColumn) -> bool:
    """Whether an ID's rows are alike within each centre, and unrelated between the centres."""
    people = replace(centre, codes=subject_cells(ids, centre.codes))
    if not ids.max() < people.codes.max() < ids.size / 2:
        return False
    if any(is_nested(codes, people.codes) for codes in model.known):
        return False  # the model tells them apart already
    id_of_person = np.zeros(people.sizes.size, dtype=int)
    id_of_person[people.codes] = ids

    def is_unplanned_trait(x: Floats) -> bool:
        """Whether it goes with the people, as sex does, and unlike a crossover's conditions."""
        shares = means_by(means_by(x[:, 0], people.codes), id_of_person)
        is_trait = people.holds_constant(x) and not replace(centre, codes=ids).holds_constant(x)
        return is_trait and bool(np.ptp(shares) > NEGLIGIBLE)

    # Over a few sessions, one person's responses can seem unrelated by chance.
    if centre.sizes.size <= _MOST_SESSIONS and not any(
        map(is_unplanned_trait, model.predictors.values())
    ):
        return False
    residuals = centred_in(model.ranked_residuals[:, :1], centre.codes)[:, 0]
    of_ids = alike_within(means_by(residuals, people.codes), id_of_person)
    of_people = alike_within(residuals, people.codes)
    return of_people.p < rules.CHANCE_OF_CLUSTERS and of_ids.p > rules.CHANCE_OF_LEVEL_MEANS
