"""The reading of labels: a factor's levels, and the names of subjects and items.

Labels stay as typed. Those that may be a slip for another, or may mean missing, stop the reading.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.reading.codes import is_ordinary
from crossbf.data.reading.numbers import MISSING, typed_number
from crossbf.data.reading.options import Place, option
from crossbf.data.reading.rules import Rules, numbers_among
from crossbf.data.reading.sheets import as_text
from crossbf.errors import InputError
from crossbf.model.factors import sorted_labels
from crossbf.numerics.arrays import Bools, Ints

# The level of the empty cells, where those are kept.
EMPTY = "(empty)"
_LEADING_ZEROS = re.compile(r"(?<![\d.,])0+(?=\d)")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")


def tidy(text: str) -> str:
    """Remove only what cannot be seen: outer spaces, and how an accent is stored."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def likeness(label: str) -> str:
    """Reduce a label to a key that similar labels share.

    Texts are similar if they differ only in case, spacing, width, encoding, or a final `.` or `.0`.
    """
    if label.isascii() and label.isalnum():
        return label.lower()
    with suppress(UnicodeError):  # a label that was pasted in from a file in another encoding
        label = label.encode("cp1252").decode()
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"(?<=\d)[.,]0+$|\.$", "", folded) if "." in folded or "," in folded else folded


def _id_likeness(label: str) -> str:
    """Reduce an ID as `likeness` does, and drop its leading zeros, as spreadsheets do."""
    return _LEADING_ZEROS.sub("", likeness(label)) if "0" in label else likeness(label)


class CodedCells:
    """A column's cells as integer codes, which count its different cells as they first appear."""

    def __init__(self, cells: Iterable[Any] = ()) -> None:
        # On Python's own strings, a dict takes a third of the time of pandas' factorize.
        self._code_of: dict[Any, int] = defaultdict(count().__next__)
        self._batches: list[Ints] = []
        self.extend(cells)

    def extend(self, cells: Iterable[Any]) -> None:
        self._batches.append(np.fromiter(map(self._code_of.__getitem__, cells), dtype=np.int64))

    @property
    def codes(self) -> Ints:
        """Each cell's position in `texts`, of shape (rows,)."""
        return np.concatenate(self._batches)

    @property
    def texts(self) -> list[str]:
        """The different cells, as they were typed."""
        return as_text(self._code_of)

    @property
    def has_repeats(self) -> bool:
        return len(self._code_of) < sum(map(len, self._batches))

    def categories(self, value_labels: Mapping[str, str]) -> pd.Categorical:
        """Give the cells as text, with no judgement of them. A missing one is NaN."""
        texts = [tidy(value_labels.get(cell, cell)) for cell in self.texts]
        return _categorical(self.codes, [None if text in MISSING else text for text in texts])


def _categorical(codes: Ints, labels: list[str | None]) -> pd.Categorical:
    """Make a Categorical from each row's code and each code's label, which may repeat."""
    merged, levels = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(levels, dtype=object))


