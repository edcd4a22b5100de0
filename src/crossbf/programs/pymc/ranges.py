"""Priors that reach values which another distribution does not allow, such as a negative SD.

PyMC gives those no density. That cuts the prior, and leaves it with a mass below one.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.exceptions import TruncationError
from pymc.logprob.utils import CheckParameterValue
from pytensor import scalar
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors
from pytensor.tensor.basic import MakeVector, ScalarFromTensor
from pytensor.tensor.elemwise import DimShuffle

from crossbf.programs.pymc.distributions import operations_in, unconstrained
from crossbf.records import Doubt

# So many draws from the priors are tried, and a prior is cut if this share of them is not allowed.
_N_DRAWS, _LEAST_SHARE = 400, 0.01
# A value that has merely been rounded to its limit is allowed.
_ROUNDING = 1e-9
_OF_POSITIVE_NUMBERS = (scalar.Log, scalar.Pow, scalar.Sqrt)
_RESHAPING = (DimShuffle, MakeVector, ScalarFromTensor)


def cut_priors(model: pm.Model, plain: Collection[Any]) -> dict[str, Doubt]:
    """Find the `plain` variables, whose draws follow their priors, that lose mass in this way."""
    doubts: dict[str, Doubt] = {}
    for variable, term in zip(model.basic_RVs, model.logp(model.basic_RVs, sum=False), strict=True):
        for check in _parameter_checks(term):
            if not (broken := [b for condition in check.inputs[1:] for b in _breaches(condition)]):
                continue
            is_broken = pt.any([breach.any() for breach in broken])
            reached = set(ancestors([is_broken]))
            causes = [v for v in model.free_RVs if model.rvs_to_values[v] in reached]
            drawn = set(ancestors(causes)).intersection(model.basic_RVs)
            if not causes or not drawn.issubset(plain):
                continue
            if (share := _share(model, is_broken, causes)) >= _LEAST_SHARE:
                problem = (
                    f"{variable.name} needs {check.op.msg}. That cuts off about {share:.0%} of the "
                    f"prior of {', '.join(cause.name for cause in causes)}. Use a prior or a link "
                    "that allows no other values, such as pm.HalfNormal or pm.Truncated."
                )
                doubts |= {v.name: Doubt("in PyMC", (problem,), is_fault=True) for v in causes}
    return doubts


def _parameter_checks(term: Any) -> list[Any]:
    return [node for node in operations_in(term) if isinstance(node.op, CheckParameterValue)]


def _breaches(condition: Any) -> Iterator[Any]:
    """Say, for each inequality that a condition requires, where it is broken beyond rounding."""
    if (node := condition.owner) is None:
        return
    operation = getattr(node.op, "scalar_op", None)  # that of `all` is AND too
    if isinstance(operation, scalar.AND) or isinstance(node.op, _RESHAPING):
        for part in node.inputs:
            yield from _breaches(part)
    elif isinstance(operation, scalar.GT | scalar.GE | scalar.LT | scalar.LE):
        low, high = node.inputs[:: 1 if isinstance(operation, scalar.LT | scalar.LE) else -1]
        yield low > high + _ROUNDING
        # Overflow too gives what is not a number, but takes no root or log of a negative one.
        for step in operations_in(low, high):
            if isinstance(getattr(step.op, "scalar_op", None), _OF_POSITIVE_NUMBERS):
                yield pt.isnan(low - high).any() & (step.inputs[0] < -_ROUNDING)


def _share(model: pm.Model, event: Any, causes: list[Any]) -> float:
    """Estimate the prior probability of an event, which is stated on the unconstrained scale."""
    values = {model.rvs_to_values[cause]: unconstrained(model, cause) for cause in causes}
    # NumPy refuses to draw with a value that is not allowed, which another check then finds.
    with suppress(ValueError, NotImplementedError, TruncationError), np.errstate(all="ignore"):
        drawn = pm.draw(graph_replace(event, values), _N_DRAWS, random_seed=0, mode="FAST_COMPILE")
        return float(np.mean(drawn))
    return 0.0
