"""Planning a t-test, a one-way design, a correlation or a proportion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.tabulation import tabulate
from crossbf.planning.designs import StudyDesign, design_of
from crossbf.planning.result import CURVES, SideChances, StudyPlan
from crossbf.planning.settings import MAX_N, PlanSettings
from crossbf.report.progress import progress_bar
from crossbf.report.wording import percent

# An error of this size in a critical statistic moves no chance by 0.01%.
_CRITICAL_TOLERANCE = 1e-4
# The search for n goes up to each of these in turn, since large sizes are the slow ones.
_SEARCHED_UP_TO = (1000, MAX_N)


def plan(
    means: float | Sequence[float] | None = None,
    *,
    correlation: float | None = None,
    proportion: float | None = None,
    p: float | None = None,
    n: int | tuple[int, int] | None = None,
    power: float | None = None,
    threshold: float | tuple[float, float] = 10,
    effect_sd: float = 0,
    step: int = 1,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
    prior_location: float = 0,
    prior_df: float = 1,
    original: Sequence[float | None] | None = None,
    studies: int = 100_000,
    seed: int = 1,
) -> StudyPlan:
    """Compute the chances of evidence in a planned study, or the n that reaches a given chance.

    Parameters
    ----------
    means
        In SDs. One is a one-sample or paired t-test, two a two-sample one, and more an ANOVA.
    correlation, proportion, p
        In place of `means`: the true correlation; or the true chance of a success, with the chance
        `p` under the null, if that is not 0.5.
    n
        Each group's size or, for a sequential design, the first and the last.
    power
        In place of `n`: the chance of evidence for M1 or, if no effect is assumed, for M0.
    threshold
        The Bayes factor that counts as evidence, or a BF10 and a BF01.
    effect_sd
        How uncertain the assumed effect is, as an SD in its own units.
    step, studies, seed
        If sequential: the observations a group between looks, and the simulation's size and seed.
    alternative, scale, null_interval, prior_location, prior_df, original
        Those of the analysis: see `ttest`. An ANOVA takes only `scale`, and a correlation or a
        proportion only that and `alternative`.

    Returns
    -------
    StudyPlan
        The sample size `n`, with the chances of compelling and of misleading evidence.

    Examples
    --------
    >>> crossbf.plan([0.5, 0], power=0.8).n
    120
    """
    return make_plan(PlanSettings.of_call(locals()))


def make_plan(settings: PlanSettings) -> StudyPlan:
    """Work out the plan that these settings describe."""
    design = design_of(settings)
    if settings.is_sequential:
        return _sequential(settings, design)
    n = settings.n[0] if settings.n else _size_for(settings.power or 0, design, settings.fewest)

    def curves() -> pd.DataFrame:
        sizes = np.unique(np.append(np.linspace(settings.fewest, 2 * n, 40).round(), n))
        return pd.DataFrame(np.hstack(_chances(design, sizes)), sizes, CURVES)

    effect, null = (
        SideChances.of([n], chance, None) for chance in _chances(design, np.array([n], float))
    )
    return StudyPlan(n, effect, null, settings, design, curves)


def _chances(design: StudyDesign, sizes: Floats) -> list[Floats]:
    """Return the chances of evidence for M1 and for M0, with the effect and then without it."""
    critical = design.test.critical(sizes)
    return [design.test.chances(truth, sizes, critical) for truth in (design.truth, design.null)]


def _size_for(power: float, design: StudyDesign, fewest: int) -> int:
    """Find an n that reaches this chance where one fewer does not, by narrowing a grid."""
    low, best, upper_ends = fewest, 0.0, iter(_SEARCHED_UP_TO)
    high = next(upper_ends)
    while True:
        sizes = np.unique(np.geomspace(low, high, 12).round())
        for_m1, for_m0 = _chances(design, sizes)[0].T
        chances = for_m0 if design.expects_m0 else for_m1
        best = max(best, chances.max())
        if best < power and high == MAX_N:
            raise InputError(
                f"No n up to {MAX_N:,} gives a {percent(power)} chance of evidence for "
                f"{'M0' if design.expects_m0 else 'M1'}: the best found is {percent(best)}. Lower "
                "power or threshold, or assume a larger or a more certain effect."
            )
        first = int((chances >= power).argmax())
        if best < power:
            low, high = high, next(upper_ends)
        elif first == 0 or sizes[first] - sizes[first - 1] == 1:
            return int(sizes[first])
        else:
            low, high = sizes[first - 1 : first + 1]


def _sequential(settings: PlanSettings, design: StudyDesign) -> StudyPlan:
    looks, studies = settings.looks, settings.studies
    sizes = np.array(looks, float)
    with progress_bar("Critical values", None) as tick:

        def at_looks(chosen: Ints) -> Floats:
            tick()
            return design.test.critical(sizes[chosen])

        critical = tabulate(at_looks, np.log(sizes), _CRITICAL_TOLERANCE)
    streams = np.random.default_rng(settings.seed).spawn(2)
    stops = [
        design.test.stops(truth, sizes, critical, studies, rng)
        for truth, rng in zip((design.truth, design.null), streams, strict=True)
    ]
    effect, null = (SideChances.of(looks, stop, studies) for stop in stops)
    curves = pd.DataFrame(np.hstack(stops).cumsum(axis=0), sizes, CURVES)
    return StudyPlan((looks[0], looks[-1]), effect, null, settings, design, curves.copy)
