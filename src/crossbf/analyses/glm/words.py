"""How a model by formula is described, in the terminal and in a paper."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.checks.remarks import separating_terms
from crossbf.data.descriptives import Groups, Sample, listed
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import BINOMIAL, ORDINAL
from crossbf.model.formula import written
from crossbf.model.response import Response
from crossbf.model.specification import Term
from crossbf.model.terms import (
    EACH_ROW,
    GroupTerm,
    SpreadTerm,
    by_grouping,
    group_terms,
)
from crossbf.model.variables import Number, Power
from crossbf.model.within_between import LevelMean, Split, splits_in
from crossbf.numerics.arrays import Ints
from crossbf.report import wording

CITED_FOR_SPLITS = "Mundlak, 1978"

_SHAPES = {2: "quadratic", 3: "cubic", 4: "quartic", 5: "quintic"}


def has_group_slopes(design: Design) -> bool:
    """Whether a number's slope varies by group, so that the other SDs depend on its value."""
    numbers = {number.name for number in design.numbers}
    return any(numbers.intersection(term.columns) for term in group_terms(design.model))


def claim(terms: Sequence[Term], design: Design) -> str:
    """Say what it would mean for these terms to be needed."""
    if len(terms) > 1:
        return f"{apa.joined(term.name for term in terms)} together"
    (term,) = terms
    if isinstance(term, GroupTerm):
        what = f"an effect of {written(term.columns)}" if term.columns else "a mean"
        return f"{what} that varies by {term.grouping}"
    variable, what = design.variables[term.columns[0]], f"an effect of {term.name}"
    if len(term.columns) > 1:
        what = wording.interaction(term.columns)
    elif isinstance(variable, LevelMean):
        name = variable.predictor
        what = f"a linear effect of {name} between the levels of {written(variable.by)}"
        if isinstance(design.variables[name], Factor):
            what = f"an effect of the {term.name}, beyond that of {name} itself"
    elif isinstance(variable, Power):
        shape = _SHAPES[variable.polynomial.degree()]
        what = f"a {shape} effect of {variable.base}"
    elif isinstance(variable, Number):
        what = f"a linear effect of {term.name}"  # codes of groups would show here
    what += within(term.columns, design)
    if term.prior.side:
        return f"{what} in the stated direction"
    return f"{what} (tested with the stated prior)" if term.prior.location else what


def within(names: Sequence[str], design: Design) -> str:
    """Return the words to follow predictors of which some were split, such as " within each id"."""
    groupings = (written(split.by) for split in splits_in(design) if split.name in names)
    return "".join(f" within each {by}" for by in dict.fromkeys(groupings))


def mean_of(design: Design, label: str) -> str:
    """Name the quantity that an estimated mean is of."""
    response = design.response
    if response.offset:
        return f"{label} per unit of {_exposure(response.offset)}"
    if design.family is not BINOMIAL:
        return label
    return f"P({label} = {response.categories[1]})" if response.categories else f"P({label})"


def _exposure(offset: str) -> str:
    return offset[4:-1] if offset.startswith("log(") else f"exp({offset})"


def family(design: Design) -> str:
    """Name the kind of model, and say how the response was coded."""
    response, name = design.response, design.family.title
    model = f"{name} mixed model" if by_grouping(design.model) else f"{name} regression"
    if design.family is ORDINAL:
        return f"{model} of {response.name} ({' < '.join(response.categories)})"
    if response.categories:
        failure, success = response.categories
        return f"{model} of the odds that {response.name} is {success} rather than {failure}"
    if design.family is BINOMIAL and response.trials.max() > 1:
        return (
            f"{model} of the counts in {response.name} ({response.trials.sum():,.0f} trials in all)"
        )
    return f"{model} of {mean_of(design, response.name)}" if response.offset else model


def extended(written: Design, fitted: Design, opening: str = "The fitted model therefore") -> str:
    """Say what the fitted model has that the formula lacks."""
    changes = []
    if fitted.family != written.family:
        changes.append(f"had a {fitted.family.title} distribution")
    changes += (_parted(split, fitted) for split in splits_in(fitted))
    added = [term for term in group_terms(fitted.model) if term not in written.model.terms]
    parts = [random_effect(term) for term in added if not isinstance(term, SpreadTerm)]
    if groups := dict.fromkeys(t.columns[-1] for t in added if isinstance(t, SpreadTerm)):
        parts.append(f"further variance to the random effects for {apa.joined(groups)}")
    if parts:
        changes.append(f"added {apa.joined(parts)}")
    return f"{opening} {' and '.join(changes)}."


