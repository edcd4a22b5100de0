"""Events that were counted over unequal exposures."""

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from scipy import stats
from scipy.special import logsumexp

import crossbf

FORMULA = "falls ~ ward + offset(log(days))"


def wards(ratio=1.0, shape=np.inf):
    """Patients stay three times as long on one ward."""
    rng = np.random.default_rng(3)
    days = np.append(rng.integers(2, 15, 40), rng.integers(6, 45, 40))
    rate = np.repeat([0.3, 0.3 * ratio], 40)
    frailty = rng.gamma(shape, 1 / shape, 80) if shape < np.inf else 1
    falls = rng.poisson(days * rate * frailty)
    return pd.DataFrame({"ward": np.repeat(["a", "b"], 40), "days": days, "falls": falls})


@pytest.mark.parametrize("ratio", [1, 1.5])
def test_rates_match_a_grid(ratio):
    frame = wards(ratio)
    typical = stats.gmean(frame["days"])
    events, days = frame.groupby("ward")[["falls", "days"]].sum().to_numpy().T
    intercept, effect = np.linspace(0, 3, 601)[:, None], np.linspace(-1, 1, 801)

    def log_joint(effect):
        etas = intercept - effect / np.sqrt(2), intercept + effect / np.sqrt(2)
        rows = zip(events, days / typical, etas, strict=True)
        return stats.norm.logpdf(intercept, 0, 10) + sum(y * e - t * np.exp(e) for y, t, e in rows)

    of_m1 = logsumexp(log_joint(effect) + stats.cauchy.logpdf(effect, 0, 0.5), b=2 / 800)
    found = crossbf.glm(frame, FORMULA, family="poisson")
    assert found.log_bf10 == pytest.approx(of_m1 - logsumexp(log_joint(0)), abs=0.02)
    means = found.means("ward")
    np.testing.assert_allclose(means["observed"], events / days)
    np.testing.assert_allclose(means["median"], events / days, rtol=0.03)
    assert "of falls per unit of days" in found.summary()
    assert f"pooled rates were {events[0] / days[0]:.3g} for" in found.summary()


def test_the_exposures_unit_and_form_change_nothing():
    frame = wards(1.3, shape=3)
    expected = crossbf.glm(frame, FORMULA, family="poisson")
    assert expected.family == "negative_binomial"
    logs = frame.assign(logs=np.log(frame["days"] * 86_400_000))
    found = crossbf.glm(logs, "falls ~ offset(logs) + ward", family="poisson")
    assert found.log_bf10 == pytest.approx(expected.log_bf10, abs=0.01)


def test_insurance_claims_agree_with_r():
    claims = from_r("Insurance", "MASS")
    formula = "Claims ~ factor(District) + Group + Age + offset(log(Holders))"
    found = crossbf.glm(claims, formula, family="poisson")
    assert found.tests.set_index("effect")["log_bf10"]["Age"] > 20
    ratios = found.coefficients.set_index("contrast")["median"]
    # From R's glm.
    assert ratios[[">35 vs <25", ">2l vs <1l", "4 vs 1"]].tolist() == pytest.approx(
        [0.585, 1.757, 1.264], rel=0.02
    )


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("falls ~ ward + offset(days)", "poisson", r"Write offset\(log\(days\)\)"),
        (FORMULA, None, "set family to poisson"),
        ("falls ~ ward * offset(log(days))", "poisson", "one offset"),
        (f"{FORMULA} + offset(days)", "poisson", "one offset"),
        ("falls ~ ward + offset(log(days - 2))", "poisson", "has no value"),
        ("falls ~ days + offset(ward)", "poisson", "ward"),
        ("falls ~ ward + offset()", "poisson", "."),
    ],
)
def test_a_mistaken_offset_is_named(formula, family, message):
    with pytest.raises(crossbf.InputError, match=message):
        crossbf.glm(wards(), formula, family=family)
