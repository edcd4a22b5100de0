"""A t-test's one or two samples: from a long table, or as a caller gave them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.dataset import Dataset, transform_as_read
from crossbf.data.descriptives import Sample
from crossbf.data.source import Roles
from crossbf.data.transforms import (
    TIED,
    normal_scores,
    refuse_second_transform,
    signed_scores,
    transform_account,
    transformed,
)
from crossbf.engines.ttest.samples import given_samples
from crossbf.errors import InputError
from crossbf.model.factors import find_level, is_ordered, make_factor, sorted_labels
from crossbf.model.trials import Trials, average_trials
from crossbf.numerics.arrays import Bools, Floats, Ints
from crossbf.report.wording import named_levels


@dataclass(frozen=True)
class SampleRows:
    """Rows with a value. Subjects are numbered as they came in, and groups in the test's order.

    `names` label the groups, and `terms` name them in a sentence. `ids` are the subjects' own
    labels, if a column has them. `n_rows` and `n_subjects` count also those without a value.
    """

    values: Floats
    subjects: Ints
    groups: Ints
    paired: bool
    names: list[str]
    terms: list[str]
    response: str
    n_rows: int
    n_subjects: int
    counted: str
    data: Dataset
    factor: str = "Sample"
    ids: pd.Series | None = None

    @cached_property
    def used(self) -> Bools:
        """Which rows enter the test: in a paired one, those of subjects in both groups."""
        if not self.paired:
            return np.ones(self.values.size, dtype=bool)
        both = np.intersect1d(*(self.subjects[self.groups == group] for group in (0, 1)))
        return np.isin(self.subjects, both)

    @cached_property
    def _means(self) -> tuple[Floats, Ints, Ints]:
        subjects, groups = self.subjects[self.used], self.groups[self.used]
        means, rows = average_trials(self.values[self.used], subjects, groups)
        order = np.argsort(subjects[rows], kind="stable")
        return means[order], subjects[rows][order], groups[rows][order]

    def by_group(self, first: float = np.inf) -> list[Floats]:
        """Return each group's values, one for each of the `first` subjects, pairs in one order."""
        means, subjects, groups = self._means
        return [means[(groups == i) & (subjects < first)] for i in range(len(self.names))]

    def scores(self, mu: float, first: float = np.inf) -> list[Floats]:
        """Return two groups' normal scores, or the signed ones of the differences from `mu`."""
        x, *others = self.by_group(first)
        if self.design == "two-sample":
            return np.split(normal_scores(np.concatenate([x - mu, *others])), [x.size])
        y = mu + sum(others)
        # What rounding leaves of a zero would count as a rank with a sign.
        return [signed_scores(np.where(np.isclose(x, y, rtol=TIED, atol=0), 0, x - y))]

    @property
    def arrivals(self) -> list[Ints]:
        """The subjects of `by_group`'s values."""
        _, subjects, groups = self._means
        return [subjects[groups == i] for i in range(len(self.names))]

    @property
    def subjects_in_order(self) -> Ints:
        """The subject of each pair, or of each of `by_group`'s values, end to end."""
        return self.arrivals[0] if self.paired else np.concatenate(self.arrivals)

    def without(self, places: Ints) -> "SampleRows":
        """Leave out some of `subjects_in_order`."""
        kept = ~np.isin(self.subjects, self.subjects_in_order[places])
        rows = {name: getattr(self, name)[kept] for name in ("values", "subjects", "groups")}
        return replace(self, **rows)

    def describe(self, place: int) -> str:
        """Describe a pair, or one of `by_group`'s values with its groups end to end."""
        values, subjects = self.by_group(), np.concatenate(self.arrivals)
        if self.paired:
            each = (
                f"{name} = {sample[place]:.6g}"
                for name, sample in zip(self.names, values, strict=True)
            )
            text = f"the pair with {' and '.join(each)}"
        else:
            term = self.terms[int(place >= len(values[0]))]
            text = f"the value {np.concatenate(values)[place]:.6g} of {term}"
        if self.ids is None:
            return text
        return f"{text} ({self.ids.name} {self.ids.unique()[subjects[place]]})"

    @property
    def on_trials(self) -> list[str]:
        """The sentence on how trials were averaged, if they were."""
        trials = Trials.of(self.subjects[self.used], self.groups[self.used])
        return [trials.averaged] if trials.repeat else []

    @cached_property
    def sample(self) -> Sample:
        used = np.unique(self.subjects[self.used]).size
        noun = "cases" if self.counted == "observations" else self.counted
        return Sample(used, self.n_subjects - used, noun)

    @property
    def design(self) -> str:
        if self.paired:
            return "paired"
        return "two-sample" if len(self.names) == 2 else "one-sample"


