"""The exact route beside R's BayesFactor and pingouin, and on designs that are too large for R."""

import itertools
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from measure import CROSSBF, ROOT, show, timed, watch

# isort: split
from audits import analysis_of

import crossbf
from crossbf.engines.cells.evidence import expected_seconds
from crossbf.model.effects import marginal_models


def crossed(n: int, factors: str, within: bool, keep: float = 1.0) -> tuple[pd.DataFrame, dict]:
    """Two-level factors, with n subjects in all when within, and n rows a cell when between."""
    rng = np.random.default_rng(1)
    cells = itertools.product(range(n), *[(0, 1)] * len(factors))
    frame = pd.DataFrame(cells, columns=["s", *factors])
    intercept, slope = within * rng.normal(size=(2, n))[:, frame["s"]]
    effects = frame["A"] * (0.4 + 0.7 * slope + 0.3 * frame["B"]) + 0.2 * frame["B"]
    frame["y"] = intercept + effects + rng.normal(size=len(frame))
    roles = {"within": list(factors), "subject": "s"} if within else {"between": list(factors)}
    return frame.sample(frac=keep, random_state=1), roles


def example(name: str, response: str) -> pd.DataFrame:
    return pd.read_csv(ROOT / "example-data" / f"{name}.csv").rename(columns={response: "y"})


def t_tests() -> None:
    import pingouin
    from rpy2 import robjects

    rng = np.random.default_rng(1)
    t, n = rng.normal(0, 3, 10_000), rng.integers(5, 200, 10_000)
    robjects.r("suppressMessages(library(BayesFactor))")
    in_r = robjects.r("function(t, n) mapply(function(t, n) ttest.tstat(t, n)$bf, t, n)")
    vectors = robjects.FloatVector(t), robjects.IntVector(n.tolist())
    ours, exact = timed(lambda: crossbf.ttest_from_t(t, n).log_bf10, 5)
    peers = {
        "R's ttest.tstat": lambda: np.array(in_r(*vectors)),
        "pingouin": lambda: np.log(
            [pingouin.bayesfactor_ttest(a, int(b), r=0.5**0.5) for a, b in zip(t, n, strict=True)]
        ),
    }
    rows = [{"": "crossbf.ttest_from_t", "CPU s": ours}]
    for name, peer in peers.items():
        seconds, values = timed(peer)
        gap = float(np.abs(values - exact).max())
        rows.append(
            {"": name, "CPU s": seconds, "ratio": seconds / ours, "largest gap in log BF": gap}
        )
    show("10,000 two-sided t-tests", rows)

    x, y = example("sleep", "extra")["y"].to_numpy().reshape(2, 10)
    seconds, _ = timed(lambda: crossbf.savage_dickey_t_test(x, y, random_seed=1), 5)
    show("One call, after compilation", [{"": "savage_dickey_t_test on sleep", "CPU s": seconds}])


def with_all_models(frame: pd.DataFrame, options: dict) -> object:
    result = crossbf.anova(frame, "y", **options)
    assert len(result.models) > 1  # the table is made on first use
    return result


def beside_r() -> None:
    from crossbf.analyses.anova import r_calls as r

    puzzles, within = example("puzzles", "RT"), {"within": ["shape", "color"], "subject": "ID"}
    large, roles = crossed(300, "AB", within=True)
    designs = {
        "one-way, 3 x 10": (
            pd.read_csv(ROOT / "config/recall.csv").rename(columns={"Score": "y"}),
            {"between": "Rate"},
        ),
        "one-way, unbalanced": (example("ToothGrowth", "len").iloc[3:], {"between": "dose"}),
        "ToothGrowth": (example("ToothGrowth", "len"), {"between": ["supp", "dose"]}),
        "2 x 2 x 2 between, 10% missing": crossed(10, "ABC", within=False, keep=0.9),
        "puzzles, with slopes": (puzzles, within),
        "puzzles less 3 rows, with slopes": (puzzles.drop([0, 13, 30]), within),
        "2 x 2 within 300, slopes: false": (large, roles | {"slopes": False}),
    }
    rows = []
    for name, (frame, options) in designs.items():
        ours, _ = timed(partial(with_all_models, frame, options), 5)
        classical = crossbf.anova(frame, "y", errors="classical", **options)  # R's model
        design = analysis_of(frame, **options).design
        models = marginal_models(design.terms)[1:]
        theirs, (values, _) = timed(lambda: r.anova_bf(design, models, range(1)))  # noqa: B023
        rows.append(
            {
                "design": name,
                "crossbf, s": ours,
                "R, s": theirs,
                "ratio": theirs / ours,
                "crossbf's error": classical.error,
                "R's miss": float(abs(values[0, -1] - classical.log_bf10)),
            }
        )
    show("All models, in CPU seconds; the errors are the full model's", rows)


LARGE = {
    "2 x 2 x 2 within 240": (240, "ABC", True),
    "2 x 2 x 2 within 2,400": (2400, "ABC", True),
    "2 x 2 x 2 within 240, 5% missing": (240, "ABC", True, 0.95),
    "five between": (10, "ABCDE", False),
    "five within 30": (30, "ABCDE", True),
    "four within 30, 3% missing": (30, "ABCD", True, 0.97),
    "five between, 20% missing": (10, "ABCDE", False, 0.8),
    "five within 30, one cell missing": (30, "ABCDE", True, 0.999),
    "five within 30, 10% missing": (30, "ABCDE", True, 0.9),
}


def large_design(name: str) -> None:
    """Runs in a process of its own, so that its memory can be watched."""
    frame, roles = crossed(*LARGE[name])

    def analyse() -> float:
        result = crossbf.anova(frame, "y", **roles)
        return result.tests["error"].max()

    crossbf.anova_from_f(1, 2, 2)  # imports are not part of the time
    Path("measured.txt").write_text("{} {}".format(*timed(analyse)))


def whole_report(frame: pd.DataFrame, roles: dict) -> float:
    """The workflow's CPU seconds for the exact route, with every figure."""
    with TemporaryDirectory() as name:
        frame.to_csv(Path(name, "data.csv"), index=False)
        analysis = {"data": "data.csv", "response": "y", "routes": ["exact"], **roles}
        Path(name, "config.yaml").write_text(yaml.safe_dump({"analyses": {"large": analysis}}))
        return watch([*CROSSBF, "run", "config.yaml"], Path(name)).cpu


def large_designs() -> None:
    rows = []
    for name in LARGE:
        with TemporaryDirectory() as folder:
            usage = watch([sys.executable, Path(__file__).resolve(), name], Path(folder))
            seconds, error = map(float, (Path(folder) / "measured.txt").read_text().split())
        frame, roles = crossed(*LARGE[name])
        analysis = analysis_of(frame, **roles)
        expected = expected_seconds(analysis.design, analysis.observations.n_tested_models)
        row = {"design": name, "CPU s": seconds, "expected": expected, "MB": usage.megabytes}
        row |= {"largest error of an effect": error}
        rows.append(row | {"whole report, CPU s": whole_report(frame, roles)})
    show("Large designs, with slopes", rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        large_design(sys.argv[1])
    else:
        t_tests()
        beside_r()
        large_designs()
