"""Several effects from one sample: how they become one, and the stop if they were not told to."""

import numpy as np
import pandas as pd

from crossbf.checks.dependence import LinearModel, alike_within
from crossbf.checks.groupings import ranks
from crossbf.checks.independence import IF_INDEPENDENT, remarks_on_clusters
from crossbf.checks.robust import rules
from crossbf.data.reading.options import option
from crossbf.engines.meta_analysis import Studies
from crossbf.errors import InputError
from crossbf.model.covariates import centred_in
from crossbf.model.formula import Formula
from crossbf.numerics.arrays import Ints

# Effects from the same people have nearly the same error. This is the SD of its log among them.
_SAME_ERRORS = 0.15


def averaged(studies: Studies, samples: Ints) -> Studies:
    """Give each sample the weighted mean of its effects.

    Their correlation is unknown, so the mean gets the error that it would have if that were 1.
    """
    weights = studies.errors[0] ** -2
    total = np.bincount(samples, weights)
    means = (np.bincount(samples, weights * each[0]) for each in (studies.effects, studies.errors))
    shown = averaged(studies.shown, samples) if studies.shown else None
    return Studies(*(each[None] / total for each in means), shown=shown)


def by_sample(
    rows: pd.DataFrame, studies: Studies, name: str, moderators: list[str]
) -> tuple[pd.DataFrame, Studies, str]:
    """Return a row and an effect for each sample that a column names, and a sentence on that."""
    codes, distinct = pd.factorize(rows[name])
    for moderator in moderators:
        if rows[moderator].groupby(codes).nunique().max() > 1:
            raise InputError(
                f"The moderator {moderator!r} differs between the rows of one {name!r}, whose "
                "effects are averaged. Analyse each of its values apart, with where."
            )
    method = (
        f"The {codes.size:,} effects were averaged within {len(distinct):,} samples, as if those "
        "of one sample were perfectly correlated."
    )
    return rows.drop_duplicates(name), averaged(studies, codes), method


def remarks_on_samples(studies: Studies, others: pd.DataFrame) -> list[str]:
    """Stop if one of the unused columns, the `others`, shows that effects come in clusters."""
    for name, labels in others.items():
        codes, _ = pd.factorize(labels.map(str), use_na_sentinel=False)
        if _shows_samples(studies, codes, others.shape[1]):  # even if they are very few
            refuse_if_dependent(studies, str(name), labels)
    model = LinearModel(others[[]], studies.effects.T, Formula("effect", ()))
    return remarks_on_clusters(model, others, lambda grouping, _: _advice(grouping.name))


def _advice(name: str) -> str:
    return f"To average their effects, use {option('cluster', name)}."


def _shows_samples(studies: Studies, codes: Ints, n_columns: int) -> bool:
    """Say whether a column's rows share their errors, and are alike beyond chance."""
    log_errors, df = np.log(studies.errors.T), codes.size - codes.max() - 1
    if (
        not (df and codes.max())
        or np.square(centred_in(log_errors, codes)).sum() > df * _SAME_ERRORS**2
    ):
        return False
    tests = (alike_within(ranks(each[0]), codes) for each in (studies.effects, studies.errors))
    return min(tests).p < rules.CHANCE_OF_CLUSTERS / n_columns


def refuse_if_dependent(studies: Studies, name: str, labels: pd.Series) -> None:
    """Stop if rows with the same label would, as one sample, make the mean much less certain."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    as_rows, as_samples = (_variance_of_mean(each) for each in (studies, averaged(studies, codes)))
    if as_samples > as_rows * rules.WIDENING**2:
        raise InputError(
            f"Several rows have the same {name!r}, so these {codes.size:,} effects seem to share "
            f"their samples, {len(distinct):,} in all. Effects from the same people are not "
            f"independent. {_advice(name)} {IF_INDEPENDENT}"
        )


def _variance_of_mean(studies: Studies) -> float:
    """Its rough value under random effects, whose variance is what the errors do not explain."""
    variances = np.square(studies.errors[0])
    between = max(studies.effects[0].var() - variances.mean(), 0)
    return float(1 / np.sum(1 / (variances + between)))
