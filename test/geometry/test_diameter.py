"""The diameter, against brute force."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from rig.shapes import SHAPES
from ros_adds import Model


@pytest.mark.parametrize("shape", SHAPES)
def test_the_diameter_is_the_largest_distance(shape):
    expected = pdist(SHAPES[shape]).max(initial=0)
    assert Model(SHAPES[shape]).diameter == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_the_diameter_of_random_clouds(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(2, 600), 3))
    points /= np.linalg.norm(points, ord=rng.choice([1, 2, 4]), axis=1, keepdims=True)
    assert Model(points).diameter == pytest.approx(pdist(points).max(), rel=1e-12)
