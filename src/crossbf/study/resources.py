"""What a job asks a scheduler for, in MB and minutes: measured needs, with room to spare."""

import math

from crossbf.study.plan import Blocks

# The largest job of benchmarks/sweep.py holds 350 MB, nearly all of it imported libraries.
_INTERPRETER_MEGABYTES = 500
# Bytes held for each number that Stan draws, over all the copies that a bridge makes.
_BYTES_A_DRAW = 150
# A million rows take about 500 MB in benchmarks/command_line.py.
_BYTES_A_ROW = 600


def megabytes(*, draws: int = 0, rows: int = 0) -> int:
    """Return the memory for a job that holds so many numbers drawn by Stan, or rows of data."""
    return _INTERPRETER_MEGABYTES + math.ceil((_BYTES_A_DRAW * draws + _BYTES_A_ROW * rows) / 1e6)


def minutes(blocks: Blocks, block: str) -> int:
    """Return a block's time: five times its cost for slow nodes, and 5 minutes for a cold disk.

    Further draws watch the clock themselves, and so need no such margin.
    """
    seconds_each = 5 * blocks.seconds_each + blocks.most_seconds_each
    return 5 + math.ceil(len(blocks.numbers[block]) * seconds_each / 60)
