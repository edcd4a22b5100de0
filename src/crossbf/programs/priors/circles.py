"""Priors that depend on each other in a circle, whose product need not be a density."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crossbf.programs.priors.gaps import NOT_KNOWN, Gap
from crossbf.programs.priors.probes import Slice
from crossbf.programs.priors.stated import StatedPriors


def circular_gaps(stated: StatedPriors) -> Iterator[Gap]:
    """Make a gap for each parameter whose prior depends on itself by way of the others."""
    pairs = stated.conditions
    if not pairs:
        return
    behind = Slice(stated.tape, np.concatenate([ids for _, ids in pairs]))
    ends = np.hstack([*map(np.stack, pairs), *map(np.stack, behind.edges())])
    ids, (sources, targets) = np.unique(ends, return_inverse=True)
    graph = coo_array((np.ones(len(sources), bool), (sources, targets)), (len(ids), len(ids)))
    _, component = connected_components(graph, connection="strong")
    in_a_circle = ids[sources[component[sources] == component[targets]]]
    for parameter in stated.parameters:
        if np.isin(parameter.elements, in_a_circle).any():
            problem = (
                f"the prior of {parameter.name} seems to depend on {parameter.name} itself, "
                "and then it need not integrate to one."
            )
            yield Gap(parameter.name, parameter.place, problem, NOT_KNOWN)
