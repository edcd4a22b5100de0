"""Numbers that may not be observations: codes for missing, refusals, merged cells, formulas."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from crossbf.data.reading.numbers import typed_number
from crossbf.data.reading.options import option
from crossbf.data.reading.sheets import as_text
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

_CODES = [9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999, 999999]
_CODES += [-code for code in (1, 7, 8, 66, *_CODES)]
_REFUSAL = re.compile(
    r"refus|declin|do(n.?t| not) know|prefer not|no(t)? (answer|respon|applic|asked|reported)"
    r"|missing|skipped|^(dk|n/?a)$|keine angabe|wei(ß|ss) nicht|verweigert|fehlend|ne sait pas"
    r"|no sabe|weet niet",
    re.IGNORECASE,
)


def check_values(
    values: Floats, place: Callable[[int], str], labels: Mapping[str, str], real: list[float]
) -> None:
    """`labels` are SPSS's for the column's values, and the user vouches for `real`."""
    doubted = {
        typed_number(code): f"is labelled {text!r}"
        for code, text in labels.items()
        if _REFUSAL.search(text)
    }
    far = "is far from the other values, and a customary code for a missing one"
    for value, reason in (dict.fromkeys(_outlying_codes(values, real), far) | doubted).items():
        if value not in real and (values == value).any():
            raise InputError(
                f"{place(int((values == value).argmax()))} holds {value:g}, which {reason}. Leave "
                f"it out with {option('missing', f'{value:g}')}, or keep it with "
                f"{option('real', f'{value:g}')}."
            )


def _outlying_codes(values: Floats, real: list[float]) -> list[float]:
    coded = np.isin(values, _CODES) & ~np.isin(values, real)
    rest = values[~coded & ~np.isnan(values)]
    if not coded.any() or rest.size < 3:
        return []
    low, high, far = rest.min(), rest.max(), []
    # The nearest come first, since a code that is a plausible value widens the range.
    for code in sorted(np.unique(values[coded]), key=lambda code: max(low - code, code - high)):
        gap, span = max(low - code, code - high), high - low
        lone_sign = code < 0 <= low and rest.size >= 8 and (code <= -66 or gap > max(span / 4, 1.5))
        if lone_sign or (gap >= max(span, 3) and (abs(code) > 9 or rest.size >= 8)):
            far.append(float(code))
        else:
            low, high = min(low, code), max(high, code)
    return far


def merged_number(place: str, cell: Any) -> InputError:
    (text,) = as_text([cell])
    return InputError(
        f"{place} is part of a merged cell, whose one number {text} may or may not hold for each "
        f"of its rows. Unmerge it; or leave rows out with {option('skip_rows', 'ROW')}; or, if it "
        f"does, use {option('real', text)}."
    )


def uncalculated_formula(place: str) -> InputError:
    return InputError(
        f"{place} is a formula that was never calculated. Open the workbook in Excel or "
        "LibreOffice, recalculate it and save it. To leave the row out, use "
        f"{option('skip_rows', 'ROW')}; if its value really is 0, {option('real', 0)}."
    )
