"""The marginal likelihood of each model of a design, by the quickest method that applies.

A balanced design has exact nested integrals (`balanced`). Otherwise each model is integrated
`one_by_one`, unless there are so many that a `shared` proposal is quicker.
"""

from collections.abc import Callable

from crossbf.engines.cells import balanced, shared
from crossbf.engines.cells.anova_table import anova_table
from crossbf.engines.cells.mixed_model import seconds_per_point
from crossbf.engines.cells.one_by_one import (
    checked_mixed_model,
    explained_singularity,
    log_evidence_over_g,
)
from crossbf.engines.model_comparison import (
    ModelEvidence,
    Sides,
    sides_against_last,
    sides_of_tables,
)
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effects, marginal_models
from crossbf.numerics.arrays import Floats
from crossbf.numerics.cubature import ROUGH

# Two of these combine into a Bayes factor's error, which stays below 0.001.
TOLERANCE = 5e-4
MAX_MINUTES = 30
_LOOSER_TOLERANCES, PATIENCE_SECONDS = (0.002, 0.005), 45

# A shared proposal is used from this many factors. With fewer, it takes this many models that
# would need more than so many seconds one by one.
_FACTORS_SHARING = 3
_LEAST_MODELS_SHARING, _QUICK_SECONDS = 5, 1.0

# The expected times below are fitted to measurements, which benchmarks/costs.py repeats.
# Importance sampling takes 2,048 points, and doubles them.
_TYPICAL_POINTS, _ROUGH_POINTS = 8000, 2500
# Beyond this many g's, the proposal is harder to fit, and then it needs many more points.
_EASY_DIMENSIONS = 5
_SECONDS_A_PROPOSAL = 0.006
_BALANCED_SECONDS = 0.01
_SECONDS_A_STRATUM, _ROUGH_SECONDS_A_STRATUM = 0.1, 0.005


def compare_all_models(
    design: CellDesign, tick: Callable[[], object] = lambda: None
) -> ModelEvidence:
    """The evidence for every model that respects marginality, as inclusion factors need it."""
    models = marginal_models(design.terms)
    return ModelEvidence(models, *log_evidence(design, models, TOLERANCE, tick, sides_of_tables))


def log_evidence(
    design: CellDesign,
    models: list[Effects],
    tolerance: float = TOLERANCE,
    tick: Callable[[], object] = lambda: None,
    sides: Callable[[list[Effects]], list[Sides]] = sides_against_last,
) -> tuple[Floats, Floats]:
    """Log marginal likelihoods, up to one shared constant, with their independent errors.

    Parameters
    ----------
    models
        Each model's tested effects. Both results have shape (models,).
    tolerance
        The error that each value should stay below.
    tick
        Called after each model or, with strata, after each step of an unknown number.
    sides
        Gives the comparisons that must be accurate, where not every model can be.
    """
    if has_strata(design):
        return balanced.log_evidence(anova_table(design), models, tolerance >= ROUGH, tick)
    n_models = len(models)
    tolerance = _affordable(design, n_models, tolerance)
    refuse_if_slow(expected_seconds(design, n_models, tolerance), n_models)
    if _shares_a_proposal(design, n_models, tolerance):
        with explained_singularity():
            proposal = shared.SharedProposal(checked_mixed_model(design))
            if (spread := proposal.spread(models)) < shared.MAX_SPREAD:
                seconds = shared.expected_seconds(design, n_models, tolerance, spread)
                refuse_if_slow(seconds, n_models)
                return proposal.log_evidence(models, sides(models), tolerance, tick)
        refuse_if_slow(_seconds_one_by_one(design, n_models, tolerance), n_models)
    return log_evidence_over_g(design, models, tolerance, tick)


def _affordable(design: CellDesign, n_models: int, tolerance: float) -> float:
    """Accept a larger error, of at most half a percent, where the usual one would take minutes."""
    for accepted in (tolerance, *(looser for looser in _LOOSER_TOLERANCES if looser > tolerance)):
        if expected_seconds(design, n_models, accepted) <= PATIENCE_SECONDS:
            break
    return accepted


def has_strata(design: CellDesign) -> bool:
    """Whether the classical ANOVA's error strata apply, and with them the balanced method."""
    return design.balanced and design.is_plain and not design.has_overlapping_terms


def expected_seconds(design: CellDesign, n_models: int, tolerance: float = TOLERANCE) -> float:
    """About how long `log_evidence` takes for so many models."""
    if has_strata(design):
        a_stratum = _ROUGH_SECONDS_A_STRATUM if tolerance >= ROUGH else _SECONDS_A_STRATUM
        return _BALANCED_SECONDS + a_stratum * len(design.subject_terms)
    return seconds_if_unbalanced(design, n_models, tolerance)


def seconds_if_unbalanced(design: CellDesign, n_models: int, tolerance: float) -> float:
    """About how long `log_evidence` takes for a design of this size that has no strata."""
    if _shares_a_proposal(design, n_models, tolerance):
        return shared.expected_seconds(design, n_models, tolerance)
    return _seconds_one_by_one(design, n_models, tolerance)


def refuse_if_slow(seconds: float, n_models: int) -> float:
    """Refuse a computation that is expected to pass the limit, and otherwise return its time."""
    if seconds > 60 * MAX_MINUTES:
        raise InputError(
            f"This design is too large: its {n_models:,} models would take about "
            f"{seconds / 60:,.0f} minutes, and the limit is {MAX_MINUTES}. Use fewer factors or "
            "levels, or balance it: average trials, keep complete subjects, and leave out items."
        )
    return seconds


def _shares_a_proposal(design: CellDesign, n_models: int, tolerance: float) -> bool:
    """Whether the models should share a proposal.

    One by one, every model gets the full accuracy, so that is preferred while it is quick.
    """
    if not shared.applies_to(design):
        return False
    if len(design.factors) >= _FACTORS_SHARING:
        return True  # a model's own proposal needs many points for so many g's
    if n_models < _LEAST_MODELS_SHARING:
        return False
    one_by_one = _seconds_one_by_one(design, n_models, tolerance)
    if tolerance < ROUGH and one_by_one <= _QUICK_SECONDS:
        return False
    return one_by_one > shared.expected_seconds(design, n_models, tolerance)


def _seconds_one_by_one(design: CellDesign, n_models: int, tolerance: float) -> float:
    difficulty = max(1, len(design.model.terms) / _EASY_DIMENSIONS)
    if tolerance >= ROUGH:
        points = _ROUGH_POINTS * difficulty
    elif design.item:  # where a larger error is accepted
        points = _TYPICAL_POINTS * difficulty / 3
    else:
        points = _TYPICAL_POINTS * difficulty**2
    return n_models * (_SECONDS_A_PROPOSAL + points * seconds_per_point(design))
