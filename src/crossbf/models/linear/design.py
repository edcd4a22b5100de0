"""An ANOVA design: checked data reduced to cell means, with its terms and their prior scales."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from crossbf.errors import InputError, suggestion
from crossbf.models.factors import Factor, make_factor
from crossbf.models.linear.terms import NULL_NAME, Model, Term, all_terms, term_name
from crossbf.models.priors import ANOVA_SCALES, EFFECT_SCALES, resolve_scale
from crossbf.models.trials import Trials, average_trials, means_by
from crossbf.numerics.arrays import Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise, numeric_sample

_MAX_CELLS = 20_000_000
NO_VARIANCE = (
    "The response has no variance within groups: the factors explain it exactly, "
    "so no effect size is defined."
)


@dataclass(frozen=True)
class Design:
    """A cluster is a subject or, without subjects, a cell of the between factors.

    `counts` and `means` have a row a cluster and a column a cell of the within factors, and `group`
    is each cluster's cell of the between factors. The response, after any averaging, is `values` or
    `centre + unit * y`. `used` marks the rows that went into it, and `methods` say what was done.
    """

    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    subject: Factor | None
    values: Floats
    y: Floats
    centre: float
    unit: float
    group: Ints
    counts: Floats
    means: Floats
    ss_within: float
    subject_terms: Model
    scales: Mapping[Term, float]
    random_effects: bool
    used: Any
    methods: list[str]

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.between + self.within

    @cached_property
    def terms(self) -> Model:
        """The terms under test. Every model, the null too, also holds `subject_terms`."""
        return all_terms([factor.name for factor in self.factors])

    @property
    def n(self) -> int:
        return self.y.size

    @property
    def n_used(self) -> int:
        return int(self.used.sum())

    @property
    def n_dropped(self) -> int:
        return self.used.size - self.n_used

    @cached_property
    def balanced(self) -> bool:
        return bool(np.ptp(self.counts) == 0 and np.ptp(np.bincount(self.group)) == 0)

    def rescaled(self, multiple: float) -> "Design":
        """The same design with the prior scale of each term under test multiplied."""
        changed = {term: self.scales[term] * multiple for term in self.terms}
        return replace(self, scales={**self.scales, **changed})


def make_design(
    frame: pd.DataFrame,
    response: str,
    *,
    between: list[str],
    within: list[str],
    subject: str | None,
    effects: str,
    scale: Any,
    slopes: bool,
    trials: str,
    incomplete: str,
) -> Design:
    """Check a long table and reduce it. The arguments are those of `crossbf.anova`."""
    labels = [*between, *within, *([] if subject is None else [subject])]
    values = numeric_sample(frame[response], f"The response {response!r}")
    used = ~np.isnan(values)
    columns = {name: frame[name].array[used] for name in labels}
    for name, column in columns.items():
        if (missing := pd.isna(column)).any():
            row = frame.index[used][missing.argmax()]
            raise InputError(f"{name!r} has no value in row {row}, which has a response.")
    methods: list[str] = []
    if within and subject is not None:
        whole, methods = _complete_subjects(columns, subject, within, incomplete)
        used[np.flatnonzero(used)[~whole]] = False
        columns = columns if whole.all() else {name: c[whole] for name, c in columns.items()}
    values = values[used]
    if np.ptp(values) == 0:
        raise InputError(f"The response {response!r} is constant, so there is nothing to explain.")

    factors = {name: make_factor(str(name), column) for name, column in columns.items()}
    outer, inner = (tuple(factors[name] for name in names) for names in (between, within))
    person = None if subject is None else factors[subject]
    _check_factors(outer, inner, person)

    shrink = 1.0
    if person is not None:
        cells = cell_codes(inner, values.size)
        if (found := Trials.of(person.codes, cells)).repeat:
            if not slopes:
                methods += [f"{found.kept}, with R's prior scales, in SDs of one row."]
            elif trials == "keep":
                # Otherwise a slope's prior outweighs all the subjects, and hides real effects.
                shrink = 1 / math.sqrt(found.counts.mean())
                methods += [
                    f"{found.kept}. Default and named prior scales were divided by "
                    f"{1 / shrink:.3g}, so that they refer to a cell's mean."
                ]
            else:
                methods += [found.averaged]
                values, rows = average_trials(values, person.codes, cells)
                if is_rounding_noise(np.ptp(values), values):
                    raise InputError(f"The subjects' means of {response!r} are all the same.")
                outer, inner = (tuple(f.take(rows) for f in part) for part in (outer, inner))
                person = person.take(rows)
    y, centre, unit = standardise(values)
    if person is not None and len(person) == y.size:
        person = None  # with one row a subject, the subject term is the residual

    group = cell_codes(outer, y.size)
    clusters = group if person is None else person.codes
    counts, means, ss_within = _cell_means(y, clusters, inner)
    cluster_group = np.zeros(len(counts), dtype=np.int64)
    cluster_group[clusters] = group
    if len(counts) == cluster_group.max() + 1 and (person is not None or counts.max() == 1):
        raise InputError(
            "No residual degrees of freedom: each group has a single "
            f"{'row' if person is None else 'subject'}, so its mean cannot be told from noise."
        )
    if is_rounding_noise(unit * math.sqrt(ss_within / y.size), values):
        ss_within = 0.0
        if person is None:
            raise InputError(NO_VARIANCE)

    subject_terms = _subject_terms(person, inner, slopes, replicated=bool(counts.max() > 1))
    terms = all_terms([factor.name for factor in outer + inner])
    if len({NULL_NAME, *map(term_name, terms)}) <= len(terms):
        raise InputError("A factor has the name of an interaction or of the null model. Rename it.")
    return Design(
        between=outer,
        within=inner,
        subject=person,
        values=values,
        y=y,
        centre=centre,
        unit=unit,
        group=cluster_group,
        counts=counts,
        means=means,
        ss_within=ss_within,
        subject_terms=subject_terms,
        scales=_scales(terms, subject_terms, EFFECT_SCALES[effects], scale, shrink),
        random_effects=effects == "random",
        used=used,
        methods=methods,
    )


def cell_codes(factors: Sequence[Factor], n: int) -> Ints:
    """Each row's cell in the crossing of `factors`; the last factor varies fastest."""
    codes = np.zeros(n, dtype=np.int64)
    for factor in factors:
        codes = codes * len(factor) + factor.codes
    return codes


