"""A first guess at a file's design, for a person to check."""

from pathlib import Path
from typing import Any

import pandas as pd

from crossbf.data.reading.labels import likeness
from crossbf.data.reading.numbers import MISSING, is_number
from crossbf.data.reading.sheets import as_text, open_sheet
from crossbf.data.reading.table import Table
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.models.remarks import ID_NAME

_MAX_LEVELS = 12
_MAX_FACTORS = 3
_ROWS_SEEN = 100_000


def guess_design(file: File, given: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The file's column names, and config keys for it. Those that are `given` stand."""
    data = str(file.data)
    try:
        sheet = open_sheet(Path(data), file.sheet, file.encoding, lambda _: 0)
        table = Table(sheet, [], file.header_row)
        named = {name: j for j, name in enumerate(table.names) if name}
        last_row = file.last_row or _ROWS_SEEN
        cells = table.read(list(named.values()), file.skip_rows, last_row).columns
    except InputError as error:
        raise InputError(f"{data}: {error}") from None
    frame = pd.DataFrame({name: as_text(cells[j]) for name, j in named.items()}).map(str.strip)
    coded = {name for name, j in named.items() if j in sheet.value_labels}
    guess = _guess(frame.mask(frame.isin(MISSING)), coded, given)
    if given.keys() & {"between", "within", "wide"}:
        guess = {
            k: v
            for k, v in guess.items()
            if k == "response" or (k == "subject" and "within" in given)
        }
    if "wide" in given:
        guess.pop("response", None)
    return list(named), guess | given


def _guess(frame: pd.DataFrame, coded: set[str], given: dict[str, Any]) -> dict[str, Any]:
    ids = [name for name in frame if ID_NAME.fullmatch(likeness(name))]
    subject = given.get("subject", next(iter(ids), None))
    rest = [name for name in frame if name not in (*ids, subject) and frame[name].notna().any()]
    numeric = [name for name in rest if frame[name].dropna().map(is_number).mean() > 0.8]
    levels = frame[rest].nunique()
    response = given.get("response") or max(reversed(numeric), key=levels.get, default=None)
    if response is None:
        raise InputError("No column holds numbers. Name the measurements with --response.")

    def is_factor(name: str) -> bool:
        few = 2 <= levels[name] <= min(_MAX_LEVELS, len(frame) / 2)
        as_codes = levels[name] <= min(6, len(frame) / 4)
        complete = frame.loc[frame[response].notna(), name].notna().all()
        return (
            few
            and complete
            and name != response
            and (name not in numeric or name in coded or as_codes)
        )

    factors = [name for name in rest if is_factor(name)]
    repeated = subject in frame and frame[subject].duplicated().any()
    measures = [name for name in numeric if name not in factors]
    if not factors and len(measures) > 1 and "response" not in given:
        return {"wide": True, "columns": measures} | ({"subject": subject} if subject else {})
    within = [f for f in factors if repeated and frame.groupby(subject)[f].nunique().max() > 1]
    between = [name for name in factors if name not in within][: max(_MAX_FACTORS - len(within), 0)]
    guess = {"response": response, "between": between}
    return guess | ({"within": within, "subject": subject} if repeated else {})
