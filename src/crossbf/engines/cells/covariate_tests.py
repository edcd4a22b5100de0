"""Each covariate's own Bayes factor: an ANCOVA's full model, against itself without that one."""

from dataclasses import replace

import numpy as np

from crossbf.engines.cells.evidence import TOLERANCE
from crossbf.engines.cells.one_by_one import log_evidence_over_g
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effect
from crossbf.numerics.arrays import Value, log_quotient

# Each test's log Bayes factor and error. A key ends with the covariate, after any within factors
# with which it interacts.
CovariateTests = dict[Effect, Value]


def without_covariate(design: CellDesign, name: str) -> CellDesign:
    """The design of the same rows, without one covariate. The others still share their prior."""
    *others, slopes = design.model.terms
    if kept := tuple(column for column in slopes.columns if column != name):
        others.append(replace(slopes, columns=kept))
    return replace(design, model=replace(design.model, terms=tuple(others)))


def covariate_tests(design: CellDesign) -> CovariateTests:
    """Test each covariate's one slope."""
    assert design.covariates is not None

    def log_evidence(model_design: CellDesign) -> Value:
        # Of the ways to integrate, only this one has the same constant with any covariates.
        value, error = np.ravel(
            log_evidence_over_g(model_design, [model_design.terms], TOLERANCE, lambda: None)
        )
        return float(value), float(error)

    full = log_evidence(design)
    return {
        (name,): log_quotient(full, log_evidence(without_covariate(design, name)))
        for name in design.covariates.names
    }
