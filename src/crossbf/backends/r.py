"""R's BayesFactor package, through rpy2.

Data go over as vectors, under fixed names and with levels as numbers, so nothing
that a user typed is ever parsed by R.
"""

import os
from functools import cache
from typing import Any

import numpy as np

from crossbf.backends import tools
from crossbf.errors import ToolError


class RFailure(ToolError):
    """R started, and stopped with an error."""


@cache
def session() -> Any:
    """Start R, once, and return rpy2's interface to it."""
    os.environ["TMPDIR"] = tools.plain_temporary_folder()
    # From R's usual small heap, collecting garbage takes a fifth of the time to load BayesFactor.
    os.environ.setdefault("R_NSIZE", "2500k")
    import rpy2.robjects as robjects

    return robjects


def call(function: str, *arguments: Any, **named: Any) -> Any:
    """Call a function of the BayesFactor package."""
    from rpy2.rinterface_lib.embedded import RRuntimeError

    try:
        return session().r["getExportedValue"]("BayesFactor", function)(*arguments, **named)
    except RRuntimeError as error:
        raise RFailure(f"R's {function} stopped: {str(error).splitlines()[-1].strip()}") from None


def table(result: Any) -> dict[str, tuple[float, float]]:
    """Return each row's log Bayes factor and stated error, by R's name for its model."""
    table = result.slots["bayesFactor"]
    values = (np.array(session().r["as.numeric"](table.rx2(name))) for name in ("bf", "error"))
    return dict(zip(table.rownames, zip(*values, strict=True), strict=True))


def first_value(function: str, *arguments: Any, **named: Any) -> float:
    """Call a function of the BayesFactor package, and return its first log Bayes factor."""
    log_bf, _ = next(iter(table(call(function, *arguments, **named)).values()))
    return log_bf
