"""What a job asks a scheduler for, in MB and minutes: measured needs, with room to spare."""

import math

from crossbf.backends.stan.model import Sampler

# A guess with room for large programs. The built-in ones compile in under a minute.
FOR_COMPILING = (4000, 15)
# The largest job of benchmarks/sweep.py holds 350 MB, nearly all of it imported libraries.
_INTERPRETER_MEGABYTES = 500
# Bytes held for each number that Stan draws, over all the copies that a bridge makes.
_BYTES_A_DRAW = 150


def for_table(rows: int) -> tuple[int, int]:
    """A million rows take about 500 MB in benchmarks/command_line.py.

    An unbalanced design at its limit can take an hour, however small its table.
    """
    return _INTERPRETER_MEGABYTES + math.ceil(6e-4 * rows), 60 + rows // 250_000


def for_replicates(rows: int, seconds: float) -> tuple[int, int]:
    return for_table(rows)[0], 5 + math.ceil(5 * seconds / 60)


def for_seeds(n_seeds: int) -> tuple[int, int]:
    return _INTERPRETER_MEGABYTES + n_seeds // 200, 10


def for_fits(sampler: Sampler, cost: tuple[float, int], n_seeds: int) -> tuple[int, int]:
    seconds, parameters = cost
    iterations = sampler.iterations
    megabytes = _INTERPRETER_MEGABYTES + math.ceil(_BYTES_A_DRAW * iterations * parameters / 1e6)
    # Three times the expected cost allows for slower nodes; five minutes, for a cold file system.
    return megabytes, 5 + math.ceil(3 * n_seeds * iterations * seconds / 60)