def n_cells(factors: Sequence[Factor]) -> int:
    return math.prod(map(len, factors))


def _complete_subjects(
    columns: dict[str, Any], subject: str, within: list[str], incomplete: str
) -> tuple[Any, list[str]]:
    """Marks the rows to keep, and says what was done about subjects who lack a cell."""
    people = pd.factorize(columns[subject])[0]
    cells = cell_codes([make_factor(name, columns[name]) for name in within], people.size)
    cells = pd.factorize(cells)[0]
    width = cells.max() + 1
    lacking = np.bincount(pd.unique(people * width + cells) // width) < width
    drops = incomplete == "drop"
    if drops and (~lacking).sum() < 2:
        raise InputError("incomplete: drop leaves fewer than two subjects who have every cell.")
    fate = "left those subjects out" if drops else "kept the cells that they had"
    said = f"A cell was missing for {lacking.sum():,} of {lacking.size:,} subjects, and we {fate}."
    return ~(lacking[people] & drops), [said] * int(lacking.any())


def _check_factors(
    between: tuple[Factor, ...], within: tuple[Factor, ...], subject: Factor | None
) -> None:
    factors = between + within
    for factor in factors:
        if len(factor) < 2:
            raise InputError(
                f"The factor {factor.name!r} has only one level, {factor.levels[0]!r}: "
                "a comparison needs at least two groups."
            )
    if subject is not None:
        for factor in within:
            if not _varies(factor, subject).any():
                raise InputError(
                    f"The within factor {factor.name!r} never varies within a subject. "
                    "List it under between."
                )
        for factor in between:
            if (varies := _varies(factor, subject)).any():
                raise InputError(
                    f"Subject {subject.levels[subject.codes[varies.argmax()]]!r} is in two groups "
                    f"of the between factor {factor.name!r}. IDs may be reused across groups: "
                    "give each person their own, or list the factor under within."
                )
    for first, second in combinations(factors, 2):
        if not (_varies(first, second).any() and _varies(second, first).any()):
            raise InputError(
                f"The factors {first.name!r} and {second.name!r} are confounded: one determines "
                "the other, which leaves cells of the design empty. Use only one of them."
            )
    if len(factors) > 1:
        _check_crossed(factors)


def _varies(factor: Factor, inside: Factor) -> Any:
    """Marks the rows whose level of `factor` differs from that of a row with their `inside`."""
    one_each = np.zeros(len(inside), dtype=np.int64)
    one_each[inside.codes] = factor.codes
    return one_each[inside.codes] != factor.codes


def _check_crossed(factors: tuple[Factor, ...]) -> None:
    n = factors[0].codes.size
    # Each factor is added to a complete crossing, so the codes stay below n squared.
    for count in range(2, len(factors) + 1):
        crossed = factors[:count]
        seen = np.sort(pd.unique(cell_codes(crossed, n)))
        if seen.size < n_cells(crossed):
            empty = int((seen == np.arange(seen.size)).sum())
            at = np.unravel_index(empty, [len(factor) for factor in crossed])
            cell = ", ".join(
                f"{f.name} = {f.levels[i]!r}" for f, i in zip(crossed, at, strict=True)
            )
            raise InputError(
                f"The design has an empty cell: no row has {cell}. "
                "Leave out a level or a factor, or combine the factors into one."
            )


def _cell_means(
    y: Floats, clusters: Ints, within: tuple[Factor, ...]
) -> tuple[Floats, Floats, float]:
    width = n_cells(within)
    size = (int(clusters.max()) + 1) * width
    if size > _MAX_CELLS:
        raise InputError(
            f"The design has {size:,} cells of subjects by within levels, "
            f"above the limit of {_MAX_CELLS:,}."
        )
    cell = clusters * width + cell_codes(within, y.size)
    counts = np.bincount(cell, minlength=size).astype(float)
    means = means_by(y, cell, size)
    ss_within = float(np.square(y - means[cell]).sum())
    return counts.reshape(-1, width), means.reshape(-1, width), ss_within


def _subject_terms(
    subject: Factor | None, within: tuple[Factor, ...], slopes: bool, replicated: bool
) -> Model:
    if subject is None:
        return ()
    varying = all_terms([factor.name for factor in within]) if slopes else ()
    # With one row a cell, the highest slope is the residual itself.
    kept = varying if replicated else varying[:-1]
    return tuple((subject.name, *term) for term in ((), *kept))


def _scales(
    terms: Model, subject_terms: Model, default: float, scale: Any, shrink: float
) -> dict[Term, float]:
    """`shrink` multiplies the default and the named scales. A number stands as it is."""

    def resolved(value: Any, argument: str) -> float:
        number = resolve_scale(value, ANOVA_SCALES, argument)
        return number * shrink if isinstance(value, str) else number

    by_term = isinstance(scale, Mapping)
    common = default * shrink if scale is None or by_term else resolved(scale, "scale")
    scales = dict.fromkeys(terms, common)
    scales |= dict.fromkeys(subject_terms, EFFECT_SCALES["random"] * shrink)
    if not by_term:
        return scales
    known = {_name_key(term_name(term)): term for term in scales}
    given: dict[Term, float] = {}
    for name, value in scale.items():
        if (term := known.get(_name_key(str(name)))) is None:
            hint = suggestion(name, map(term_name, scales))
            raise InputError(f"scale names {name!r}, which is not a term of the design. {hint}")
        if term in given:
            raise InputError(f"scale names the term {term_name(term)!r} twice.")
        given[term] = resolved(value, f"scale of {name!r}")
    return scales | given


def _name_key(name: str) -> tuple[str, ...]:
    return tuple(sorted(part.strip() for part in name.split(":")))
