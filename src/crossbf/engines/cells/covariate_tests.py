"""Each covariate's own Bayes factor: an ANCOVA's full model, against itself without that one."""

import math
from dataclasses import replace

import numpy as np

from crossbf.engines.cells.evidence import TOLERANCE
from crossbf.engines.cells.one_by_one import log_evidence_over_g
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effect

# Each test's log Bayes factor and error. A key ends with the covariate, after any within factors
# with which it interacts.
CovariateTests = dict[Effect, tuple[float, float]]


def without_covariate(design: CellDesign, name: str) -> CellDesign:
    """The design of the same rows, without one covariate. The others still share their prior."""
    *others, slopes = design.model.terms
    if kept := tuple(column for column in slopes.columns if column != name):
        others.append(replace(slopes, columns=kept))
    return replace(design, model=replace(design.model, terms=tuple(others)))


def covariate_tests(design: CellDesign) -> CovariateTests:
    """Test each covariate's one slope."""
    assert design.covariates is not None

    def log_evidence(model_design: CellDesign) -> tuple[float, float]:
        # Of the ways to integrate, only this one has the same constant with any covariates.
        value, error = np.ravel(
            log_evidence_over_g(model_design, [model_design.terms], TOLERANCE, lambda: None)
        )
        return float(value), float(error)

    full, full_error = log_evidence(design)
    tests: CovariateTests = {}
    for name in design.covariates.names:
        reduced, error = log_evidence(without_covariate(design, name))
        tests[(name,)] = full - reduced, math.hypot(full_error, error)
    return tests
