"""Follow-ups as paragraphs for a paper, and as tables to read."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.data.descriptives import named_level
from crossbf.data.transforms import TRANSFORMS
from crossbf.engines.effect_size import INTERVAL
from crossbf.model.design import Design
from crossbf.model.families import GAUSSIAN
from crossbf.model.terms import group_terms
from crossbf.questions import slopes
from crossbf.questions.hypothesis import Hypothesis
from crossbf.records import Tested, format_bf, is_against
from crossbf.report import sizes, tables, wording
from crossbf.report.sizes import Size
from crossbf.report.wording import UNEQUAL


def _in_data_units(means: pd.DataFrame, transform: str | None) -> tuple[pd.DataFrame, str]:
    """Return the means on the scale of the file, and what such means are called."""
    if transform not in TRANSFORMS:
        return means, "mean normal scores" if transform else "means"
    back = means.filter(like="back_").rename(columns=lambda name: name.removeprefix("back_"))
    return back, f"{TRANSFORMS[transform].mean}s"


def _conditions(row: object) -> str:
    """Say how a part's model differs from the whole's."""
    words = UNEQUAL if getattr(row, "variances", "equal") == "unequal" else ""
    if getattr(row, "errors", "classical") == "robust":
        words += ", with robust errors"
    if getattr(row, "extrapolated", False):
        words += ", which is beyond the data"
    if left_out := getattr(row, "left_out", ""):
        words += f", not adjusted for {left_out} (constant there)"
    return words


def _differences(table: pd.DataFrame, factor: str, transform: str | None) -> list[Size]:
    """Name each row's estimate of level `a` minus level `b`."""
    differences = []
    for a, b, *values in table[["a", "b", *INTERVAL]].itertuples(index=False):
        first, second = wording.named_levels(factor, [a, b])
        differences.append(sizes.difference(first, second, values, transform))
    return differences


def _simple_sizes(effects: pd.DataFrame, design: Design, transform: str | None) -> list[Size]:
    """Name each row's difference of a factor's levels, or its slope of a number."""
    (name,) = set(effects["effect"])
    if "a" in effects:
        return _differences(effects, name, transform)
    size, values = slopes.as_stated(effects, design, transform, "slope")
    return [Size(slopes.per_unit(size, name), *row) for row in values]


def _place(row: Any) -> str:
    """Name the level or the value of a simple effect."""
    (place,) = row.Index
    return (place if isinstance(place, str) else apa.four_digits(place)) + _conditions(row)


def means_paragraph(
    means: pd.DataFrame, response: str, adjusted: bool, transform: str | None
) -> str:
    """State each estimated mean, beside the observed one."""
    (means, noun), cells = _in_data_units(means, transform), []
    factors = list(map(str, means.index.names))
    for row in means.itertuples():
        levels = map(named_level, factors, row.Index)
        observed = apa.number(row.observed, row.upper - row.lower)
        estimate = apa.interval((row.median, row.lower, row.upper))
        cells.append(f"{estimate} for {', '.join(levels)} (observed: {observed})")
    if transform:
        response = response.removeprefix(f"{transform}(").removesuffix(")")
    return (
        f"The model's {'adjusted' if adjusted else 'estimated'} "
        f"{wording.of_response(noun, response)} were {'; '.join(cells)}."
    )


def hypotheses_paragraph(
    hypotheses: Sequence[Hypothesis], term_tests: Sequence[Tested], noun: str
) -> str:
    """State the verdict on each hypothesis, and explain one that the `term_tests` seem to deny."""
    sentences = ["Hypotheses were tested under the full model's prior (Klugkist et al., 2005)."]
    if any(hypothesis.equality for hypothesis in hypotheses):
        sentences.append(
            f"A prediction had to beat both the other patterns of {noun} and the equality of its "
            f"own {noun}, and we report the weaker of those two Bayes factors."
        )
    denied = {t.effect for t in term_tests if is_against(t.log_bf10)}
    for hypothesis in hypotheses:
        sentences.append(hypothesis.summary())
        _, is_supported = wording.conclusion(hypothesis.log_bf_rival)
        if is_supported and hypothesis.effects and denied.issuperset(hypothesis.effects):
            sentences.append(
                f"The overall test of {apa.joined(hypothesis.effects)} expects differences of "
                f"every kind among all the {noun}, and so can miss the pattern that was predicted."
            )
    return " ".join(sentences)


def posthoc_paragraph(posthoc: pd.DataFrame, how_tested: str, transform: str | None) -> str:
    """State any correction for multiplicity, and each pair's test."""
    name, odds = posthoc["factor"][0], posthoc["prior_odds"][0]
    sentences = [f"We compared the two levels of {name}."]
    if np.any(posthoc.get("paired", False)):
        sentences.append(how_tested)
    if is_corrected := len(posthoc) > 1:
        sentences = [
            f"We compared each pair of levels of {name}.",
            how_tested,
            "To correct for the number of pairs, we multiplied each Bayes factor by prior odds of "
            f"{apa.number(odds, odds)} for a difference (Westfall et al., 1997).",
        ]
    for row, size in zip(posthoc.itertuples(), _differences(posthoc, name, transform), strict=True):
        numbers = [apa.factor(row.log_bf10)]
        if is_corrected:
            numbers.append(f"posterior odds = {apa.ratio(row.log_bf10 + math.log(odds))}")
        conditions = f"{_conditions(row)}," if _conditions(row) else ""
        sentences.append(
            f"The {size.name}{conditions} was {apa.interval(size.values)}, {', '.join(numbers)}."
        )
    return " ".join(sentences)


