"""Numbers that stand for a missing value, told from observations by how far out they lie.

The limits are set so that clean data seldom pass them: see benchmarks/false_stops.py.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from crossbf.data.reading.sheets import as_text
from crossbf.numerics.arrays import Floats, Ints

# The numbers that surveys and statistics programs customarily use for a missing value.
_CUSTOMARY = [9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999, 999999]
_CUSTOMARY += [-code for code in (1, 7, 8, 66, *_CUSTOMARY)]
# Value labels that mean "no answer", in English, German, French, Spanish and Dutch.
_REFUSAL = re.compile(
    r"refus|declin|do(n.?t| not) know|prefer not|no(t)? (answer|respon|applic|asked|reported)"
    r"|missing|skipped|^(dk|n/?a)$|keine angabe|wei(ß|ss) nicht|verweigert|fehlend|ne sait pas"
    r"|no sabe|weet niet",
    re.IGNORECASE,
)
# These are an answer in the middle of a scale, and none beyond its ends.
_UNSURE = re.compile(
    r"not sure|unsure|undecided|uncertain|unknown|no opinion|can.?(no)?t (say|choose|tell|remember)"
    r"|does(n.?t| not) apply|^other\b|unsicher|nicht sicher|sans opinion|geen mening",
    re.IGNORECASE,
)
# Fewer other observations than this do not show what is ordinary.
_MIN_OTHERS = 8
# However narrow the others' range, a code lies at least this far from it.
_MIN_GAP = 3
# A scale ends abruptly if its last point's count, times the gap after it, reaches this.
_ABRUPT = 20
# A gap is wide at this many of the smallest steps between the observed values.
_MANY_STEPS = 20
# A value recurs beyond chance if its repeats are less likely than this.
_NO_COINCIDENCE = 0.01
# The edges of the observations are these quantiles, as the outermost may be slips of the finger.
_NEAR_EDGE, _FAR_EDGE = 0.02, 0.98


def suspects(values: Floats, labels: Mapping[str, str], real: list[float]) -> dict[float, str]:
    """Find the values that may be codes, each with the reason.

    `values` has the shape (cells,), with NaN where one is missing. `labels` are the file's for
    those values, and the user vouches for the values in `real`.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    suspected = dict.fromkeys(
        _piles(distinct, counts), "recurs far from the other values, as a code for no response does"
    )
    suspected |= dict.fromkeys(
        _customary(distinct, counts, real),
        "is far from the other values, and a customary code for a missing one",
    )
    if labels:
        texts = [labels.get(code, "") for code in as_text(distinct.tolist())]
        for text in non_answers(texts):
            coded = distinct[[label == text for label in texts]].tolist()
            suspected |= dict.fromkeys(coded, f"is labelled {text!r}")
    return {value: reason for value, reason in suspected.items() if value not in real}


def non_answers(labels: Sequence[str]) -> list[str]:
    """Find the labels that may be no point of a scale. They are given from low to high."""
    answers = [i for i, x in enumerate(labels) if not (_REFUSAL.search(x) or _UNSURE.search(x))]
    inside = range(answers[0], answers[-1] + 1) if answers else range(0)
    return [x for i, x in enumerate(labels) if i not in inside or _REFUSAL.search(x)]


def is_ordinary(code: float, others: Floats) -> bool:
    """Whether `code` lies among the `others`, of shape (cells,), or next to them."""
    distinct = np.unique(others[~np.isnan(others)])
    if distinct.size < 2:
        return False
    with np.errstate(over="ignore"):
        gap = max(distinct[0] - code, code - distinct[-1])
        step, span = np.diff(distinct).min(), np.ptp(distinct)
    if code <= 0 < distinct[0]:
        return bool(gap <= 2 * step)  # a time is never this low, however widely times range
    return bool(gap <= max(step, span / 4))


