from hypothesis import given
from hypothesis import strategies as st

from crossbf.study.plan import in_blocks


@given(st.integers(1, 5000), st.integers(0, 5000), st.floats(0.001, 100))
def test_blocks_hold_each_number_once_and_a_longer_run_keeps_the_full_ones(count, more, seconds):
    short, long = (in_blocks(range(n), None, seconds) for n in (count, count + more))
    assert [number for block in short for number in block] == list(range(count))
    assert short[:-1] == long[: len(short) - 1]
    assert all(len(block) <= 10 or len(block) * seconds < 61 + seconds for block in long)
