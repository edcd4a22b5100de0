"""Whether a PyMC model's densities integrate to one, by the rule that holds for Stan programs.

Those in distributions.py do. What does not is corrected where it can be read in only one way, and
a sure mistake stops. Anything else is a doubt, which all the models of a comparison must share.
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
from crossbf.programs.pymc.distributions import NotShown, lacking_constant, shape_of
from crossbf.programs.pymc.ranges import cut_priors
from crossbf.records import SAME_DATA, Doubt, refuse


@dataclass
class PriorCorrection:
    """What the log marginal likelihood lacks, the sentences on that, and the doubts by name."""

    log_constant: float = 0.0
    remarks: list[str] = field(default_factory=list)
    doubts: dict[str, Doubt] = field(default_factory=dict)


def review(model: pm.Model, vouch: Collection[str]) -> PriorCorrection:
    """Review each variable and each potential, but those that the author vouches for."""
    correction, parts = PriorCorrection(), [*model.basic_RVs, *model.potentials]
    names = [part.name for part in parts]
    if strangers := [name for name in vouch if name not in (*names, SAME_DATA)]:
        listed = ", ".join(names)
        raise InputError(f"vouch names {', '.join(strangers)}, and the model has: {listed}.")
    plain = []
    for part in (part for part in parts if part.name not in vouch):
        try:
            amount, done = _completion(model, part)
        except NotShown as problem:
            problems, form = (f"{part.name} {problem}.",), _form(model, part)
            correction.doubts[part.name] = Doubt("in PyMC", problems, problem.is_fault, form)
            continue
        if amount:
            correction.log_constant += amount
            correction.remarks.append(
                f"{done}, which adds {amount:.4g} to the log marginal likelihood."
            )
        elif part in model.free_RVs:
            plain.append(part)
    correction.doubts |= cut_priors(model, plain)
    if faults := [(name, doubt) for name, doubt in correction.doubts.items() if doubt.is_fault]:
        refuse("The marginal likelihood of this model would be wrong.", faults)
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


def _completion(model: pm.Model, part: Any) -> tuple[float, str]:
    """Give the log constant that a part lacks, and the words for adding it. Or raise `NotShown`."""
    if part in model.potentials:
        raise NotShown("is a potential, which may be a prior that lacks its constant")
    transform = model.rvs_to_transforms[part]
    *others, last = getattr(transform, "transform_list", [transform])
    if _is_only_ordered(part, others, last):
        lacking_constant(part, others[0] if others else None)
        orders = math.lgamma(shape_of(part)[0] + 1)
        return orders, f"The prior of {part.name} was normalised for its order"
    amount = lacking_constant(part, transform, is_observed=part in model.observed_RVs)
    return amount, f"The density of {part.name} was given the constant that PyMC leaves out"


def _is_only_ordered(variable: Any, others: list[Any], last: Any) -> bool:
    """Whether a vector's elements are alike and independent, but for a last transform's order."""
    op = variable.owner.op
    if type(last) is not transforms.Ordered or last.positive or variable.ndim != 1:
        return False
    if len(others) > 1 or transforms.circular in others or op.ndim_supp:
        return False
    if not getattr(op, "signature", None) and not getattr(op, "extended_signature", None):
        return False  # its parameters cannot be told from its other inputs
    return all(
        all(given.type.broadcastable) or (isinstance(given, Constant) and np.ptp(given.data) == 0)
        for given in op.dist_params(variable.owner)
    )


def _form(model: pm.Model, part: Any) -> str:
    """A digest that is the same only where two models state this part in the same way.

    That includes the priors of all that it depends on.
    """
    involved = set(ancestors([part]))
    stated = sorted(involved.intersection(model.basic_RVs), key=str)
    terms = [model.logp(variable) for variable in stated]
    terms += [part] if part in model.potentials else []
    text = pytensor.dprint(terms, file="str", id_type="")
    numbers = [
        ancestor.data if isinstance(ancestor, Constant) else ancestor.get_value()
        for ancestor in ancestors(terms)
        if isinstance(ancestor, Constant | pytensor.tensor.sharedvar.TensorSharedVariable)
    ]
    arrays = [number.tobytes() for number in numbers if isinstance(number, np.ndarray)]
    shapes = list(map(shape_of, stated))
    return hashlib.sha256(b"".join([f"{text}{shapes}".encode(), *arrays])).hexdigest()
