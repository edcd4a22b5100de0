"""The stop for rows that are taken as different subjects, while an unused column says otherwise."""

import math
import shlex
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from crossbf.checks.dependence import Clustering, Residuals, groupings
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.model.factors import cells_of
from crossbf.records import Tested, format_bf
from crossbf.report.wording import conclusion

# Two Bayes factors can both be extreme, and still one must not be quoted for the other.
_LOG_GAP_THAT_MATTERS = math.log(10)
# Two can both be inconclusive, beside an interval that is far too narrow.
_WIDENING_THAT_MATTERS = 1.5
IF_INDEPENDENT = (
    "If the rows are unrelated subjects after all, use --independent (in a config or in Python, "
    "set independent to true)."
)


class Testable(Protocol):
    """What the check needs of an analysis."""

    def roughly_tested(self) -> list[Tested]: ...


class Options(Protocol):
    """What the check needs of a kind's `TableSettings`."""

    def analysis(self, roles: Roles, data: Dataset) -> Testable: ...

    def linear_models(self, roles: Roles) -> list[Roles]: ...

    def subject_flags(self, roles: Roles) -> list[str]: ...


def remarks_on_clusters(
    options: Options, roles: Roles, data: Dataset, others: pd.DataFrame
) -> list[str]:
    """Stop if an unused column groups the rows into clusters that change a conclusion.

    `others` has the unused columns. Clusters that change nothing get a remark, which is returned.
    """
    if others.empty:
        return []
    clusterings = []
    for model in options.linear_models(roles):
        used, residuals = _residuals(data.frame, model)
        candidates = groupings(others[used], residuals) if residuals else []
        if not residuals or (clustering := residuals.clearest(candidates)) is None:
            return [
                f"Each value of {candidate.name} occurs once in every group, yet the rows were "
                "analysed as independent. If it names subjects, this is the wrong test: name it "
                "as subject. If not, set independent."
                for candidate in candidates
                if candidate.is_pairing
            ][:1]
        clusterings.append(clustering)
    subjects = next(column for name, column in others.items() if name == clusterings[0].name)
    return [_harmless(clusterings[0], subjects, options, roles, data)]


def _residuals(frame: pd.DataFrame, roles: Roles) -> tuple[np.ndarray, Residuals | None]:
    """Mark the rows in use, and fit them. What is no number is left for the analysis to name."""
    numbers = frame[roles.measures + roles.covariates].apply(pd.to_numeric, errors="coerce")
    numbers = numbers.astype(float).where(np.isfinite)
    used = (
        numbers[roles.measures].notna().any(axis=1)
        & numbers[roles.covariates].notna().all(axis=1)
        & frame[roles.factors].notna().all(axis=1)
    ).to_numpy()
    if not used.any():
        return used, None
    responses, predictors = numbers[roles.measures][used], numbers[roles.covariates][used]
    cells = cells_of(frame[used], roles.factors)
    return used, Residuals.of(responses.to_numpy(), predictors.to_numpy(), cells)


def _harmless(
    clustering: Clustering, subjects: pd.Series, options: Options, roles: Roles, data: Dataset
) -> str:
    """Word the remark for clusters that leave every conclusion as it is, or else stop."""
    name, frame = clustering.name, data.frame.copy(deep=False)
    frame[name] = subjects.array
    frame = frame[subjects.notna().to_numpy()]
    levels_a_subject = frame[roles.factors].groupby(pd.factorize(frame[name])[0]).nunique()
    within = [factor for factor in roles.factors if levels_a_subject[factor].max() > 1]
    between = [factor for factor in roles.factors if factor not in within]
    repeated = replace(roles, subject=name, between=between, within=within)

    alike = (
        f"Rows with the same {name!r} are alike, so these {clustering.n_rows:,} rows seem to come "
        f"from only {clustering.n_clusters:,} subjects or clusters."
    )
    as_rows = _by_effect(options.analysis(roles, data))
    try:
        as_subjects = _by_effect(options.analysis(repeated, replace(data, frame=frame)))
    except InputError as error:
        raise InputError(
            f"{alike} Counting each row as a subject could overstate the evidence. Name it with "
            f"{shlex.join(['--subject', name])}, once this is settled: {error} {IF_INDEPENDENT}"
        ) from None

    if (change := _change(as_rows, as_subjects, clustering)) is None:
        return (
            f"Rows with the same {name} were alike, yet each was counted as a subject. With "
            f"{name} as the subject ({clustering.n_clusters:,} in all), the conclusions were the "
            "same."
        )
    flags = options.subject_flags(repeated)
    instead = " in place of the present --between" if "--within" in flags else ""
    advice = f"Use {shlex.join(flags)}{instead} (the same in a config or Python)."
    if within:
        advice += f" If each group numbers its own people, first give each their own {name!r}."
    raise InputError(f"{alike} {change} {advice} {IF_INDEPENDENT}")


def _change(as_rows: list[Tested], as_subjects: list[Tested], clustering: Clustering) -> str | None:
    """Say what a reader would get wrong from the analysis of rows, if anything."""
    changed = [
        (gap, ours, theirs)
        for ours, theirs in zip(as_rows, as_subjects, strict=True)
        if (gap := abs(ours.log_bf10 - theirs.log_bf10)) > _LOG_GAP_THAT_MATTERS
        or conclusion(ours.log_bf10) != conclusion(theirs.log_bf10)
    ]
    if changed:
        _, ours, theirs = max(changed)
        return (
            f"That changes the result for {ours.effect}: BF10 = {format_bf(ours.log_bf10)} if each "
            f"row is a subject, and {format_bf(theirs.log_bf10)} if each {clustering.name!r} is."
        )
    if (widening := math.sqrt(clustering.design_effect)) > _WIDENING_THAT_MATTERS:
        return f"Counting each row as a subject makes an interval {widening:.1f} times too narrow."
    return None


def _by_effect(analysis: Testable) -> list[Tested]:
    """List the tests in an order that does not depend on which factors are within subjects."""
    return sorted(analysis.roughly_tested(), key=lambda test: sorted(test.effect.split(":")))
