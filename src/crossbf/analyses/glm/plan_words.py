"""How the planned studies of a formula are described."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.glm import words
from crossbf.checks.robust.rules import Errors
from crossbf.data.descriptives import listed
from crossbf.data.transforms import TRANSFORMS
from crossbf.engines.fit import response_means
from crossbf.model.cells import cell_names, n_cells
from crossbf.model.contrasts import at_cells, of_terms, sd_per_step
from crossbf.model.design import Design
from crossbf.model.factors import Factor, is_nested
from crossbf.model.families import GAUSSIAN, NEGATIVE_BINOMIAL
from crossbf.model.specification import Term
from crossbf.model.terms import GroupTerm, by_grouping, group_terms
from crossbf.model.variables import Variable
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats
from crossbf.replicates.generating import GeneratingModel
from crossbf.replicates.pilot_layout import conditions, counted_groupings
from crossbf.report import tables, wording
from crossbf.report.sizes import UNITS

_MOST_IN_A_SENTENCE, _MOST_MEANS = 8, 50


def layout(design: Design) -> str:
    """Say which model a study's `design` has, and which groupings each predictor lies between."""
    groupings, placed = counted_groupings(design), dict[str, list[str]]()
    variables: list[Variable] = [*design.factors, *design.numbers]
    for variable in variables:
        if isinstance(variable, Factor):
            what, codes = listed(variable.levels), variable.codes
        else:
            what, codes = "a number", pd.factorize(variable.values)[0]
        between = [name for name, units in groupings.items() if is_nested(units, codes)]
        where = f"within each {' and each '.join(groupings)}"
        if between or not groupings:
            where = f"between the levels of {between[0]}" if between else "between rows"
        placed.setdefault(where, []).append(f"{variable.name} ({what})")
    where = ", and ".join(f"{apa.joined(names)} varied {where}" for where, names in placed.items())
    kind = "mixed model" if by_grouping(design.model) else "regression"
    return f"the {design.family.title} {kind} {design.model.name}, in which {where}"


def size(frames: Sequence[pd.DataFrame], design: Design) -> str:
    """Count the observations in some studies of one size, and their levels with each group's."""
    frame, parts = frames[0], []
    of_design = conditions(design)

    def in_groups(units: pd.DataFrame, names: list[str]) -> str:
        counts = units.groupby(names, observed=True, sort=False).size() if names else pd.Series()
        if not 1 < len(counts) <= _MOST_IN_A_SENTENCE:
            return ""
        if counts.nunique() == 1:
            return f" ({counts.iloc[0]:,} in each of {len(counts)} groups)"
        each = (
            f"{n:,} with {' and '.join(map('{} = {}'.format, names, np.ravel(cell)))}"
            for cell, n in counts.items()
        )
        return f" ({', '.join(each)})"

    for name, codes in counted_groupings(design).items():
        by = min((by for by in by_grouping(design.model) if name in by), key=len)
        units = frame.drop_duplicates(list(by))
        between = [x for x, condition in of_design.items() if is_nested(codes, condition)]
        parts.append(f"{len(units):,} levels of {name}{in_groups(units, between)}")
    out_of = design.response.out_of
    totals = [int(each[out_of].sum()) if out_of else len(each) for each in frames]
    rows = f"{'about ' * (len(set(totals)) > 1)}{totals[0]:,} observations"
    if parts:
        return f"{apa.joined(parts)}, in {rows}"
    if out_of:
        return f"{len(frame):,} rows{in_groups(frame, list(of_design))}, in {rows}"
    return rows + in_groups(frame, list(of_design))


def pilot(fitted: Design, written: Design, is_uncertain: bool) -> str:
    """Say what the true values were taken from."""
    how = "drawn for each study from the posterior" if is_uncertain else "the posterior medians"
    sentence = f"The true values were {how} of a pilot with {words.observations(written)}."
    if (fitted.model.name, fitted.family) == (written.model.name, written.family):
        return sentence
    return f"{sentence} {words.extended(written, fitted, 'As the pilot called for, its model')}"


def shares(by_term: Mapping[Term, float], of_what: str) -> str:
    """Say which effects were made smaller."""
    each = (
        f"the {'SD' if isinstance(term, GroupTerm) else 'effect'} of {term.name} to "
        + (f"{100 * share:g}% of {of_what}" if share else "zero")
        for term, share in by_term.items()
    )
    return f"We set {apa.joined(each)}."