def parse_labels(
    cells: Sequence[Any],
    used: Bools,
    place: Callable[[int], Place],
    value_labels: Mapping[str, str],
    declared_order: Sequence[str],
    rules: Rules,
    are_ids: bool,
) -> pd.Categorical:
    """Read a column's cells as labels, which are missing where a row is to be dropped.

    Only the rows that `used`, of shape (rows,), marks are judged, and `place` names a row by its
    index. `value_labels` name the file's codes, as in SPSS. Their levels follow `declared_order`,
    and then the order of the codes. `rules` are the column's options, and `are_ids` says that the
    labels name subjects or items.
    """
    coded = CodedCells(cells)
    codes, typed = coded.codes, coded.texts
    texts = [tidy(value_labels.get(cell, cell)) for cell in typed]
    empty = EMPTY if rules.missing_labels == "keep" else None
    labels: list[str | None] = [text or empty for text in texts]
    in_use = np.flatnonzero(np.bincount(codes[used], minlength=len(typed))).tolist()

    def row(code: int) -> Place:
        return place(int((used & (codes == code)).argmax()))

    for code in _missing(in_use, typed, texts, rules, row):
        labels[code] = None
    first_alike: dict[str, int] = {}
    code_of_label: dict[str, str] = {}
    for code in in_use:
        if (label := labels[code]) is None:
            continue
        if "\ufffd" in label:
            raise InputError(
                f"{row(code)} holds characters that cannot be read, so labels may be mixed up. "
                f"Name the file's encoding with {option('encoding', 'NAME')}, or retype them."
            )
        if value_labels and code_of_label.setdefault(label, typed[code]) != typed[code]:
            raise InputError(
                f"{row(code)}: the codes {code_of_label[label]} and {typed[code]} share the value "
                f"label {label!r}. Give them different labels, or one code."
            )
        first = first_alike.setdefault(_id_likeness(label) if are_ids else likeness(label), code)
        if labels[first] != label and rules.similar_labels == "stop":
            earlier = f"row {row(first).position} holds {texts[first]!r}"
            raise similar_labels_error(row(code), label, earlier)
        if rules.similar_labels == "merge":
            labels[code] = labels[first]

    column = _categorical(codes, labels)
    if not value_labels and not declared_order:
        return column
    label_of = dict(zip(typed, labels, strict=True))
    order = dict.fromkeys(filter(None, map(label_of.get, [*declared_order, *sorted_labels(typed)])))
    return column.reorder_categories(list(order), ordered=True)


def _missing(
    in_use: list[int], typed: list[str], texts: list[str], rules: Rules, row: Callable[[int], Place]
) -> list[int]:
    """Find the codes `in_use` whose rows are to be dropped. One that is in doubt stops."""
    codes, real = rules.missing - rules.shared, rules.real
    column_numbers, shared_numbers = numbers_among(codes), numbers_among(rules.shared)
    numbers = np.array([typed_number(cell) if rules.missing else np.nan for cell in typed])
    coded = np.isin(numbers, rules.missing_numbers)
    dropped, empty = [], []
    for code in [i for i in in_use if coded[i] or texts[i] in MISSING or texts[i] in rules.missing]:
        text, number = texts[code], numbers[code]
        if not text:
            empty.append(code)
        elif text in codes or number in column_numbers:
            dropped.append(code)
        elif text in real or rules.missing_labels == "keep":
            continue
        elif rules.missing_labels == "drop" and not (
            number in shared_numbers and is_ordinary(number, numbers[~coded])
        ):
            dropped.append(code)
        else:
            place = row(code)
            raise InputError(
                f"{place} holds {text!r}, which may be a level or a missing value. To leave such "
                f"rows out, use {place.for_column('missing', text)}; to make it a level, "
                f"{place.for_column('real', text)}."
            )
    # This comes last, since its advice would also drop a level such as NA that is still in doubt.
    if empty and rules.missing_labels == "stop":
        place = row(empty[0])
        advice = (
            f"Fill it in, or leave such rows out with {place.for_column('missing_labels', 'drop')}."
        )
        # A flag has a mark where something holds, and nothing where it does not.
        if len(in_use) - len(empty) == 1:
            advice = (
                "If that means no, make it a level with "
                f"{place.for_column('missing_labels', 'keep')}. {advice}"
            )
        raise InputError(f"{place} is empty, in a row that has a response. {advice}")
    return dropped if rules.missing_labels == "keep" else dropped + empty


def similar_labels_error(place: Place, label: str, lookalike: str) -> InputError:
    """Make the error for a label that may be a slip. `lookalike` words the other one."""
    return InputError(
        f"{place} holds {label!r}, and {lookalike}. If they are one and the same, use "
        f"{place.for_column('similar_labels', 'merge')}; if they differ, "
        f"{place.for_column('similar_labels', 'keep')}."
    )
