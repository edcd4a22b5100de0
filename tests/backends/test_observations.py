"""Stan programs are compared only if they may describe the same observations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbf import InputError
from crossbf.backends.stan.model import StanModel
from crossbf.programs.check import checked
from crossbf.records import ObservedValues

Y = np.random.default_rng(0).poisson(2, 40)
PLAIN = "y ~ normal(m, 1);"
MIXTURE = (
    "for (n in 1:N) target += log_mix(0.5, normal_lpdf(y[n] | m, 1), normal_lpdf(y[n] | 0, 2));"
)
BY_HAND = "target += -dot_self(to_vector(y) - m * x) / 2 - N * log(2 * pi()) / 2;"
HURDLE = """for (n in 1:N) {
  (y[n] == 0) ~ bernoulli_logit(m);
  if (y[n] > 0) y[n] ~ poisson(2) T[1, ];
}"""


@pytest.fixture
def compare(tmp_path):
    def compare(*models, **options):
        """Each model is its likelihood and its outcomes."""
        programs = []
        for i, (likelihood, y) in enumerate(models):
            (file := tmp_path / f"m{i}.stan").write_text(
                "data { int N; array[N] int y; vector[N] x; } parameters { real m; } "
                f"model {{ m ~ normal(0, 1); {likelihood} }}"
            )
            programs.append(StanModel(file, {"N": len(y), "y": y, "x": np.arange(len(y)) / 9}))
        return checked(programs, **options)

    return compare


@pytest.mark.stan
@pytest.mark.parametrize(
    "likelihood",
    [
        "for (n in 1:N) y[n] ~ normal(m * x[n], 1);",
        "y[:10] ~ normal(m, 1); y[11:] ~ normal(0, 1);",
        "target += poisson_log_lpmf(y | m);",
        "to_vector(y) - m * x ~ normal(0, 1);",
        "log1p(y) ~ normal(m, 1); target += -sum(log1p(y));",
        MIXTURE,
        BY_HAND,
        HURDLE,
    ],
)
def test_any_likelihood_passes_with_the_same_rows_and_stops_with_fewer(compare, likelihood):
    assert all(model.observations for model in compare((likelihood, Y), (PLAIN, Y[::-1])))
    with pytest.raises(
        InputError, match=r"different observations: m0.* m1\.stan has 40 values of y"
    ):
        compare((likelihood, Y[6:]), (PLAIN, Y))


@pytest.mark.stan
@pytest.mark.parametrize("priors", ["check", "as_written"])
@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ("log1p(y) ~ normal(m, 1);", "Their values differ"),
        ("for (n in 2:N) y[n] ~ normal(m * y[n - 1], 1);", "m0.stan has 39 values of y"),
        (f"{PLAIN} x ~ normal(m, 1);", "m0.stan has 80 values of y, x"),
    ],
)
def test_one_file_of_data_can_give_different_observations(compare, likelihood, message, priors):
    with pytest.raises(InputError, match=f"{message}.*same_data"):
        compare((likelihood, Y), (PLAIN, Y), priors=priors)
    vouched, _ = compare((likelihood, Y), (PLAIN, Y), vouch=["same_data"])
    assert "not checked: same_data" in vouched.remarks[0]


@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=2), st.randoms())
def test_a_record_ignores_order_names_and_precision_but_no_row(values, random):
    record, shuffled = ObservedValues.of(["y"], [values]), random.sample(values, len(values))
    parts = [np.float32(shuffled[:1]), np.array(shuffled[1:]) * (1 + 1e-15)]
    assert record.may_equal(ObservedValues.of(["a", "b"], parts))
    assert not record.may_equal(ObservedValues.of(["y"], [values[1:]]))
    assert not record.may_equal(ObservedValues.of(["y"], [[values[0] + 1, *values[1:]]]))
