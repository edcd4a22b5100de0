"""The text for a paper on several responses. It states their method once."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from crossbf import apa
from crossbf.core.result import Result
from crossbf.records import is_conclusive

# Up to so many responses each get a paragraph. More are summed up, and their table has the rest.
_MOST_PARAGRAPHS = 3
_MOST_FINDINGS_IN_FULL = 6


def joined(
    each: Mapping[str, apa.Passage], results: Mapping[str, Result], table: pd.DataFrame
) -> apa.Passage:
    """Join the responses' passages. `table` has a row for each response and effect."""
    are_few = len(each) <= _MOST_PARAGRAPHS
    wider = [name for name, result in results.items() if result.classical]
    usual = [own for name, own in each.items() if are_few or name not in wider] or [*each.values()]
    shared = _in_all([own.method for own in usual])
    sample = _in_all([own.sample for own in each.values()])
    method = [*shared, f"Each of the {len(each)} responses was tested alone, with no correction."]
    if are_few:
        paragraphs = [_own_paragraph(own, [*shared, *sample]) for own in each.values()]
    else:
        if table["n"].nunique() > 1:
            sample.append(
                f"With missing values, N ran from {table['n'].min():,} to {table['n'].max():,}."
            )
        first, passage = next(iter(each.items()))
        further = [text for text in passage.sample if text not in sample and "N = " not in text]
        if further:
            sample += [f"The figures that follow are those for {first}.", *further]
        if wider:
            method.append(_on_wider(wider, results))
        paragraphs = [" ".join(_summed_up(table))]
        paragraphs += (
            f"For {name}: {text}" for name, own in each.items() for text in own.results[1:]
        )
    cited = [work for own in each.values() for work in own.cited]
    text = " ".join([*method, *paragraphs])
    remarks = by_response({name: own.unsaid for name, own in each.items()})
    error = max(own.error for own in each.values())
    return apa.Passage(method, paragraphs, remarks, error, [w for w in cited if w in text], sample)


def by_response(remarks: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Give each remark once, after the responses that it is about unless those are all."""
    about: dict[str, list[str]] = {}
    for name, own in remarks.items():
        for remark in own:
            about.setdefault(remark, []).append(name)
    return tuple(
        remark if len(names) == len(remarks) else f"{', '.join(names)}: {remark}"
        for remark, names in about.items()
    )


def _in_all(lists: Sequence[Sequence[str]]) -> list[str]:
    return [sentence for sentence in lists[0] if all(sentence in own for own in lists)]


def _own_paragraph(own: apa.Passage, said: Sequence[str]) -> str:
    """Give a response's results, and then whatever its method does not share."""
    rest = (
        sentence
        for sentence in (*own.sample, *own.method, *own.on_assumptions)
        if sentence not in said
    )
    return " ".join([*own.results, *rest])


def _on_wider(names: list[str], results: Mapping[str, Result]) -> str:
    failed = (own for name in names for own in results[name].weighed if not own.kept)
    assumptions = list(dict.fromkeys(own.words or own.name for own in failed))
    if not assumptions:
        return "All results come from a wider model, which allows for outliers and unequal spreads."
    return (
        f"For {apa.joined(names)}, the data spoke against the assumption of "
        f"{' or that of '.join(assumptions)}, so those results come from a wider model without it."
    )


def _summed_up(table: pd.DataFrame) -> Iterator[str]:
    """Say for each effect which responses show it, which speak against it, and which do neither."""
    shared_size = table["size"].iloc[0] if table["size"].nunique() == 1 else None
    if shared_size:
        yield f"Each estimate is the {shared_size}."
    for effect, own in table.groupby("effect", sort=False):
        clear = own["log_bf10"].map(is_conclusive)
        found, absent = own[clear & (own["log_bf10"] > 0)], own[clear & (own["log_bf10"] < 0)]
        if found.empty:
            yield f"No response gave even moderate evidence for {effect}."
        else:
            each = list(found["response"])
            if len(found) <= _MOST_FINDINGS_IN_FULL:
                each = [_in_full(row, shared_size) for row in found.to_dict("records")]
            yield f"There was at least moderate evidence for {effect} in {apa.joined(each)}."
        if not absent.empty:
            names = apa.joined(absent["response"])
            yield f"There was at least moderate evidence against it in {names}."
        if not clear.all():
            yield f"The evidence was inconclusive for {apa.joined(own.loc[~clear, 'response'])}."
    yield "The table gives each Bayes factor, with its estimate."


def _in_full(row: Mapping, shared_size: str | None) -> str:
    numbers = [apa.factor(row["log_bf10"])]
    if row["size"]:
        values = row["median"], row["lower"], row["upper"]
        numbers.append(apa.estimate("estimate" if shared_size else row["size"].rstrip(","), values))
    return f"{row['response']} ({'; '.join(numbers)})"
