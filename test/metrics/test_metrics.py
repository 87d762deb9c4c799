"""The further metrics, against plain loops, geometry and their laws."""

import numpy as np
import pytest
import trimesh

from rig.geometry import K, blob, place, project, random_pose, transform
from ros_adds import InputError, Model

TURNS = [transform(rotvec=(0, 0, angle)) for angle in np.arange(315) * 2 * np.pi / 315]
FLIP = transform(rotvec=(np.pi, 0, 0))
GROUPS = {
    None: [np.eye(4)],
    "z": TURNS,
    "z4": [transform(rotvec=(0, 0, k * np.pi / 2)) for k in range(4)],
    "x2 y2": [np.eye(4), *(transform(rotvec=np.pi * axis) for axis in np.eye(3))],
    "z x2": TURNS + [turn @ FLIP for turn in TURNS],
}
AHEAD = transform((0, 0, 1))


def model_with(symmetry):
    return Model(blob(), symmetry=symmetry and symmetry.split())


def pairs(count=6):
    rng = np.random.default_rng(4)
    for size in np.geomspace(0.001, 1, count):
        truth = AHEAD @ random_pose(rng, 0.05)
        yield truth, truth @ random_pose(rng, size / 10, 2 * size)


@pytest.mark.parametrize("symmetry", GROUPS)
def test_agrees_with_a_plain_loop(symmetry):
    model, points = model_with(symmetry), blob()
    for truth, estimate in pairs():
        metres, pixels = (
            np.linalg.norm(
                [put(truth @ s, points) - put(estimate, points) for s in GROUPS[symmetry]], axis=2
            )
            for put in (place, project)
        )
        assert model.add(truth, estimate) == pytest.approx(metres[0].mean())
        assert model.mssd(truth, estimate) == pytest.approx(metres.max(axis=1).min())
        assert model.mspd(truth, estimate, K) == pytest.approx(pixels.max(axis=1).min())
        assert model.projection(truth, estimate, K) == pytest.approx(pixels.mean(axis=1).min())


@pytest.mark.parametrize("symmetry", GROUPS)
def test_laws(symmetry):
    model, rng = model_with(symmetry), np.random.default_rng(5)
    for truth, estimate in pairs():
        frame, turn = random_pose(rng, 10), GROUPS[symmetry][rng.integers(len(GROUPS[symmetry]))]
        assert model.adds(truth, estimate) <= model.add(truth, estimate) + 1e-7
        for metric in (model.adds, model.add, model.mssd, model.rotation_error):
            assert metric(truth, truth) == pytest.approx(0, abs=1e-7)
            moved = metric(frame @ truth, frame @ estimate)
            assert moved == pytest.approx(metric(truth, estimate), abs=1e-6)
        for metric, more in [
            (model.mssd, []),
            (model.rotation_error, []),
            (model.mspd, [K]),
            (model.projection, [K]),
        ]:
            assert metric(truth @ turn, truth, *more) == pytest.approx(0, abs=1e-6)
            assert metric(truth @ turn, estimate, *more) == pytest.approx(
                metric(truth, estimate, *more)
            )


def test_a_stack_gives_what_single_poses_give():
    model, (truths, estimates) = model_with("z2"), np.array(list(pairs())).swapaxes(0, 1)
    for metric, more in (
        (model.add, []),
        (model.mssd, []),
        (model.mspd, [K]),
        (model.projection, [K]),
    ):
        singly = [metric(truth, estimate, *more) for truth, estimate in pairs()]
        assert metric(truths, estimates, *more).tolist() == singly


def test_rotation_about_a_continuous_axis_is_no_error():
    estimate = transform(rotvec=(np.radians(7), 0, 0)) @ transform(rotvec=(0, 0, 1.2345))
    assert model_with("z").rotation_error(np.eye(4), estimate) == pytest.approx(7)


def test_the_axis_of_an_off_centre_model_goes_through_its_middle():
    centre = transform((0.3, 0.1, 0))
    can = place(centre, np.array([place(turn, [[0.04, 0, 0]])[0] for turn in TURNS]))
    turned = centre @ TURNS[100] @ np.linalg.inv(centre)
    assert Model(can, symmetry="z").mssd(np.eye(4), turned) < 1e-5


@pytest.mark.parametrize("symmetry", ["w", "z0", "x y", "z x4", "z5 x7"])
def test_a_symmetry_that_makes_no_sense_is_refused(symmetry):
    with pytest.raises(InputError, match="symmetry"):
        model_with(symmetry)


@pytest.mark.parametrize("symmetry", [None, "z"])
def test_a_point_behind_the_camera_gives_infinity(symmetry):
    model = model_with(symmetry)
    for truth, estimate in ((AHEAD, np.eye(4)), (transform((0, 0, -1)), AHEAD)):
        assert model.mspd(truth, estimate, K) == model.projection(truth, estimate, K) == np.inf


@pytest.fixture
def plate(tmp_path):
    """A square that covers 100 by 100 pixels at 0.57 m."""
    trimesh.creation.box((0.1, 0.1, 1e-4)).export(tmp_path / "plate.ply")
    return Model.load(tmp_path / "plate.ply")


def test_vsd_counts_the_pixels_that_differ(plate):
    truth, wall = transform((0, 0, 0.57)), np.full((480, 640), 2.0)
    half_aside = transform((0.05, 0, 0.57))
    assert plate.vsd(truth, truth, K, wall) == 0
    assert plate.vsd(truth, half_aside, K, wall) == pytest.approx(2 / 3)
    assert plate.vsd(truth, half_aside, K, np.full_like(wall, np.nan)) == pytest.approx(2 / 3)
    assert plate.vsd(truth, transform((0, 0, 0.6)), K, wall, [0.02, 0.04]) == pytest.approx(
        [1, 1 - 0.95**2], abs=0.02
    )
    assert (
        plate.vsd(truth, transform((0, 0, -1)), K, wall)
        == plate.vsd(truth, transform((9, 0, 1)), K, wall)
        == 1
    )


def test_vsd_leaves_out_what_is_hidden(plate):
    screen = np.full((480, 640), 2000, np.uint16)
    screen[:, 370:] = 300  # hides all of the estimate that lies beside the truth
    error = plate.vsd(transform((0, 0, 0.57)), transform((0.05, 0, 0.57)), K, screen)
    assert error == pytest.approx(1 / 2)


def test_vsd_needs_faces():
    with pytest.raises(InputError, match="no faces"):
        Model(blob()).vsd(AHEAD, AHEAD, K, np.ones((480, 640)))
