"""The audits of covariates, items, regression, unequal variances and informed priors."""

from dataclasses import replace

import numpy as np
import pytest
from audits import classical_analysis_of, r_verdicts, sampled_verdicts
from datasets import from_r

CARS = {"test": "ttest", "response": "mpg", "group": "am", "order": ["1", "0"]}
INFORMED = {"prior_location": 0.8, "scale": 0.2}


def barley():
    """Six places by five varieties, in two years."""
    frame = from_r("immer", "MASS").melt(["Loc", "Var"], var_name="year", value_name="y")
    return frame, {"within": "year", "subject": "Loc", "item": "Var"}


def chicks():
    frame = from_r("ChickWeight").query("Chick % 4 == 0")
    start = frame.groupby("Chick")["weight"].transform("first")
    frame = frame.assign(start=start, y=np.log(frame["weight"])).query("Time in (4, 10)")
    return frame, {"between": "Diet", "within": "Time", "subject": "Chick", "covariates": "start"}


def attitudes():
    frame = from_r("attitude").rename(columns={"rating": "y"})
    return frame, {"test": "regression", "predictors": list(frame)[1:]}


WITH_R = {
    "ancova": lambda: (
        from_r("anorexia", "MASS"),
        {"response": "Postwt", "between": "Treat", "covariates": "Prewt", "hypotheses": "FT > CBT"},
    ),
    "mixed ancova": chicks,
    "items": barley,
    "regression": attitudes,
}
WITHOUT_R = {
    "unequal anova": {"response": "mpg", "between": "cyl", "variances": "unequal"},
    "unequal t": CARS | {"variances": "unequal", "alternative": "greater"},
    "informed t": CARS | INFORMED | {"prior_df": 3, "variances": "unequal"},
    "informed normal": CARS | INFORMED | {"prior_df": "inf", "null_interval": [-0.2, 0.6]},
    "replication": CARS | {"original": [0.5, 4], "scale": 0.1},
}


def opened(name):
    frame, keys = (
        WITH_R[name]()
        if name in WITH_R
        else (from_r("mtcars").astype({"am": str}), WITHOUT_R[name])
    )
    return classical_analysis_of(frame, **keys)


@pytest.mark.stan
@pytest.mark.parametrize(
    "name",
    [
        *(pytest.param(name, marks=pytest.mark.xdist_group("anova")) for name in WITH_R),
        *(pytest.param(name, marks=pytest.mark.xdist_group("interval")) for name in WITHOUT_R),
    ],
)
def test_stan_agrees_and_sees_a_slip_in_the_prior(name, monkeypatch):
    analysis = opened(name)
    assert sampled_verdicts(analysis, ["bridge", "draws"], seeds=[1]) == {"agrees"}
    (bridge,) = (route for route in analysis.in_stan() if route.name == "bridge")

    def slipped(model):
        right = bridge.programs.of(model)
        scale = np.multiply(right.data["prior_scale"], 2**0.5)
        return replace(right, data=right.data | {"prior_scale": scale})

    wrong = replace(bridge, programs=replace(bridge.programs, of=slipped))
    monkeypatch.setattr(analysis, "in_stan", lambda: [wrong])
    assert sampled_verdicts(analysis, seeds=[1]) == {"disagrees"}


@pytest.mark.r
@pytest.mark.parametrize("name", WITH_R)
def test_r_agrees(name):
    assert {verdict for verdict, _ in r_verdicts(opened(name))} == {"agrees"}