def tests(errors: Errors) -> str:
    """Say how each study was tested."""
    checks = {
        Errors.AUTO: ", after the default checks, which may add terms or use robust errors",
        Errors.ROBUST: ", with all further terms that the design allows, and robust errors",
    }
    return f"Each term was tested against the same model without it{checks.get(errors, '')}."


class _TrueValue(NamedTuple):
    """A quantity of some `kind`, such as "odds ratio", with its median and 95% interval."""

    kind: str
    of: str
    values: Floats

    @property
    def text(self) -> str:
        _, lower, upper = self.values
        return apa.interval(self.values) if lower < upper else self.median

    @property
    def median(self) -> str:
        return f"{float(f'{self.values[0]:z.3g}'):,g}".replace("-", "\u2212")


class TrueValues:
    """The means, effects and SDs of a generating model, in the units that a result has."""

    def __init__(self, model: GeneratingModel, transform: str | None) -> None:
        self.model, self.design, self.transform = model, model.design, transform
        self.means, self.effects, self.sds = (
            [
                _TrueValue(kind, of, np.quantile(draws, MEDIAN_AND_INTERVAL))
                for kind, of, draws in each
            ]
            for each in (self._means(), self._effects(), self._sds())
        )

    @property
    def _mean(self) -> str:
        return TRANSFORMS[self.transform].mean if self.transform in TRANSFORMS else "mean"

    def _means(self) -> Iterator[tuple[str, str, Floats]]:
        design, fixed = self.design, self.model.fixed
        if n_cells(design.factors) <= _MOST_MEANS:
            means = response_means(design, fixed @ at_cells(design).T, fixed).T
            means[np.abs(means) < 1e-12 * np.abs(means).max()] = 0
            if self.transform in TRANSFORMS:
                means = TRANSFORMS[self.transform].inverse(means)
            for cell, draws in zip(cell_names(design.factors), means, strict=True):
                yield self._mean, cell, draws

    def _effects(self) -> Iterator[tuple[str, str, Floats]]:
        design = self.design
        for contrast in of_terms(design, per_sd=False):
            draws = design.response.unit * self.model.fixed @ contrast.weights
            of = f"{contrast.effect} ({contrast.label})"
            if contrast.label.startswith("("):
                of = f"{contrast.effect}, as {contrast.label}"
            elif contrast.label == f"per unit of {contrast.effect}":
                of = f"each unit of {contrast.effect}"
            if design.family is not GAUSSIAN:
                yield design.family.link.effect, of, np.exp(draws)
            else:
                yield (
                    ("ratio", of, np.exp(draws))
                    if self.transform == "log"
                    else ("effect", of, draws)
                )

    def _sds(self) -> Iterator[tuple[str, str, Floats]]:
        design, unit = self.design, self.design.response.unit
        for term in group_terms(design.model):
            sds = np.sqrt(self.model.values_of(term).mean(axis=1))
            yield "SD", term.name, unit * sd_per_step(design, term) * sds
        if design.family is GAUSSIAN:
            yield "SD", "the residuals", unit * self.model.noise
        if design.family is NEGATIVE_BINOMIAL:
            yield "SD", "overdispersion", self.model.noise

    def sentences(self, with_means: bool) -> Iterator[str]:
        """State them, or as many as a paragraph can take."""
        at = ", at the numbers' means," if self.design.numbers else ""
        scale = "" if self.design.family is GAUSSIAN else f", {self.design.family.link.scale},"
        if self.transform:
            yield f"The response was analysed in {UNITS[self.transform]}."
            scale = f", in {UNITS[self.transform]},"
        if words.has_group_slopes(self.design):
            scale = scale.rstrip(",") + at
        means = [f"{row.median} for {row.of}" for row in self.means]
        effects = [
            f"{row.text}{',' * (row.text != row.median)} for {row.of}" for row in self.effects
        ]
        sds = [f"{row.median} for {row.of}" for row in self.sds]
        for kind, aside, each in (
            (self._mean, at, means * with_means),
            (self.effects[0].kind, "", effects),
            ("SD", scale, sds),
        ):
            if len(each) > _MOST_IN_A_SENTENCE:
                yield f"The table gives the true {kind}s."
            elif each:
                plural, was = ("s", "were") if len(each) > 1 else ("", "was")
                yield f"The true {kind}{plural}{aside} {was} {'; '.join(each)}."

    def table(self) -> tables.TextTable:
        """List them all."""
        rows = [*self.means, *self.effects, *self.sds]
        columns = {
            "Quantity": [wording.sentence(row.kind) for row in rows],
            "For": [row.of for row in rows],
            "Value": [row.text for row in rows],
        }
        return tables.text_table("The true values", columns, 2)
