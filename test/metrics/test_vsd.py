"""VSD, against areas counted by hand."""

import numpy as np
import pytest
import trimesh

from rig.geometry import K, blob, transform
from ros_adds import InputError, Model

AHEAD, HALF_ASIDE = transform((0, 0, 0.57)), transform((0.05, 0, 0.57))
WALL = np.full((480, 640), 2.0)


@pytest.fixture
def plate(tmp_path):
    """A square that covers 100 by 100 pixels at 0.57 m."""
    trimesh.creation.box((0.1, 0.1, 1e-4)).export(tmp_path / "plate.ply")
    return Model.load(tmp_path / "plate.ply")


def test_the_true_pose_has_no_error(plate):
    assert plate.vsd(AHEAD, AHEAD, K, WALL) == 0


@pytest.mark.parametrize("depth", [2.0, np.nan], ids=["before a wall", "without depth"])
def test_it_counts_the_pixels_that_differ(plate, depth):
    assert plate.vsd(AHEAD, HALF_ASIDE, K, np.full_like(WALL, depth)) == pytest.approx(2 / 3)


def test_a_difference_in_depth_counts_beyond_each_tolerance(plate):
    errors = plate.vsd(AHEAD, transform((0, 0, 0.6)), K, WALL, [0.02, 0.04])
    assert errors == pytest.approx([1, 1 - 0.95**2], abs=0.02)


@pytest.mark.parametrize("position", [(0, 0, -1), (9, 0, 1)], ids=["behind", "beside"])
def test_an_estimate_out_of_view_is_wholly_wrong(plate, position):
    assert plate.vsd(AHEAD, transform(position), K, WALL) == 1


def test_it_leaves_out_what_is_hidden(plate):
    screen = np.full((480, 640), 2000, np.uint16)
    screen[:, 370:] = 300  # hides all of the estimate that lies beside the truth
    assert plate.vsd(AHEAD, HALF_ASIDE, K, screen) == pytest.approx(1 / 2)


def test_it_needs_faces():
    with pytest.raises(InputError, match="no faces"):
        Model(blob()).vsd(AHEAD, AHEAD, K, np.ones((480, 640)))
