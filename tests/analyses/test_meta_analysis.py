import numpy as np
import pandas as pd
import pytest

from crossbf import InputError, meta_analysis, ttest_from_t

SIZES = {"n1": [30, 25, 40], "n2": [30, 25, 40]}
STUDIES = {"effects": [0.54, 0.48, 0.05, 0.9], "errors": [0.26, 0.29, 0.15, 0.3]}


def test_a_fixed_effect_of_t_values_is_that_of_r():
    """From meta.ttestBF."""
    assert meta_analysis(t=[2.1, 1.7, 2.4], **SIZES).log_bf_fixed == pytest.approx(4.118876)
    twice = {name: [sizes] * 2 for name, sizes in SIZES.items()}
    many = meta_analysis(t=[[2.1, 1.7, 2.4], [-2.1, -1.7, -2.4]], pooling="fixed", **twice)
    assert many.log_bf10 == pytest.approx([4.118876] * 2)


def test_effects_typed_or_in_a_file_give_the_values_of_a_grid(cli):
    frame = pd.DataFrame(STUDIES | {"author": list("abcd")})
    frame.assign(vi=frame["errors"] ** 2).reindex(range(5)).fillna({"author": "e"}).to_csv("s.csv")
    for found in (
        meta_analysis(**STUDIES).as_json(),
        cli("meta-analysis --effects .54 .48 .05 .9 --errors .26 .29 .15 .3 --json"),
        cli("meta-analysis s.csv --effects effects --variances vi --study author --json"),
    ):
        values = [found[name] for name in ("log_bf10", "log_bf_fixed", "log_bf_heterogeneity")]
        assert values == pytest.approx([1.0282, 1.8114, 0.8363], abs=1e-3)
    assert found["n_dropped"] == 1
    assert "named like their squares" in cli("meta-analysis s.csv --effects effects --errors vi", 2)


def test_a_single_study_has_no_finding_on_heterogeneity():
    result = meta_analysis(t=2.5, n1=20)
    assert result.log_bf_fixed == pytest.approx(ttest_from_t(2.5, 20).log_bf10)
    assert result.log_bf10 < result.log_bf_fixed
    assert len(result.findings) == 1
    assert "of one study" in result.summary()


def test_averaging_gives_little_false_evidence_where_a_fixed_effect_gives_much():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.08, 0.2, (200, 6))
    studies = {"effects": rng.normal(0, np.hypot(errors, 0.3)), "errors": errors}
    shares = [np.mean(meta_analysis(**studies, pooling=p).bf10 > 10) for p in ("averaged", "fixed")]
    assert shares[0] < 0.03 < 0.12 < shares[1]


def test_effects_in_other_units_need_only_priors_in_those_units():
    in_ms = {name: 100 * np.array(values) for name, values in STUDIES.items()}
    with pytest.raises(InputError, match="too large to be standardised"):
        meta_analysis(**in_ms)
    found = meta_analysis(**in_ms, scale=100 * 0.5**0.5, heterogeneity_scale=15)
    assert found.log_bf10 == pytest.approx(meta_analysis(**STUDIES).log_bf10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"effects": [0.1, 0.2]}, "with their errors"),
        ({"effects": [0.1, 0.2], "errors": [0.1]}, "a value for every study"),
        ({"effects": [0.1, 0.2], "errors": [0.1, 0]}, "above 0"),
        ({"effects": [], "errors": []}, "empty"),
        ({"t": [1, 2], "n1": [1, 9]}, "at least 2"),
        ({"t": [1, 2], "n1": 9, "study": ["a", "a"]}, "'a' has several rows"),
        ({"t": np.zeros(1001), "n1": 9}, "up to 1,000 studies"),
    ],
)
def test_bad_input_says_why(given, message):
    with pytest.raises(InputError, match=message):
        meta_analysis(**given)


def test_each_figure_is_drawn():
    plots = meta_analysis(**STUDIES, study=list("abcd"), alternative="less").plots()
    forest, *others = (plot.draw() for plot in plots)
    assert [label.get_text() for label in forest.axes[0].get_yticklabels()][3:5] == [
        "d",
        "Fixed effect",
    ]
    assert all(figure.axes for figure in others)
