"""An ANOVA and its follow-ups, for a paper and as tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.data.descriptives import listed
from crossbf.kinds import variances
from crossbf.models.linear.design import Design
from crossbf.models.linear.terms import Term
from crossbf.present import tables, wording
from crossbf.records import format_bf

if TYPE_CHECKING:
    from crossbf.kinds.anova.analysis import Anova
    from crossbf.kinds.anova.result import AnovaResult

Answers = dict[str, list[pd.DataFrame]]


def _term(term: Term) -> str:
    return " \u00d7 ".join(term)


def _scales(scales: dict[Term, float]) -> str:
    if len(values := set(scales.values())) == 1:
        return f"scale {values.pop():.3g}"
    return "scales " + apa.joined(
        f"{value:.3g} for {_term(term)}" for term, value in scales.items()
    )


def _design(anova: "Anova") -> Iterator[str]:
    design = anova.design
    kind = "mixed" if design.between and design.within else "between-subjects"
    kind = kind if design.between else "repeated-measures"
    size = (
        " \u00d7 ".join(str(len(f)) for f in design.factors)
        if len(design.factors) > 1
        else "one-way"
    )
    roles = [
        f"{apa.joined(f'{f.name} ({listed(f.levels)})' for f in factors)} {role} subjects"
        for role, factors in (("between", design.between), ("within", design.within))
        if factors
    ]
    count = len(design.subject) if design.subject else design.n
    name = "ANCOVA" if design.covariates else "ANOVA"
    items = f"; {len(design.item):,} items" if design.item else ""
    yield (
        f"We ran a Bayesian {size} {kind} {name} (N = {count:,}{items}), with "
        f"{' and '.join(roles)}."
    )
    yield from anova.methods
    measured = anova.data.frame[[anova.roles.response, *anova.roles.covariates]]
    yield from wording.left_out(int(measured.isna().any(axis=1).sum()))


def _shared(design: Design) -> Iterator[tuple[str, str | None]]:
    """What every model holds, each with the work to cite."""
    for noun, terms in (("subjects", design.subject_terms), ("items", design.item_terms)):
        if terms:
            slopes = [_term(term[1:]) for term in terms[1:]]
            more = f" and random slopes for {apa.joined(slopes)}" if slopes else ""
            scales = _scales({term: design.scales[term] for term in terms})
            work = "van den Bergh et al., 2023" if slopes and noun == "subjects" else None
            yield f"Every model had a random intercept for {noun}{more}, with {scales}", work
    if covariates := design.covariates:
        yield (
            f"Every model was adjusted for {apa.joined(covariates.names)}, with the same slope in "
            f"all cells and a Cauchy prior with scale {design.scales[covariates.term]:.3g}",
            "Rouder & Morey, 2012",
        )
    if design.unequal_variances:
        yield f"The groups had {variances.PRIOR}", variances.CITED


def _has_unequal_variances(answers: Answers) -> bool:
    return any(t["variances"].eq("unequal").any() for t in answers.get("posthoc", ())) or any(
        t["log_bf_full_unequal"].notna().any() for t in answers.get("hypotheses", ())
    )


def passage(result: "AnovaResult", anova: "Anova | None", answers: Answers) -> apa.Passage:
    terms, cited = result.comparison.models[-1], ["Rouder et al., 2012"]
    method = (
        list(_design(anova))
        if anova
        else [f"We reanalysed a one-way ANOVA (N = {result.n_used:,})."]
    )
    tested = _scales({term: result.scales[term] for term in terms})
    method.append(f"Standardised effects had Cauchy priors with {tested} ({cited[0]}).")
    method += anova.further_priors if anova else []
    for sentence, work in _shared(anova.design) if anova else ():
        method.append(f"{sentence} ({work})." if work else f"{sentence}.")
        cited += [work] if work else []
    if anova and anova.weighs_variances and _has_unequal_variances(answers):
        method.append(
            "Where the data favoured it and a conclusion depended on it, a follow-up assumed "
            f"{variances.PRIOR} ({variances.CITED}); all else assumes equal ones."
        )
        cited.append(variances.CITED)
    if result.is_factorial:
        method.append(
            "Each effect's inclusion Bayes factor compares the models that have it with the same "
            "models without it (matched models)."
        )

    clauses, sizes = [], anova.eta_squared if anova else {}
    for term, log_bf in zip(terms, result.effects["log_bf_matched"], strict=True):
        effect = f"{'a main' if result.is_factorial else 'an'} effect of {term[0]}"
        effect = effect if len(term) == 1 else f"the {_term(term)} interaction"
        size = f", {apa.estimate('generalised η²', sizes[term], bounded=True)}" if sizes else ""
        clauses.append(f"{wording.evidence_about(log_bf, effect)}, {apa.factor(log_bf)}{size}.")
    start = f"For {anova.response}, there was" if anova else "There was"
    effects = [f"{start} {clauses[0]}", *(f"There was {clause}" for clause in clauses[1:])]
    if anova and anova.design.unequal_variances and result.variances:
        effects.append(result.variances.for_paper)
    effects += anova.slopes.remarks if anova and anova.slopes else []
    paragraphs = [" ".join([*effects, *(wording.describe_groups(anova.groups) if anova else [])])]
    if anova and answers:
        paragraphs += _follow_ups(anova, answers)
        cited += ["Klugkist et al., 2005"] * ("hypotheses" in answers)
        cited += ["Westfall et al., 1997"] * ("posthoc" in answers)
    errors = [table["error"].max() for own in answers.values() for table in own if "error" in table]
    return apa.Passage(
        method, paragraphs, max([result.effects["error_matched"].max(), *errors]), cited
    )


def _interval(name: str, row: Any) -> str:
    return apa.estimate(name, row[-3:])


def _pairs(posthoc: pd.DataFrame) -> pd.Series:
    condition = np.where(posthoc["variances"] == "unequal", variances.UNEQUAL, "")
    return posthoc["a"] + " minus " + posthoc["b"] + condition


def _follow_ups(anova: "Anova", answers: Answers) -> Iterator[str]:
    for table in answers.get("means", ()):
        names = table.columns[:-3]
        cells = (_interval(", ".join(row[:-3]) + ": M", row) for row in table.to_numpy())
        yield (
            f"The {'adjusted' if anova.design.covariates else 'estimated'} means of "
            f"{anova.response} by {apa.joined(names)} were {'; '.join(cells)}."
        )
    for table in answers.get("hypotheses", ()):
        sentences = ["Hypotheses were tested under the full model's prior (Klugkist et al., 2005)."]
        sentences += [anova.follow_ups.hypothesis(text).summary() for text in table["hypothesis"]]
        if len(table) > 1:
            shares = (
                apa.number(value, value, bounded=True) for value in table["probability_with_full"]
            )
            sentences.append(
                "With these and the unconstrained model equally likely beforehand, their posterior "
                f"probabilities were {apa.joined(shares)}."
            )
        yield " ".join(sentences)
    for table in answers.get("posthoc", ()):
        name, odds = table.iloc[0][["factor", "prior_odds"]]
        yield " ".join(
            [
                f"Post hoc comparisons for {name} were corrected for multiplicity by prior odds of "
                f"{apa.number(odds, odds)} for each difference (Westfall et al., 1997); their "
                "Bayes factors are uncorrected."
            ]
            + [
                f"For {pair}, {_interval('difference', row)}, "
                f"{apa.factor(row.log_bf10)}, posterior odds = "
                f"{apa.ratio(row.log_bf10 + np.log(odds))}."
                for pair, row in zip(_pairs(table), table.itertuples(), strict=True)
            ]
        )
    for table in answers.get("simple_effects", ()):
        yield " ".join(
            f"At {table.columns[1]} = {level}, there was "
            f"{wording.evidence_about(log_bf, f'an effect of {name}')}, {apa.factor(log_bf)}."
            for name, level, _, log_bf, _ in table.to_numpy()
        )


def _interval_columns(values: Any) -> dict[str, list[str]]:
    values = values.astype(float)
    narrowest = np.fmin.reduce(values[:, 2] - values[:, 1])
    texts = [[tables.beside_spread(value, narrowest) for value in row] for row in values]
    return {
        "Median": [median for median, _, _ in texts],
        "95% credible interval": [f"[{low}, {high}]" * bool(low) for _, low, high in texts],
    }


def slope_table(slopes: pd.DataFrame) -> tables.TextTable:
    table = slopes.sort_values("covariate", kind="stable")
    parts = [_interval_columns(own.to_numpy()[:, -3:]) for _, own in table.groupby("covariate")]
    columns = {"Covariate": table["covariate"], "Group": table["group"]}
    for name, key in {"Slope": "Median", "95% interval": "95% credible interval"}.items():
        columns[name] = [text for part in parts for text in part[key]]
    title = "Least-squares slopes in each group (the model takes them to be the same)"
    return tables.text_table(title, columns, 2)


def follow_up_tables(answers: Answers, adjusted: bool) -> Iterator[tables.TextTable]:
    for table in answers.get("means", ()):
        labels = {f"{name} ": table.iloc[:, i] for i, name in enumerate(table.columns[:-3])}
        columns = labels | _interval_columns(table.to_numpy()[:, -3:])
        title = "Adjusted means, at the covariates' means" if adjusted else "Estimated means"
        yield tables.text_table(f"{title}, under the full model", columns, len(labels))
    for table in answers.get("hypotheses", ()):
        columns = {"Hypothesis": table["hypothesis"]}
        for rival in ("full", "complement", "null"):
            columns[f"BF against {rival}"] = table[f"log_bf_{rival}"].map(format_bf)
        if (unequal := table["log_bf_full_unequal"]).notna().any():
            columns["Against full, if variances differ"] = unequal.map(format_bf, "ignore").fillna(
                ""
            )
        if len(table) > 1:
            columns["Probability"] = table["probability_with_full"].map(tables.probability)
        if table["median"].notna().any():
            columns |= _interval_columns(table[["median", "lower", "upper"]].to_numpy())
        title = (
            "Hypotheses (the full model shares the probability; a median is of left minus right)"
        )
        yield tables.text_table(title, columns)
    for table in answers.get("posthoc", ()):
        columns = {"Difference": _pairs(table)}
        columns |= _interval_columns(table.to_numpy()[:, -3:])
        columns["BF10, uncorrected"] = table["log_bf10"].map(format_bf)
        columns["Posterior odds"] = (table["log_bf10"] + np.log(table["prior_odds"])).map(format_bf)
        name, odds = table.iloc[0][["factor", "prior_odds"]]
        yield tables.text_table(f"Post hoc tests for {name}, with prior odds {odds:.3f}", columns)
    for table in answers.get("simple_effects", ()):
        values = table.iloc[:, 3]
        columns = {f"{table.columns[1]} ": table.iloc[:, 1], "BF10": values.map(format_bf)}
        columns["BF01"] = (-values).map(format_bf)
        title = (
            f"Simple effects of {table.iloc[0, 0]} (whether they differ is the interaction's "
            "question)"
        )
        yield tables.text_table(title, columns)
