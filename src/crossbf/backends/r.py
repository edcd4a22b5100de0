"""R's BayesFactor package, through rpy2.

Data go over as vectors. Columns get the names y, s, f1, f2, ... and levels go as numbers,
so nothing that a user typed is ever parsed by R.
"""

import math
import os
from functools import cache
from typing import Any

import numpy as np

from crossbf.backends import tools
from crossbf.errors import ToolError
from crossbf.kinds.ttest.result import Hypotheses
from crossbf.models.linear.design import Design
from crossbf.models.linear.terms import Model, Term
from crossbf.models.priors import Region
from crossbf.numerics.arrays import Floats, Ints

# From rows to ttestBF's arguments. It takes no mu for independent groups, so that is subtracted.
_SAMPLES = """
function(y, subject, group, mu) {
  means <- function(rows) {
    sums <- rowsum(cbind(y[rows], 1), subject[rows])
    setNames(sums[, 1] / sums[, 2], rownames(sums))
  }
  first <- means(group == 0)
  if (all(group == 0)) return(list(x = first, mu = mu))
  second <- means(group == 1)
  both <- intersect(names(first), names(second))
  if (length(both) == 0) return(list(x = first - mu, y = second))
  list(x = first[both], y = second[both], mu = mu, paired = TRUE)
}
"""


class RFailure(ToolError):
    """R started, and stopped with an error."""


@cache
def _session() -> Any:
    os.environ["TMPDIR"] = tools.plain_temporary_folder()
    import rpy2.robjects as robjects

    return robjects


def _call(function: str, *arguments: Any, **named: Any) -> Any:
    """Call a function of the BayesFactor package."""
    from rpy2.rinterface_lib.embedded import RRuntimeError

    try:
        return _session().r["getExportedValue"]("BayesFactor", function)(*arguments, **named)
    except RRuntimeError as error:
        raise RFailure(f"R's {function} stopped: {str(error).splitlines()[-1].strip()}") from None


def _table(result: Any) -> dict[str, tuple[float, float]]:
    """Each row's log Bayes factor and stated error, by R's name for its model."""
    table = result.slots["bayesFactor"]
    values = (np.array(_session().r["as.numeric"](table.rx2(name))) for name in ("bf", "error"))
    return dict(zip(table.rownames, zip(*values, strict=True), strict=True))


def versions() -> dict[str, str]:
    r = _session().r
    return {
        "R": r["as.character"](r["getRversion"]())[0],
        "BayesFactor": r["packageDescription"]("BayesFactor", fields="Version")[0],
    }


def ttest_bf(
    values: Floats, subjects: Ints, groups: Ints, mu: float, hypotheses: Hypotheses
) -> float:
    """`ttestBF`'s log Bayes factor. R itself averages the rows, pairs them and subtracts `mu`."""
    robjects = _session()
    # A power of two changes no digit, and keeps R's squares of 1e200 finite.
    unit = math.ldexp(1, math.frexp(np.abs(values).max())[1] - 1)
    codes = (robjects.IntVector(column.tolist()) for column in (subjects, groups))
    samples = robjects.r(_SAMPLES)(robjects.FloatVector(values / unit), *codes, mu / unit)
    arguments = dict(zip(samples.names, samples, strict=True))

    def against_zero(region: Region) -> list[float]:
        """Inside the region, then outside it."""
        ends = [region.lower, region.upper]
        interval = robjects.NULL if region == Region() else robjects.FloatVector(ends)
        result = _call("ttestBF", **arguments, rscale=hypotheses.scale, nullInterval=interval)
        return [float(value) for value, _ in _table(result).values()]

    if hypotheses.null is None:
        return against_zero(hypotheses.alternative[0])[0]
    null, outside = against_zero(hypotheses.null)
    if len(hypotheses.alternative) == 1:
        outside = against_zero(hypotheses.alternative[0])[0]
    return outside - null


def anova_function(design: Design, all_models: bool) -> str:
    """`anovaBF` takes fixed factors without slopes. Anything else goes through `lmBF`."""
    crossed_random = design.random_effects and len(design.factors) > 1
    return (
        "anovaBF" if all_models and len(design.subject_terms) < 2 and not crossed_random else "lmBF"
    )


def anova_bf(
    design: Design, models: list[Model], function: str, seeds: range
) -> tuple[Floats, Floats]:
    """Log Bayes factors against the null, and R's stated errors: a row a seed, a column a model."""
    robjects = _session()
    factors = {f"f{i}": factor for i, factor in enumerate(design.factors, start=1)}
    # A lone factor gives the same model whether it is fixed or random.
    random = list(factors) if design.random_effects and len(factors) > 1 else []
    if design.subject is not None:
        factors["s"] = design.subject
        random.append("s")
    alias = {factor.name: name for name, factor in factors.items()}
    columns = {
        name: robjects.r["factor"](robjects.IntVector(factor.codes.tolist()))
        for name, factor in factors.items()
    }
    frame = robjects.DataFrame({"y": robjects.FloatVector(design.y), **columns})

    def label(term: Term) -> str:
        return ":".join(sorted(alias[name] for name in term))

    def run(model: Model) -> dict[str, tuple[float, float]]:
        terms = model + design.subject_terms
        formula = robjects.r["reformulate"](robjects.StrVector(list(map(label, terms))), "y")
        # R names an interaction by the order in which the formula first mentions its factors.
        names = robjects.r["labels"](robjects.r["terms"](formula))
        by_label = {label(term): design.scales[term] for term in terms}
        scales = robjects.FloatVector([by_label[_sorted_label(name)] for name in names])
        scales.names = names
        which = robjects.StrVector(random) if random else robjects.NULL
        return _table(
            _call(function, formula, frame, whichRandom=which, rscaleEffects=scales, progress=False)
        )

    def one_run() -> list[tuple[float, float]]:
        if function == "anovaBF":
            found = {
                frozenset(map(_sorted_label, name.split(" + "))) - {"s"}: value
                for name, value in run(design.terms).items()
            }
            return [found[frozenset(map(label, model))] for model in models]
        (null,) = run(()).values() if design.subject_terms else [(0.0, 0.0)]
        values = [value for model in models for value in run(model).values()]
        return [(value - null[0], math.hypot(error, null[1])) for value, error in values]

    runs = []
    for seed in seeds:
        robjects.r["set.seed"](seed)
        runs.append(one_run())
    value, error = np.moveaxis(np.array(runs), 2, 0)
    return value, error


def _sorted_label(name: str) -> str:
    return ":".join(sorted(name.split(":")))


def anova_seconds(design: Design, n_models: int) -> float:
    """The rough cost of one run."""
    columns = math.prod(len(factor) + design.random_effects for factor in design.factors)
    levels = {factor.name: len(factor) - 1 + design.random_effects for factor in design.within}
    for term in design.subject_terms:
        columns += len(design.counts) * math.prod(levels[name] for name in term[1:])
    evaluations = 10_000 if len(design.scales) > 1 else 500
    per_model = 0.05 + evaluations * (6e-11 * columns**3 + 3e-9 * columns**2)
    return (n_models + 1) * (per_model + design.n * (2e-6 + 1e-7 * columns + 1e-9 * columns**2))
