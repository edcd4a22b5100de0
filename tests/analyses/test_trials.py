import numpy as np
import pandas as pd
import pytest
from datasets import factorial
from hypothesis import given
from hypothesis import strategies as st

from crossbf import InputError, anova

WITHIN = {"within": "s", "subject": "i"}
K = np.arange(1, 121)
SUBJECT, SIDE = np.ceil(K / 10), np.where((K - 1) % 10 < 5, -1, 1)
FEW = pd.DataFrame(
    {"y": 10 * SUBJECT + SIDE * (2 + 6 * (-1) ** SUBJECT) + 3 * np.sin(K), "s": SIDE, "i": SUBJECT}
)


@pytest.mark.parametrize(
    ("options", "expected", "tolerance"),
    [
        ({}, -0.5791914, 1e-6),
        ({"trials": "keep"}, -0.04046, 6e-5),
        ({"trials": "keep", "scale": "medium"}, -0.04046, 6e-5),
        ({"trials": "keep", "scale": {"s": 0.5, "i": 1, "i:s": 1}}, -0.1088639, 1e-6),
        ({"slopes": False}, 2.9711376, 1e-6),
        ({"slopes": "false"}, 2.9711376, 1e-6),
    ],
)
def test_references(options, expected, tolerance):
    assert anova(FEW, "y", **WITHIN, **options).log_bf10 == pytest.approx(expected, abs=tolerance)


def test_many_trials_do_not_hide_a_real_effect():
    k = np.arange(1, 4001)
    i, s = np.ceil(k / 200), np.where((k - 1) % 200 < 100, -0.5, 0.5)
    y = 500 + 80 * np.sin(i) + s * (20 + 10 * np.sin(3 * i)) + 200 * np.sin(k**2)
    result = anova(pd.DataFrame({"y": y, "s": s, "i": i}), "y", **WITHIN)
    assert result.log_bf10 == pytest.approx(7.0316677, abs=1e-6)
    assert result.n_used == 4000
    assert "The 4,000 trials of 20 subjects were averaged to 40 cell means" in repr(result)


@given(st.integers(0, 2**32 - 1), st.sampled_from([(2,), ()]))
def test_averaging_gives_the_analysis_of_the_table_of_means(seed, within):
    frame, roles = factorial(np.random.default_rng(seed), (2,), within, trials=3, keep=0.8)
    means = frame.groupby(["s", "B0", *roles["within"]], as_index=False)["y"].mean()
    result, expected = (anova(f, "y", **roles | {"subject": "s"}) for f in (frame, means))
    assert result.log_bf10 == pytest.approx(expected.log_bf10, abs=1e-9 + result.error)


def test_one_doubled_row_is_named():
    means = FEW.groupby(["i", "s"], as_index=False).mean()
    result = anova(pd.concat([means, means.head(1)]), "y", **WITHIN)
    assert result.log_bf10 == pytest.approx(-0.5791914, abs=1e-6)
    assert "1 cell had 2 rows" in result.remarks[0]


@pytest.mark.parametrize("options", [{"trials": "mean"}, {"slopes": "perhaps"}, {"slopes": None}])
def test_an_unknown_value_is_refused(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        anova(FEW, "y", **WITHIN, **options)