@np.errstate(over="ignore")
def _customary(distinct: Floats, counts: Ints, real: list[float]) -> list[float]:
    """Find the customary codes that lie far out.

    `distinct` has the different values in rising order, and `counts` how often each occurs.
    """
    coded = np.isin(distinct, _CUSTOMARY) & ~np.isin(distinct, real)
    if not coded.any() or counts[~coded].sum() < 3:
        return []
    plausible, far = ~coded, []
    low, high = distinct[plausible][[0, -1]]
    # The nearest come first, since a code that is a plausible value widens the range.
    for i in sorted(
        np.flatnonzero(coded), key=lambda i: max(low - distinct[i], distinct[i] - high)
    ):
        if _is_far(distinct[i], counts[i], distinct[plausible], counts[plausible]):
            far.append(float(distinct[i]))
        else:
            plausible[i] = True
    return far


def _is_far(code: float, count: int, others: Floats, counts: Ints) -> bool:
    """Whether a customary code, which occurs `count` times, lies too far out to be observed.

    `others` has the different plausible values in rising order, and `counts` how often each occurs.
    """
    low, high, n = others[0], others[-1], counts.sum()
    gap, span = max(low - code, code - high), high - low
    only_negative = code < 0 <= low and n >= _MIN_OTHERS
    if abs(code) > 9:
        spans = 5 if code == 77 else 1  # 77 is also an age among students
        return bool(only_negative or gap >= max(spans * span, _MIN_GAP))
    # One digit is also an ordinary count or difference, and -1 beside 1 is a contrast.
    if n < _MIN_OTHERS or count > n / 2:
        return False
    if only_negative:
        return _is_far_below_zero(code, count, others)
    # A rating scale ends abruptly, and counts from 0 thin out.
    at_the_end = counts[-1] if code > high else counts[0]
    is_a_scale = low in (0, 1) and not (others % 1).any()
    ends_abruptly = is_a_scale and gap >= 2 and gap * at_the_end >= _ABRUPT
    may_be_a_counts_tail = low == 0 and at_the_end <= 2 and count <= 1
    return bool(ends_abruptly or (gap >= max(span, _MIN_GAP) and not may_be_a_counts_tail))


def _is_far_below_zero(code: float, count: int, others: Floats) -> bool:
    """Whether a code from -9 to -1 lies too far below `others`, which are all 0 or more."""
    low, span = others[0], np.ptp(others)
    gap = low - code
    if count > 1 and code < -1:
        return True
    # Finely measured values, such as times, would hardly hit the code exactly.
    if others.size > 1 and gap > _MANY_STEPS * np.diff(others).min():
        return bool(gap > np.median(others) - low or gap > _MANY_STEPS)
    return bool(gap > 1.5 and (gap >= span / 2 or (low <= 1 and gap > span / 4)))


@np.errstate(over="ignore", invalid="ignore")
def _piles(distinct: Floats, counts: Ints) -> list[float]:
    """Find the values at either end that recur, beyond a gap that the other values leave."""
    recurring = []
    for sign in (1, -1):
        values, times = sign * distinct[::sign], counts[::sign]
        # A few stray values, or another code, may lie further out still.
        for i in range(min(3, values.size - 5)):
            if times[i] > 1 and _is_pile(
                values[i], times[i], values[i + 1 :], times[i + 1 :], sign
            ):
                recurring.append(float(sign * values[i]))
    return recurring


def _is_pile(value: float, count: int, above: Floats, counts: Ints, sign: int) -> bool:
    """Whether `value` is set apart from the values `above` it. With `sign` -1, all are mirrored."""
    running = np.cumsum(counts)
    if running[-1] < _MIN_OTHERS:
        return False
    ranks = np.array([_NEAR_EDGE, 0.5, _FAR_EDGE]) * running[-1]
    near, middle, far = above[np.searchsorted(running, ranks)]
    gap = near - value
    # Times have a long tail upwards, so a 0 or -1 is measured against their lower half alone.
    is_no_time = sign == 1 and value <= 0 < near
    wide = gap > (0.5 * (middle - near) if is_no_time else 1.5 * (far - near))
    # Where every value recurs, as a subject's age does in each trial, this one must recur more.
    repeats, steps = count / np.median(counts[:10]), gap / np.diff(above).min()
    if not wide or repeats < 2 or steps < _MANY_STEPS:
        return False
    # Each repeat would hit the same one of that many steps by chance.
    return bool(steps ** (1 - repeats) < _NO_COINCIDENCE)