def _parted(split: Split, design: Design) -> str:
    by = written(split.by)
    if isinstance(design.variables[split.name], Factor):
        return f"added each {by}'s shares of the levels of {split.name} ({CITED_FOR_SPLITS})"
    return (
        f"split {split.name} into each {by}'s mean and the deviations from it ({CITED_FOR_SPLITS})"
    )


def rested_on_level_means(split: Split) -> str:
    """Say why a predictor was split, although its two effects were not shown to differ."""
    return (
        f"The evidence for {split.name} rested on the differences between the levels of "
        f"{written(split.by)}."
    )


def random_effect(term: GroupTerm) -> str:
    """Name a group term that the formula lacked."""
    if isinstance(term, SpreadTerm):
        return f"further variance of {term.spread} for {term.columns[-1]}"
    if term.by == EACH_ROW:
        return "a random intercept for each observation"
    return f"an uncorrelated random slope of {apa.crossed(term.columns)} by {term.grouping}"


def named_rows(design: Design, rows: Ints) -> list[str]:
    """Describe some rows by their values or, if they make up whole subjects, by those."""
    for by in design.nested_groupings[:1]:
        codes = design.codes(by)
        if (
            by != EACH_ROW
            and np.isin(codes, codes[rows]).sum() == rows.size > np.unique(codes[rows]).size
        ):
            return list(
                dict.fromkeys(
                    _levels_at([design.labels[name] for name in by], row, " ") for row in rows
                )
            )

    def describe(row: int) -> str:
        where = [_levels_at([*design.labels.values(), *design.factors], row, " = ")]
        where += [f"{x.name} = {x.centre + x.unit * x.values[row]:.6g}" for x in design.numbers]
        return f"the value {design.response.observed[row]:.6g} at {', '.join(filter(None, where))}"

    return list(map(describe, rows))


def _levels_at(factors: Sequence[Factor], row: int, sign: str) -> str:
    return ", ".join(
        dict.fromkeys(
            f"{factor.name}{sign}{factor.levels[factor.codes[row]]}" for factor in factors
        )
    )


def observed_rates(groups: Groups, response: Response) -> list[str]:
    """Return a sentence with each cell's share of successes or rate, if the cells are few."""
    if len(groups.names) > wording.MAX_GROUPS_IN_A_SENTENCE:
        return wording.describe_groups(groups)
    totals, out_of = (
        np.bincount(groups.codes, x) for x in (response.values, response.denominators)
    )
    rates = {cell: totals[cell] / n for cell, n in enumerate(out_of) if n}
    each = [
        f"{f'{rate:.3g}' if response.offset else apa.number(rate, bounded=True)} for "
        f"{groups.in_words(cell)}"
        for cell, rate in rates.items()
    ]
    how = "pooled" if (response.denominators != 1).any() else "observed"
    what = "rates" if response.offset else "proportions"
    if response.categories:
        what += f" with {response.name} = {response.categories[1]}"
    return [f"The {how} {what} were {'; '.join(each)}."]


def levels(design: Design) -> list[str]:
    """Count each grouping's levels."""
    groupings = [by for by in by_grouping(design.model) if by != EACH_ROW]
    return [f"{design.n_levels(by):,} levels of {written(by)}" for by in groupings]


def observations(design: Design) -> str:
    """Count the rows, and the levels that they came from."""
    counted = levels(design)
    return f"{design.n:,} observations" + (f" from {apa.joined(counted)}" if counted else "")


def lost_levels(design: Design, frame: pd.DataFrame) -> list[str]:
    """Say how many subjects, or other levels of a grouping, had no complete row in the `frame`."""
    columns = dict.fromkeys(
        name for by in by_grouping(design.model) if by != EACH_ROW for name in by
    )
    samples = {name: Sample.of(design.used, frame[name]) for name in columns}
    return [
        f"That lost {sample.lost:,} of the {sample.used + sample.lost:,} levels of {name}."
        for name, sample in samples.items()
        if sample.lost
    ]


def design(design: Design) -> str:
    """Say which predictors are factors and which are numbers, and count the groups."""
    parts = [f"{factor.name} ({listed(factor.levels)})" for factor in design.factors]
    parts += [f"{number.name} (a number)" for number in design.numbers]
    return "; ".join([", ".join(parts), *levels(design)])


def separation(design: Design) -> list[apa.Remark]:
    """Remark on terms whose size the data bound on one side only."""
    if not (names := [term.name for term in separating_terms(design)]):
        return []
    return [
        apa.Remark(
            f"At some values of {apa.joined(names)} the response was always at its lowest or its "
            "highest, so the data set no limit to the size of that effect, and the far end of its "
            "interval comes from the prior."
        )
    ]
