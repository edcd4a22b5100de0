"""A function of many points from a few, against the function itself."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from crossbf.numerics.tabulation import tabulate


@given(first=st.integers(2, 50), count=st.integers(1, 3000), edge=st.floats(2, 500))
@example(first=20, count=44, edge=22)
def test_smooth_parts_are_close_and_a_jump_is_in_its_place(first, count, edge):
    n, asked = np.arange(first, first + count, dtype=float), []

    def function(chosen):
        asked.extend(chosen)
        at = n[chosen]
        return np.column_stack([np.sqrt(np.log(at) + 9 / at), np.where(at < edge, np.inf, 1 / at)])

    found = tabulate(function, np.log(n), 1e-4)
    assert len(set(asked)) == len(asked) < 120
    np.testing.assert_allclose(found, function(np.arange(count)), atol=1e-4, rtol=0)