def from_arrays(
    x: Any, y: Any, paired: bool, names: tuple[str, str], transform: str | None = None
) -> SampleRows:
    """Take the one or two samples that a caller gave. Series' own names replace `names`."""
    given, response = given_samples(x, y, paired, names), "value"
    values, sizes, terms = np.concatenate(given), list(map(len, given)), list(names[: len(given)])
    labels = [getattr(sample, "name", None) for sample in (x, y)[: len(given)]]
    if all(isinstance(name, str) for name in labels):
        if len(set(labels)) == len(labels):
            terms = list(map(str, labels))
        if len(set(labels)) == 1:
            response = str(labels[0])
    groups, data = np.repeat(np.arange(len(given)), sizes), Dataset(pd.DataFrame())
    as_read = transform_as_read(x, labels[0])
    refuse_second_transform(as_read, transform)
    if transform:
        values = transformed(values, transform, lambda row: terms[groups[row]])
    if applied := transform or as_read:
        data = Dataset(data.frame, (transform_account(applied, terms),), transform=applied)
    in_sentences = [data.label(terms[0])] if y is None else terms
    # Without a file's order, the samples are taken to have grown side by side.
    place = np.concatenate([np.arange(size) / size for size in sizes])
    # Complex numbers sort by their real part first, so the group only breaks ties.
    subjects = np.unique(place if paired else place + 1j * groups, return_inverse=True)[1]
    seen = ~np.isnan(values)
    rows = values[seen], subjects[seen], groups[seen]
    counted = "pairs" if paired else "observations"
    counts = values.size, int(subjects.max(initial=-1)) + 1
    return SampleRows(*rows, paired, terms, in_sentences, response, *counts, counted, data)


def from_table(data: Dataset, roles: Roles, order: list[str] | None, paired: bool) -> SampleRows:
    """Take the samples from a long table. They are paired if most subjects are in both groups."""
    frame, methods, remarks = data.frame, tuple(data.methods), tuple(data.remarks)
    used, response = frame.dropna(), data.label(roles.response)
    if used.empty:
        raise InputError(f"{roles.response!r} has no observations.")
    names, terms = [roles.response], [response]
    for factor in roles.factors:
        names = _group_names(used[factor], order)
        if (others := frame[factor].notna() & ~frame[factor].isin(names)).any() and order:
            chosen = " and ".join(names)
            methods += (
                f"Only {chosen} were compared, which left out {others.sum():,} rows of other "
                "groups.",
            )
            frame = frame[~others]
            used = frame.dropna()
    subjects = (
        np.arange(len(used)) if roles.subject is None else pd.factorize(used[roles.subject])[0]
    )
    groups = np.zeros(len(used), dtype=int)
    for factor in roles.factors:
        terms = named_levels(factor, names)
        groups[used[factor] != names[0]] = 1
        if not (paired := _is_paired(subjects, groups, paired)) and roles.subject:
            remarks += ("No subject is in both groups, so the test is for independent groups.",)
    rows = used[roles.response].to_numpy(), subjects, groups
    counted = "observations" if roles.subject is None else "subjects"
    data = replace(data, methods=methods, remarks=remarks)
    factor = roles.factors[0] if roles.factors else "Sample"
    ids = None if roles.subject is None else used[roles.subject]
    counts = len(frame), len(frame) if roles.subject is None else frame[roles.subject].nunique()
    return SampleRows(*rows, paired, names, terms, response, *counts, counted, data, factor, ids)


def _group_names(column: pd.Series, order: list[str] | None) -> list[str]:
    levels = list(make_factor(str(column.name), column.array).levels)
    if len(levels) < 2 or (len(levels) > 2 and order is None):
        shown = ", ".join(map(repr, levels[:6]))
        raise InputError(
            f"A t-test compares two groups, but {column.name!r} has {len(levels)} with data: "
            f"{shown}. "
            + (
                "Choose two with order, or use an ANOVA."
                if len(levels) > 2
                else "For one sample, leave out group."
            )
        )
    if order is None:
        return levels if is_ordered(column) else sorted_labels(levels)
    first, second = (find_level(level, levels, "order") for level in order)
    if first == second:
        raise InputError(f"order names {first!r} twice.")
    return [first, second]


def _is_paired(subjects: Ints, groups: Ints, must_be: bool) -> bool:
    first, second = (np.unique(subjects[groups == group]) for group in (0, 1))
    both, fewest = np.isin(first, second).sum(), min(first.size, second.size)
    if must_be and not both:
        raise InputError("No subject is in both groups. For separate groups, leave out paired.")
    # Dropouts leave most of the smaller group paired. A slip in the IDs does not.
    if 0 < both < fewest / 2:
        raise InputError(
            f"Only {both:,} of {subjects.max() + 1:,} subjects are in both groups, so the test "
            "is neither paired nor independent. Give each person one ID of their own, or "
            "remove the subjects who lack a pair."
        )
    return bool(both)
