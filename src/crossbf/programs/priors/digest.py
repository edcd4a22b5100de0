"""A digest of a doubtful prior, by which two models are shown to have the same one."""

import hashlib
from typing import Any

import numpy as np

from crossbf.numerics.arrays import Floats
from crossbf.programs.priors.probes import N_PROBES
from crossbf.programs.priors.review import Review
from crossbf.programs.priors.tape import UNFOLLOWED


def prior_digest(review: Review, name: str) -> str | None:
    """Make a digest that another model has only if its gaps for `name` lack the same constant.

    It covers the prior's value at each probe, and the priors of all that this depends on. It is
    None if the gaps cannot cancel, or cannot be compared.
    """
    its_gaps = [gap for gap in review.left if gap.name == name]
    if not all(gap.may_cancel for gap in its_gaps):
        return None
    improper = [gap.improper for gap in its_gaps if gap.improper is not None]
    parameters = {parameter.name: parameter for parameter in review.parameters}
    probes, names, digest = review.target.probes, [name], hashlib.sha256()
    for current in names:
        summands, marks = list(review.ledger.assigned[current]), set[Any]()
        if parameter := parameters.get(current):
            elements = parameter.elements.ravel()
            if current == name and len(improper) == len(its_gaps):  # the rest of it is settled
                elements = np.concatenate(improper)
            else:
                summands += [p for p in review.target.priors if current in p.variate_marks]
            marks |= parameter.bound_marks
            bounds = probes.lower[elements], probes.upper[elements]
            digest.update(f"{current} {parameter.constraint}".encode() + _rounded(bounds))
        marks.update(*(one.marks for one in summands))
        if UNFOLLOWED in marks or (parameter and not parameter.sized):
            return None
        totals = [one.total for one in dict.fromkeys(summands)]
        digest.update(_rounded(sum(totals, np.zeros(N_PROBES))))
        names += sorted((marks & review.tape.parameters) - set(names))
    return digest.hexdigest()


def _rounded(numbers: Floats | tuple[Floats, Floats]) -> bytes:
    """Keep the digits that two ways of writing one formula agree on."""
    rounded = np.round(numbers, 6).astype(np.float32) + 0  # which has no sign at zero
    return np.nan_to_num(rounded, nan=np.inf).tobytes()
