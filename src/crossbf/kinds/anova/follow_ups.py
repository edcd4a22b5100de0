"""The questions after the omnibus test: means, hypotheses, post hoc tests and simple effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from crossbf import apa
from crossbf.errors import InputError, suggestion
from crossbf.kinds.variances import Outweighed, conclusion
from crossbf.models.effect_size import EffectSize
from crossbf.models.factors import Factor
from crossbf.models.linear.cell_means import CellMeans, marginal_weights
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.constraints import Constraints, parse
from crossbf.models.linear.evidence import log_evidence
from crossbf.models.linear.hypotheses import Hypotheses, HypothesisEvidence
from crossbf.models.linear.terms import marginal_models
from crossbf.numerics.arrays import Floats, saturating_exp
from crossbf.present.progress import progress_bar
from crossbf.records import Printable, format_bf

if TYPE_CHECKING:
    from crossbf.kinds.anova.analysis import Anova
    from crossbf.kinds.anova.settings import Questions

_INTERVAL = ["median", "lower", "upper"]
_TEST = ["bf10", "log_bf10", "error"]
_MAX_LEVELS_PAIRED = 20


@dataclass(frozen=True, repr=False)
class Hypothesis(Printable):
    """Its log Bayes factors against the full model, the null and, for an order, its complement.

    `estimate` is that of a single contrast: its left side minus its right, in the data's units.
    `unequal` is there if the data favour unequal variances, and those change a conclusion.
    """

    text: str
    log_bf_full: float
    error: float
    log_bf_null: float
    error_null: float
    log_bf_complement: float | None
    error_complement: float | None
    estimate: EffectSize | None
    unequal: "Hypothesis | None" = None

    @property
    def rivals(self) -> dict[str, float]:
        named = {
            "the unconstrained model": self.log_bf_full,
            "its complement": self.log_bf_complement,
            "the null model, in which no factor has an effect": self.log_bf_null,
        }
        return {name: value for name, value in named.items() if value is not None}

    def summary(self) -> str:
        if self.unequal:
            return (
                f"With unequal variances, which the data favoured, t{self.unequal.summary()[1:]} "
                "With equal variances, the first of these factors was "
                f"{apa.ratio(self.log_bf_full)}."
            )
        (first, value), *others = self.rivals.items()
        ratios = [
            f"{apa.ratio(value)} times as likely under the hypothesis {self.text} as under {first}"
        ]
        ratios += [f"{apa.ratio(value)} times as likely as under {name}" for name, value in others]
        size = self.estimate and apa.estimate("its left side minus its right", self.estimate)
        return f"The data were {apa.joined(ratios)}{f'; {size}' * bool(size)}."

    def to_frame(self) -> pd.DataFrame:
        values = {name: v for name, v in vars(self).items() if name.startswith(("log_bf", "error"))}
        factors = {
            f"bf_{rival}": values[f"log_bf_{rival}"] for rival in ("full", "null", "complement")
        }
        row = {name: saturating_exp(np.float64(value)) for name, value in factors.items()} | values
        row |= self.estimate.as_json() if self.estimate else dict.fromkeys(_INTERVAL)
        row["log_bf_full_unequal"] = self.unequal and self.unequal.log_bf_full
        return pd.DataFrame([row], dtype=float).assign(hypothesis=self.text)[["hypothesis", *row]]

    def _lines(self) -> list[str]:
        lines = [
            self.text,
            *(f"BF = {format_bf(v)} against {name}" for name, v in self.rivals.items()),
        ]
        lines += [f"Left side minus right: {self.estimate}"] * bool(self.estimate)
        if self.unequal:
            lines += ["With unequal variances, which the data favour:", *self.unequal._lines()[1:]]
        return lines


class FollowUps:
    def __init__(self, anova: "Anova") -> None:
        self.anova, self.design = anova, anova.design
        self._evidence: dict[str, HypothesisEvidence] = {}

    @cached_property
    def cells(self) -> CellMeans:
        return CellMeans(self.design)

    @cached_property
    def integrals(self) -> Hypotheses:
        return Hypotheses(self.cells)

    def factor(self, name: Any, argument: str) -> Factor:
        factors = {factor.name: factor for factor in self.design.factors}
        if str(name) not in factors:
            hint = suggestion(name, factors)
            raise InputError(f"{argument} names {name!r}, which is not a factor. {hint}")
        return factors[str(name)]

    def _crossed(self, names: Sequence[Any]) -> list[Factor]:
        """The factors that are named, singly or as A:B, in the design's order."""
        known = {factor.name for factor in self.design.factors}
        parts = [part for n in map(str, names) for part in ([n] if n in known else n.split(":"))]
        chosen = {self.factor(part.strip(), "means").name for part in parts} or known
        return [factor for factor in self.design.factors if factor.name in chosen]

    def _pair_of_factors(self, name: Any, by: Any) -> tuple[Factor, Factor]:
        factor, other = self.factor(name, "simple_effects"), self.factor(by, "simple_effects")
        if factor is other:
            raise InputError(f"A simple effect of {name!r} is at the levels of another factor.")
        return factor, other

    def check(self, questions: "Questions") -> None:
        """Find what is wrong with these before anything is computed."""
        for text in questions.hypotheses:
            parse(text, self.design.factors)
        for name in questions.means:
            self._crossed([name])
        for name in questions.posthoc:
            self.factor(name, "posthoc")
        for name, by in questions.simple_pairs:
            self._pair_of_factors(name, by)

    def tables(self, questions: "Questions") -> dict[str, list[pd.DataFrame]]:
        """For each kind of question that is asked, a table a question."""
        self.check(questions)
        tables = {
            "means": [self.means([name]) for name in questions.means],
            "hypotheses": [self.hypotheses(texts) for texts in [questions.hypotheses] if texts],
            "posthoc": list(map(self.posthoc, questions.posthoc)),
            "simple_effects": [self.simple_effects(*pair) for pair in questions.simple_pairs],
        }
        return {name: own for name, own in tables.items() if own}

    def means(self, names: Sequence[Any]) -> pd.DataFrame:
        factors = self._crossed(names)
        named = [factor.name for factor in factors]
        levels = pd.DataFrame(product(*(factor.levels for factor in factors)), columns=named)
        found = self.cells.quantiles(marginal_weights(self.design, named))
        return pd.concat([levels, pd.DataFrame(found, columns=_INTERVAL)], axis=1)

    def evidence(self, constraints: Constraints) -> HypothesisEvidence:
        if constraints.text not in self._evidence:
            self._evidence[constraints.text] = self.integrals.evidence(constraints)
        return self._evidence[constraints.text]

    def hypothesis(self, text: str) -> Hypothesis:
        constraints, omnibus = parse(text, self.design.factors), self.anova.result
        found, contrast = self.evidence(constraints), constraints.contrast
        own = Hypothesis(
            constraints.text,
            *found.full,
            found.full[0] + omnibus.log_bf10,
            math.hypot(found.full[1], omnibus.error),
            None if found.complement is None else found.complement[0],
            None if found.complement is None else found.complement[1],
            None if contrast is None else EffectSize(*self.cells.quantiles(contrast[None])[0]),
        )
        other = omnibus.favoured.hypothesis(text) if omnibus.favoured else own
        ours, theirs = (list(map(conclusion, each.rivals.values())) for each in (own, other))
        return own if ours == theirs else replace(own, unequal=other)

    def hypotheses(self, texts: Sequence[str]) -> pd.DataFrame:
        table = pd.concat([self.hypothesis(text).to_frame() for text in texts], ignore_index=True)
        table["probability"] = softmax(table["log_bf_full"].to_numpy())
        # The best of several poor hypotheses is still poor, which the full model as a rival shows.
        table["probability_with_full"] = softmax([*table["log_bf_full"], 0])[:-1]
        return table

    def posthoc(self, name: Any) -> pd.DataFrame:
        factor = self.factor(name, "posthoc")
        if len(factor) > _MAX_LEVELS_PAIRED:
            raise InputError(f"posthoc takes a factor of up to {_MAX_LEVELS_PAIRED} levels.")
        pairs = list(combinations(factor.levels, 2))
        table = pd.concat(
            [pd.DataFrame(pairs, columns=["a", "b"]), self._on_parts(factor, factor, pairs)], axis=1
        )
        table["variances"] = self.anova.options.variances
        table[_INTERVAL] = self.differences(factor.name, pairs)
        for i, pair in enumerate(pairs):
            if own := self._outweighed(factor, pair):
                table.loc[i, _TEST] = own.bf10, own.log_bf10, own.error
                table.loc[i, _INTERVAL] = own.analysis.follow_ups.differences(factor.name, [pair])[
                    0
                ]
                table.loc[i, "variances"] = "unequal"
        odds = 0.5 ** (-2 / len(factor)) - 1
        table.insert(5, "prior_odds", odds)
        table.insert(6, "posterior_odds", odds * table["bf10"])
        table.insert(0, "factor", factor.name)
        return table

    def differences(self, name: str, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row a pair of levels: the median and interval of the first's mean minus the other's."""
        weights = marginal_weights(self.design, [name])
        means = dict(zip(self.factor(name, "posthoc").levels, weights, strict=True))
        return self.cells.quantiles(np.array([means[a] - means[b] for a, b in pairs]))

    def _outweighed(self, factor: Factor, pair: Sequence[str]) -> Any:
        """The pair's result with unequal variances, if its own test would lead with that.

        Two groups can differ in spread where all of them together show little of it.
        """
        if not self.anova.weighs_variances:
            return None
        found = self.anova.of_rows(self._rows_at(factor, pair)).result
        return found.unequal if isinstance(found, Outweighed) else None

    def simple_effects(self, name: Any, by: Any) -> pd.DataFrame:
        factor, other = self._pair_of_factors(name, by)
        table = self._on_parts(factor, other, [(level,) for level in other.levels])
        table.insert(0, other.name, other.levels, allow_duplicates=True)
        table.insert(0, "effect", factor.name, allow_duplicates=True)
        return table

    def _rows_at(self, factor: Factor, levels: Sequence[str]) -> pd.DataFrame:
        frame = self.anova.data.frame[self.design.used]
        return frame[frame[factor.name].astype(object).map(str).isin(levels)]

    def _on_parts(
        self, tested: Factor, split: Factor, parts: Sequence[Sequence[str]]
    ) -> pd.DataFrame:
        """The matched inclusion factor of `tested`, on the rows at some levels of `split`."""
        anova, design, roles, rows = self.anova, self.design, self.anova.roles, []
        if split is not tested:
            keep = {
                r: [f for f in getattr(roles, r) if f != split.name] for r in ("between", "within")
            }
            roles = replace(roles, between=keep["between"], within=keep["within"])
        with progress_bar(f"Follow-ups of {tested.name}", len(parts)) as tick:
            for levels in parts:
                try:
                    part = anova.design_of(self._rows_at(split, levels), roles, scale=None)
                except InputError as error:
                    raise InputError(f"At {split.name} = {' and '.join(levels)}: {error}") from None
                part = replace(
                    part, scales={t: design.scales.get(t, s) for t, s in part.scales.items()}
                )
                models = marginal_models(part.terms)
                effects = Comparison(models, *log_evidence(part, models)).effect_table
                own = effects.iloc[part.terms.index((tested.name,))]
                rows.append(
                    (saturating_exp(own.log_bf_matched), own.log_bf_matched, own.error_matched)
                )
                tick()
        return pd.DataFrame(rows, columns=_TEST)
