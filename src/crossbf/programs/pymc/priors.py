"""Whether a PyMC model's priors integrate to one, by the rule that holds for Stan programs.

PyMC's own distributions do, under their own transforms. What does not is corrected where it can be
read in only one way. Anything else is a doubt, which all the models of a comparison must share.
"""

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.distributions import transforms
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors

from crossbf.errors import InputError
from crossbf.records import Doubt

_IMPROPER = ("FlatRV", "HalfFlatRV", "ICARRV")


@dataclass
class PriorCorrection:
    """What the log marginal likelihood lacks, the sentences on that, and the doubts by name."""

    log_constant: float = 0.0
    remarks: list[str] = field(default_factory=list)
    doubts: dict[str, Doubt] = field(default_factory=dict)


def review(model: pm.Model, vouch: Collection[str]) -> PriorCorrection:
    """Review each free variable and each potential, but those that the author vouches for."""
    correction, parts = PriorCorrection(), [*model.free_RVs, *model.potentials]
    if strangers := [name for name in vouch if name not in [part.name for part in parts]]:
        listed = ", ".join(part.name for part in parts)
        raise InputError(f"vouch names {', '.join(strangers)}, and the model has: {listed}.")
    problem: str | None
    for part in (part for part in parts if part.name not in vouch):
        if part in model.potentials:
            problem = "is a potential, which may be a prior that lacks its constant"
        elif count := _count_if_only_ordered(model, part):
            correction.log_constant += (amount := math.lgamma(count + 1))
            correction.remarks.append(
                f"The prior of {part.name} was normalised for its order, which adds {amount:.4g} "
                "to the log marginal likelihood."
            )
            continue
        elif (problem := _problem_with(model, part)) is None:
            continue
        problems = (f"{part.name} {problem}.",)
        correction.doubts[part.name] = Doubt("in PyMC", problems, form=_form(model, part))
    if vouch:
        correction.remarks.append(
            f"The author vouched for these, so they were not checked: {', '.join(vouch)}."
        )
    if correction.doubts:
        correction.remarks.append(
            f"These were not shown to integrate to one: {', '.join(correction.doubts)}. Any "
            "constant that they lack cancels only against a model that has the same."
        )
    return correction


def _problem_with(model: pm.Model, variable: Any) -> str | None:
    if problem := _problem_with_density(model, variable):
        return problem
    transform = model.rvs_to_transforms[variable]
    if transform is not None and not _is_default(variable, transform):
        return "has a transform that may cut its prior. To cut a prior, use pm.Truncated"
    return None


def _problem_with_density(model: pm.Model, variable: Any) -> str | None:
    """Look at a distribution and at its unnamed parts, such as a random walk's start."""
    others = [basic for basic in model.basic_RVs if basic is not variable]
    parts = (
        ancestor for ancestor in ancestors([variable], blockers=others) if ancestor not in others
    )
    kinds = [type(part.owner.op).__name__ for part in parts if part.owner]
    if any(kind in _IMPROPER for kind in kinds):
        return "has an improper prior"
    return "has a prior that is written by hand" if any("Custom" in k for k in kinds) else None


def _is_default(variable: Any, transform: Any) -> bool:
    default = transforms._default_transform(variable.owner.op, variable)
    if type(transform) is not type(default):
        return False
    # A distribution's own bounds all come from one function, and a user's from another.
    is_bounded = isinstance(transform, transforms.Interval)
    return not is_bounded or transform.args_fn.__code__ is default.args_fn.__code__


def _count_if_only_ordered(model: pm.Model, variable: Any) -> int:
    """The length of a vector whose elements are alike and independent but for their order, or 0."""
    transform, op = model.rvs_to_transforms[variable], variable.owner.op
    *others, last = getattr(transform, "transform_list", [transform])
    if not isinstance(last, transforms.Ordered) or variable.ndim != 1:
        return 0
    default = transforms._default_transform(op, variable)
    expected = [] if default is None else [type(default)]
    if last.positive or list(map(type, others)) != expected:
        return 0
    are_alike = all(
        all(parameter.type.broadcastable) for parameter in op.dist_params(variable.owner)
    )
    is_proper = op.ndim_supp == 0 and _problem_with_density(model, variable) is None
    return int(model.eval_rv_shapes()[variable.name][0]) if are_alike and is_proper else 0


def _form(model: pm.Model, part: Any) -> str:
    """A digest that is the same only where two models state this part in the same way."""
    term = part if part in model.potentials else model.logp(part)
    text = pytensor.dprint(term, file="str", id_type="")
    numbers = [
        ancestor.data if isinstance(ancestor, Constant) else ancestor.get_value()
        for ancestor in ancestors([term])
        if isinstance(ancestor, Constant | pytensor.tensor.sharedvar.TensorSharedVariable)
    ]
    arrays = [number.tobytes() for number in numbers if isinstance(number, np.ndarray)]
    shape = model.eval_rv_shapes().get(part.name, ())
    return hashlib.sha256(b"".join([f"{text}{tuple(shape)}".encode(), *arrays])).hexdigest()