def simple_effects_paragraph(
    effects: pd.DataFrame, how_tested: str, design: Design, transform: str | None
) -> str:
    """State the evidence for an effect at each level of another factor, and its size there."""
    (by,), (name,), sentences = effects.index.names, set(effects["effect"]), [how_tested]
    for row, size in zip(
        effects.itertuples(), _simple_sizes(effects, design, transform), strict=True
    ):
        sentences.append(
            f"At {by} = {_place(row)}, there was "
            f"{wording.evidence_about(row.log_bf10, f'an effect of {name}')}, "
            f"{apa.factor(row.log_bf10)}; the {size.name} was {apa.interval(size.values)}."
        )
    return " ".join(sentences)


def means_tables(
    means: pd.DataFrame, adjusted: bool, transform: str | None, design: Design
) -> Iterator[tables.TextTable]:
    """Show each observed mean, and its estimate with the interval."""
    means, noun = _in_data_units(means, transform)
    # The space keeps a factor apart from a column of the same name, and is not shown.
    labels = {f"{name} ": levels for name, levels in means.index.to_frame().items()}
    narrowest = (means["upper"] - means["lower"]).min()
    observed = {"Observed": [tables.beside_spread(value, narrowest) for value in means["observed"]]}
    columns = labels | observed | tables.interval_columns(means)
    title = f"Observed and {'adjusted' if adjusted else 'estimated'} {noun}"
    advice = "The prior draws estimates together, most where the evidence for an effect is weak."
    if design.family is not GAUSSIAN and group_terms(design.model):
        advice = "Estimates are those of a typical subject, and can lie far from observed averages."
    yield tables.text_table(title, columns, len(labels), advice)


def hypotheses_tables(hypotheses: pd.DataFrame) -> Iterator[tables.TextTable]:
    """Show each hypothesis's verdict, and then all of its comparisons."""
    verdicts = {
        "Verdict": [
            wording.sentence(row.verdict) + _conditions(row) for row in hypotheses.itertuples()
        ],
        "BF": hypotheses["log_bf_verdict"].map(wording.either_way),
    }
    yield tables.text_table("Hypotheses", verdicts)

    columns = {"Hypothesis": hypotheses["hypothesis"]}
    for rival in ("full", "complement", "equality", "null"):
        columns[f"BF against {rival}"] = hypotheses[f"log_bf_{rival}"].map(format_bf)
    if len(hypotheses) > 1:
        shares = hypotheses["probability_with_full"].map(tables.probability)
        columns["Probability, beside the full model"] = shares
    if hypotheses["median"].notna().any():
        columns |= tables.interval_columns(hypotheses, "Difference")
    advice = "Any effect in the design beats the null, so that column is no test of a hypothesis."
    yield tables.text_table("Each hypothesis against each rival", columns, advice=advice)


def posthoc_tables(posthoc: pd.DataFrame, transform: str | None) -> Iterator[tables.TextTable]:
    """Show each pair's difference and Bayes factor."""
    name, odds = posthoc["factor"][0], posthoc["prior_odds"][0]
    rows = list(posthoc.itertuples())
    heading, between = ("Ratio", "over") if transform == "log" else ("Difference", "minus")
    columns = {
        heading: [f"{row.a} {between} {row.b}{_conditions(row)}" for row in rows],
        "n": posthoc["n"].map("{:,}".format),
        **tables.interval_columns(pd.DataFrame(_differences(posthoc, name, transform))),
        "BF10": posthoc["log_bf10"].map(format_bf),
    }
    tests = "paired t-tests" if np.all(posthoc.get("paired", False)) else "tests"
    title = f"Post hoc {tests} for {name}"
    if len(rows) > 1:
        columns["Posterior odds"] = (posthoc["log_bf10"] + np.log(odds)).map(format_bf)
        title += f", with prior odds of {odds:.3f} to correct for their number"
    yield tables.text_table(title, columns)


def simple_effects_tables(
    effects: pd.DataFrame, design: Design, transform: str | None
) -> Iterator[tables.TextTable]:
    """Show an effect's size and Bayes factor at each level of another factor."""
    (by,), (name,) = effects.index.names, set(effects["effect"])
    differences = _simple_sizes(effects, design, transform)
    columns = {
        f"{by} ": list(map(_place, effects.itertuples())),
        **tables.interval_columns(pd.DataFrame(differences)),
        "BF10": effects["log_bf10"].map(format_bf),
        "BF01": (-effects["log_bf10"]).map(format_bf),
    }
    title = f"Simple effects of {name} at each level of {by}, with the {differences[0].name}"
    advice = "Whether these effects differ from each other is the interaction's question."
    yield tables.text_table(title, columns, advice=advice)
