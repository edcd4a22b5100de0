"""The importance sampler's diagnostics, beside their closed forms."""

import numpy as np
import pytest

from crossbf.numerics.importance import ImportanceSample
from crossbf.numerics.proposals import StretchedNormal
from crossbf.numerics.sobol import SharedSobol


@pytest.mark.parametrize("start", [0.5, 2])
def test_the_overlap_of_shifted_normals_does_not_depend_on_the_proposal(start):
    shifts = np.array([0, 0.5, 1])

    def target(points, uniform):
        return -np.square(points - shifts) / 2, uniform

    sobol = SharedSobol(1, np.random.default_rng(0))
    sample = ImportanceSample(target, StretchedNormal(1, start), sobol, 256)
    overlaps = [sample.overlap(index) for index in range(3)]
    assert overlaps == pytest.approx(np.exp(-np.square(shifts)), rel=0.01)
