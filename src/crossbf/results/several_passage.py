"""The text for a paper on several responses. It states their method once."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from crossbf import apa
from crossbf.records import is_conclusive
from crossbf.report import wording
from crossbf.results.result import Result

# Up to so many responses each get a paragraph. More are summed up, and their table has the rest.
_MOST_PARAGRAPHS = 3
_MOST_FINDINGS_IN_FULL = 6


def joined(
    each: Mapping[str, apa.Passage], results: Mapping[str, Result], table: pd.DataFrame
) -> apa.Passage:
    """Join the responses' passages. `table` has a row for each response and effect."""
    are_few = len(each) <= _MOST_PARAGRAPHS
    shared = _in_all([part.method for part in each.values()])
    sample = _in_all([part.sample for part in each.values()])
    method = [*shared, f"Each of the {len(each)} responses was tested alone, with no correction."]
    if are_few:
        paragraphs = [_own_paragraph(part, [*shared, *sample]) for part in each.values()]
    else:
        if table["n"].nunique() > 1:
            sample.append(
                f"With missing values, N ran from {table['n'].min():,} to {table['n'].max():,}."
            )
        first, passage = next(iter(each.items()))
        further = [text for text in passage.sample if text not in sample and "N = " not in text]
        if further:
            sample += [f"The figures that follow are those for {first}.", *further]
        method += _on_robust_tests(results)
        paragraphs = [" ".join([*_summed_up(table), *_with_asides(results)])]
        paragraphs += (
            f"For {name}: {text}" for name, part in each.items() for text in part.results[1:]
        )
    cited = [work for part in each.values() for work in part.cited]
    general = list(dict.fromkeys(text for part in each.values() for text in part.general))
    text = " ".join([*method, *general, *paragraphs])
    remarks = by_response({name: part.unsaid for name, part in each.items()})
    error = max(part.error for part in each.values())
    cited = [work for work in cited if work in text]
    return apa.Passage(method, paragraphs, remarks, error, cited, sample, general=general)


def by_response(remarks: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Give each remark once, after the responses that it is about unless those are all."""
    about: dict[str, list[str]] = {}
    for name, of_response in remarks.items():
        for remark in of_response:
            about.setdefault(remark, []).append(name)
    return tuple(
        remark if len(names) == len(remarks) else f"{', '.join(names)}: {remark}"
        for remark, names in about.items()
    )


def _in_all(lists: Sequence[Sequence[str]]) -> list[str]:
    return [sentence for sentence in lists[0] if all(sentence in sentences for sentences in lists)]


def _own_paragraph(passage: apa.Passage, said: Sequence[str]) -> str:
    """Give a response's results, and then whatever its method does not share."""
    rest = (
        sentence
        for sentence in (*passage.sample, *passage.method, *passage.on_assumptions)
        if sentence not in said
    )
    return " ".join([*passage.results, *passage.observed, *rest])


def _on_robust_tests(results: Mapping[str, Result]) -> list[str]:
    """Say that the tests were checked, and for which responses the robust ones are reported."""
    guards = (result.guard for result in results.values() if result.guard)
    if (method := next((guard.analysis.method for guard in guards), None)) is None:
        return []
    checked = f"Each test was repeated with {method.name}."
    if robust := [name for name, result in results.items() if result.classical]:
        return [checked, f"We report those robust results for {apa.joined(robust)}."]
    return [checked, "That changed no Bayes factor more than threefold."]


def _with_asides(results: Mapping[str, Result]) -> Iterator[str]:
    """State in full each finding that a few rows decide, or that the ranks contradict."""
    for name, result in results.items():
        for place, test in enumerate(result.tested):
            if aside := result.aside(place):
                evidence = wording.evidence_about(test.log_bf10, test.claim)
                yield f"For {name}, there was {evidence}, {apa.factor(test.log_bf10)}{aside}."


def _summed_up(table: pd.DataFrame) -> Iterator[str]:
    """Say for each effect which responses show it, which speak against it, and which do neither."""
    shared_size = table["size"].iloc[0] if table["size"].nunique() == 1 else None
    if shared_size:
        yield f"Each estimate is the {shared_size}."
    for effect, rows in table.groupby("effect", sort=False):
        clear = rows["log_bf10"].map(is_conclusive)
        present, absent = rows[clear & (rows["log_bf10"] > 0)], rows[clear & (rows["log_bf10"] < 0)]
        if present.empty:
            yield f"No response gave even moderate evidence for {effect}."
        else:
            each = list(present["response"])
            if len(present) <= _MOST_FINDINGS_IN_FULL:
                each = [_in_full(row, shared_size) for row in present.to_dict("records")]
            yield f"There was at least moderate evidence for {effect} in {apa.joined(each)}."
        if not absent.empty:
            names = apa.joined(absent["response"])
            yield f"There was at least moderate evidence against it in {names}."
        if not clear.all():
            yield f"The evidence was inconclusive for {apa.joined(rows.loc[~clear, 'response'])}."
    yield "The table gives each Bayes factor, with its estimate."


def _in_full(row: Mapping, shared_size: str | None) -> str:
    numbers = [apa.factor(row["log_bf10"])]
    if row["size"]:
        values = row["median"], row["lower"], row["upper"]
        numbers.append(apa.estimate("estimate" if shared_size else row["size"].rstrip(","), values))
    return f"{row['response']} ({'; '.join(numbers)})"
