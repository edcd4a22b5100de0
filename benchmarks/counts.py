"""Proportions, tables, meta-analyses and many correlations, beside R's BayesFactor."""

import math
import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from measure import show, timed

import crossbf
from crossbf.backends import r

INPUTS = 1000
rng = np.random.default_rng(1)


def in_r(call: str, *arrays: np.ndarray):
    """Return a function that makes R's call for each row of the arrays, which it names a, b, c."""
    robjects = r.session()
    function = robjects.r(
        f"function(a, b, c) sapply(seq_len(nrow(a)), function(i) suppressMessages({call}))"
    )
    matrices = [
        robjects.r["matrix"](robjects.FloatVector(own.reshape(len(own), -1).T.ravel()), len(own))
        for own in arrays
    ]
    return lambda: np.array(function(*matrices))


def beside_r(name: str, ours, theirs) -> dict:
    ours()  # which loads its modules, as R's library is loaded already
    (seconds, values), (seconds_in_r, of_r) = timed(ours, 3), timed(theirs)
    return {
        "": name,
        "crossbf, CPU s": seconds,
        "R, CPU s": seconds_in_r,
        "ratio": seconds_in_r / seconds,
        "largest gap in log BF": float(np.abs(values - of_r).max()),
    }


def proportions() -> dict:
    n = rng.integers(10, 200, INPUTS)
    successes = rng.binomial(n, rng.uniform(0.3, 0.8, INPUTS))
    theirs = in_r("proportionBF(a[i], b[i], 0.5)@bayesFactor$bf", successes, n)
    return beside_r("proportions", lambda: crossbf.proportion(successes, n).log_bf10, theirs)


def tables() -> dict:
    counts = rng.poisson(20, (INPUTS, 3, 4))
    call = 'contingencyTableBF(matrix(a[i, ], 3, byrow = TRUE), "indepMulti", "rows")'
    theirs = in_r(f"{call}@bayesFactor$bf", counts)
    return beside_r(
        "3 x 4 tables", lambda: crossbf.contingency(counts, errors="classical").log_bf10, theirs
    )


def meta_analyses() -> list[dict]:
    n = rng.integers(15, 100, (INPUTS, 5))
    studies = {"t": rng.normal(0.2 * np.sqrt(n / 2)), "n1": n, "n2": n}
    fixed = beside_r(
        "meta-analyses of 5 t values, fixed effect",
        lambda: crossbf.meta_analysis(**studies, pooling="fixed").log_bf10,
        in_r("meta.ttestBF(a[i, ], b[i, ], c[i, ])@bayesFactor$bf", *studies.values()),
    )
    seconds, _ = timed(lambda: crossbf.meta_analysis(**studies))
    return [fixed, {"": "the same, averaged over four models", "crossbf, CPU s": seconds}]


def columns(count: int, rows: int) -> pd.DataFrame:
    values = rng.normal(size=(rows, count)) + 0.4 * rng.normal(size=(rows, 1))
    return pd.DataFrame(values).add_prefix("x")


def correlations() -> dict:
    frame = columns(math.ceil(math.sqrt(2 * INPUTS)) + 1, 100)
    first, second = (frame.to_numpy().T[side] for side in np.triu_indices(frame.shape[1], 1))

    def classical_values() -> np.ndarray:
        """The time includes the robust tests, which R does not do."""
        result = crossbf.correlations(frame, list(frame))
        return (result.classical or result).log_bf10

    return beside_r(
        f"correlations, the {len(first):,} of {frame.shape[1]} columns",
        classical_values,
        in_r("correlationBF(a[i, ], b[i, ])@bayesFactor$bf", first, second),
    )


def r_squared() -> dict:
    n, fit = rng.integers(20, 300, INPUTS), rng.uniform(0, 0.4, INPUTS)
    theirs = in_r("linearReg.R2stat(a[i], 3, b[i])$bf", n, fit)
    return beside_r(
        "values of R squared", lambda: crossbf.regression_from_r2(fit, n, 3).log_bf10, theirs
    )


def hundred_columns(rows: int) -> dict:
    frame = columns(102, rows)
    names, controls = list(frame)[2:], list(frame)[:2]
    frame[names] = frame[names].mask(rng.random((rows, 100)) < 0.05)
    options = {"Pearson": {}, "partial": {"controls": controls}, "Kendall": {"method": "kendall"}}
    row: dict = {"rows": f"{rows:,}"}
    for name, own in options.items():
        row[f"{name}, CPU s"], _ = timed(
            lambda own=own: crossbf.correlations(frame, names, **own).tests
        )
    return row


def large(name: str) -> dict:
    if name == "meta-analysis":
        n = rng.integers(15, 100, INPUTS)
        t = rng.normal(rng.normal(0.2, 0.1, INPUTS) * np.sqrt(n / 2))
        seconds, _ = timed(lambda: crossbf.meta_analysis(t=t, n1=n, n2=n).summary())
        name = f"the paragraph of a meta-analysis of {INPUTS:,} t values"
    else:
        frame = np.exp(columns(int(name.split()[0]), 500))
        seconds, _ = timed(lambda: crossbf.correlations(frame, list(frame)).tests)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"": name, "CPU s": seconds, "MB": megabytes}


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:  # each has its peak of memory
        names = ["100 skewed columns", "300 skewed columns", "meta-analysis"]
        show("Large inputs", list(fresh.map(large, names)))
    r.session().r("suppressMessages(library(BayesFactor))")
    rows = [proportions(), tables(), *meta_analyses(), correlations(), r_squared()]
    show(f"{INPUTS:,} inputs in one call", rows)
    title = "The 4,950 tests and estimates of 100 columns, with 5% of the values missing"
    show(title, [hundred_columns(rows) for rows in (200, 1000, 10_000)])
