"""A calibration's simulators must generate the data that its models read."""

import pytest

from crossbf import InputError
from crossbf.backends.stan.model import StanModel
from crossbf.programs.simulators import check_simulators

pytestmark = pytest.mark.stan

MODEL = "data { vector[3] y; } parameters { real m; } model { m ~ normal(0, 1); y ~ normal(m, 1); }"


@pytest.fixture
def check(tmp_path):
    def check(generated):
        (tmp_path / "m.stan").write_text(MODEL)
        (tmp_path / "s.stan").write_text(f"generated quantities {{ {generated} }}")
        model, simulator = (StanModel(tmp_path / f"{n}.stan", {"y": [1, 2, 3]}) for n in "ms")
        check_simulators([simulator, simulator], [model, model])

    return check


def test_the_outcome_needs_the_models_name_and_shape(check):
    check("vector[3] y;")
    with pytest.raises(InputError, match="under the same name: y"):
        check("vector[3] x;")
    with pytest.raises(InputError, match=r"y as real\[4\], and m.stan reads it as real\[3\]"):
        check("vector[4] y;")
