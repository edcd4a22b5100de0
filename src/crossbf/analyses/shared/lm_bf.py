"""R's BayesFactor for any linear model: the call, what it costs, and how far it can audit."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from crossbf.backends import r
from crossbf.model.specification import Model
from crossbf.numerics.arrays import Ints

DRAWS_A_RUN = 10_000  # R's default
MAX_SECONDS = 240
# Where R is right, and precise enough to see a 25% error: benchmarks/r_region.py maps it.
_MAX_TERMS = 6


def terms_limit(model: Model) -> str | None:
    """Say why R cannot audit a model with so many terms."""
    if len(model.terms) > _MAX_TERMS:
        return f"R's sampler is precise enough for models of up to {_MAX_TERMS} terms."
    return None


def seconds_a_draw(columns: int) -> float:
    """Estimate the cost of one draw, at which R factorises all of the design's columns."""
    return 6e-11 * columns**3 + 3e-9 * columns**2


def factor_in_r(codes: Ints) -> Any:
    """Make R's factor of each row's level."""
    return r.session().r["factor"](r.session().IntVector(codes.tolist()))


def sorted_label(label: str) -> str:
    """Put the names in a term's label, such as f2:f1, in one order."""
    return ":".join(sorted(label.split(":")))


def fit_in_r(
    function: str,
    frame: Any,
    scales: Mapping[str, float],
    slopes: Collection[str],
    random: Sequence[str] = (),
    **options: Any,
) -> Any:
    """Call `lmBF` or `anovaBF` for a model of the column y of R's data `frame`.

    `scales` has the scale of each term's prior, by its `sorted_label`. The terms among the `slopes`
    have numbers, and share one prior. `random` names the factors whose effects are random.
    """
    session = r.session()
    formula = session.r["reformulate"](session.StrVector(list(scales)), "y")
    of_factors = {}
    # R names an interaction by the order in which the formula first mentions its factors.
    for name in session.r["labels"](session.r["terms"](formula)):
        if (label := sorted_label(name)) in slopes:
            options["rscaleCont"] = scales[label]
        else:
            of_factors[name] = scales[label]
    if of_factors:
        options["rscaleEffects"] = session.FloatVector(list(of_factors.values()))
        options["rscaleEffects"].names = session.StrVector(list(of_factors))
    if random:
        options["whichRandom"] = session.StrVector(random)
    return r.call(function, formula, frame, progress=False, **options)
