"""Seeds and replicates in blocks, a job each. No number depends on them."""

from collections.abc import Sequence

from crossbf.study.store.fingerprints import fingerprint

_FIRST, _LEAST, _MOST = 25, 10, 2000
_SECONDS_A_BLOCK = 60


def in_blocks(numbers: Sequence[int], size: int | None, seconds_each: float) -> list[list[int]]:
    """Without a `size`, blocks double up to a minute's work, as a job takes seconds to start.

    They do not depend on how many numbers follow, so a longer run keeps a shorter one's.
    """
    largest = min(max(round(_SECONDS_A_BLOCK / seconds_each), _LEAST), _MOST)
    first = max(_FIRST, largest // 10)
    blocks, start = [], 0
    while start < len(numbers):
        end = start + (size or min(max(start, first), largest))
        blocks.append(list(numbers[start:end]))
        start = end
    return blocks


def span(block: Sequence[int]) -> str:
    consecutive = list(block) == list(range(block[0], block[0] + len(block)))
    return f"{block[0]}-{block[-1]}" if consecutive else fingerprint(block)
