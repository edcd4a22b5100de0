"""Stan and R audit proportions, tables, meta-analyses and many correlations."""

import pytest
from audits import analysis_of, judged, pooled, r_verdicts, sampled_verdicts
from datasets import from_r

from crossbf.analyses import analysis_settings

TABLE = {"test": "contingency", "table": [[3, 9, 2], [7, 4, 0]], "concentration": 2}
T_VALUES = {"test": "meta-analysis", "t": [2.1, -0.4, 2.4], "n1": [30, 5, 40]}
EFFECTS = {"test": "meta-analysis", "effects": [0.54, 0.05, 0.9], "errors": [0.26, 0.15, 0.3]}
TYPED = [
    {"test": "proportion", "successes": 19, "n": 20},
    {"test": "proportion", "successes": 0, "n": 9, "p": 0.2, "alternative": "greater"},
    *(TABLE | {"fixed": fixed} for fixed in ("rows", "columns", "total", "none")),
    {"test": "contingency", "table": [[8, 2], [100, 0]], "alternative": "less"},
    T_VALUES,
    T_VALUES | {"n2": [20, 4, 45], "alternative": "greater", "pooling": "random"},
]


def opened(keys):
    settings = analysis_settings(keys, "the test")
    analysis = settings.open(settings.load())
    analysis.settings = settings
    return analysis


def correlations(**keys):
    frame = from_r("airquality")  # with missing values
    return analysis_of(frame, test="correlations", columns=["Ozone", "Day", "Solar.R"], **keys)


@pytest.mark.r
@pytest.mark.parametrize("keys", [*TYPED, TYPED[6] | {"fixed": "both", "concentration": 3}])
def test_r_agrees(keys):
    assert [verdict for verdict, _ in r_verdicts(opened(keys))] == ["agrees"]


@pytest.mark.r
@pytest.mark.parametrize("controls", [[], ["Wind", "Temp"]])
def test_r_agrees_on_each_pair(controls):
    assert [verdict for verdict, _ in r_verdicts(correlations(controls=controls))] == ["agrees"] * 3


@pytest.mark.stan
@pytest.mark.parametrize("keys", [*TYPED, EFFECTS, EFFECTS | {"pooling": "fixed"}])
def test_stan_agrees(keys):
    assert sampled_verdicts(opened(keys)) == {"agrees"}


@pytest.mark.stan
@pytest.mark.parametrize(
    "keys", [{"controls": "Temp"}, {"method": "kendall", "alternative": "less"}]
)
def test_stan_agrees_on_a_pair(keys):
    assert sampled_verdicts(correlations(**keys)) == {"agrees"}


@pytest.mark.stan
@pytest.mark.parametrize(
    ("keys", "other"),
    [(TYPED[0], {"scale": 1}), (TABLE, {"concentration": 4}), (EFFECTS, {"scale": 1.4})],
)
def test_stan_disagrees_with_another_prior(keys, other):
    estimates = [estimate for _, estimate in pooled(opened(keys | other), (1, 2), ["bridge"])]
    assert [verdict for verdict, _ in judged(opened(keys), estimates)] == ["disagrees"]
