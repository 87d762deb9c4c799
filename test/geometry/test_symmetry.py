"""Symmetries as a user names them."""

import numpy as np
import pytest

from rig.geometry import blob, place, transform
from ros_adds import InputError, Model


def test_rotation_about_a_continuous_axis_is_no_error():
    estimate = transform(rotvec=(np.radians(7), 0, 0)) @ transform(rotvec=(0, 0, 1.2345))
    assert Model(blob(), symmetry=["z"]).rotation_error(np.eye(4), estimate) == pytest.approx(7)


def test_the_axis_of_an_off_centre_model_goes_through_its_middle():
    turns = [transform(rotvec=(0, 0, angle)) for angle in np.arange(315) * 2 * np.pi / 315]
    centre = transform((0.3, 0.1, 0))
    can = place(centre, np.array([place(turn, [[0.04, 0, 0]])[0] for turn in turns]))
    turned = centre @ turns[100] @ np.linalg.inv(centre)
    assert Model(can, symmetry="z").mssd(np.eye(4), turned) < 1e-5


@pytest.mark.parametrize("symmetry", ["w", "z0", "x y", "z x4", "z5 x7"])
def test_a_symmetry_that_makes_no_sense_is_refused(symmetry):
    with pytest.raises(InputError, match="symmetry"):
        Model(blob(), symmetry=symmetry.split())
