"""The further metrics, against plain loops, geometry and their laws."""

from functools import cache

import numpy as np
import pytest

from rig.geometry import K, blob, place, project, random_pose, transform
from ros_adds import Model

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


@cache
def model_with(symmetry):
    return Model(blob(), symmetry=symmetry and symmetry.split())


def metric_of(name, symmetry):
    """A function of the truth and the estimate."""
    metric = getattr(model_with(symmetry), name)
    return (lambda *poses: metric(*poses, K)) if name in ("mspd", "projection") else metric


def pairs(count=6):
    rng = np.random.default_rng(4)
    for size in np.geomspace(0.001, 1, count):
        truth = AHEAD @ random_pose(rng, 0.05)
        yield truth, truth @ random_pose(rng, size / 10, 2 * size)


def distances(put, truth, estimate, symmetry):
    """A row for each symmetric pose of the truth, and a column for each point."""
    points = blob()
    apart = [put(truth @ turn, points) - put(estimate, points) for turn in GROUPS[symmetry]]
    return np.linalg.norm(apart, axis=2)


PLAIN_LOOPS = {
    "add": lambda *case: distances(place, *case)[0].mean(),
    "mssd": lambda *case: distances(place, *case).max(axis=1).min(),
    "mspd": lambda *case: distances(project, *case).max(axis=1).min(),
    "projection": lambda *case: distances(project, *case).mean(axis=1).min(),
}
IN_SPACE = ["adds", "add", "mssd", "rotation_error"]
SYMMETRY_AWARE = ["mssd", "rotation_error", "mspd", "projection"]


def pairs_with_a_turn(symmetry):
    rng, group = np.random.default_rng(5), GROUPS[symmetry]
    for truth, estimate in pairs():
        yield truth, estimate, group[rng.integers(len(group))]


@pytest.mark.parametrize("symmetry", GROUPS)
class TestUnderEachSymmetry:
    @pytest.mark.parametrize("name", PLAIN_LOOPS)
    def test_a_metric_agrees_with_a_plain_loop(self, symmetry, name):
        metric = metric_of(name, symmetry)
        for pair in pairs():
            assert metric(*pair) == pytest.approx(PLAIN_LOOPS[name](*pair, symmetry))

    def test_adds_is_at_most_add(self, symmetry):
        model = model_with(symmetry)
        for pair in pairs():
            assert model.adds(*pair) <= model.add(*pair) + 1e-7

    @pytest.mark.parametrize("name", IN_SPACE)
    def test_the_true_pose_has_no_error(self, symmetry, name):
        metric = metric_of(name, symmetry)
        for truth, _ in pairs():
            assert metric(truth, truth) == pytest.approx(0, abs=1e-7)

    @pytest.mark.parametrize("name", IN_SPACE)
    def test_an_error_is_the_same_in_any_frame(self, symmetry, name):
        metric, rng = metric_of(name, symmetry), np.random.default_rng(5)
        for truth, estimate in pairs():
            frame = random_pose(rng, 10)
            moved = metric(frame @ truth, frame @ estimate)
            assert moved == pytest.approx(metric(truth, estimate), abs=1e-6)

    @pytest.mark.parametrize("name", SYMMETRY_AWARE)
    def test_a_symmetric_pose_has_no_error(self, symmetry, name):
        metric = metric_of(name, symmetry)
        for truth, _, turn in pairs_with_a_turn(symmetry):
            assert metric(truth @ turn, truth) == pytest.approx(0, abs=1e-6)

    @pytest.mark.parametrize("name", SYMMETRY_AWARE)
    def test_a_symmetric_truth_gives_the_same_error(self, symmetry, name):
        metric = metric_of(name, symmetry)
        for truth, estimate, turn in pairs_with_a_turn(symmetry):
            assert metric(truth @ turn, estimate) == pytest.approx(metric(truth, estimate))


@pytest.mark.parametrize("name", PLAIN_LOOPS)
def test_a_stack_gives_what_single_poses_give(name):
    metric, (truths, estimates) = metric_of(name, "z2"), np.array(list(pairs())).swapaxes(0, 1)
    assert metric(truths, estimates).tolist() == [metric(*pair) for pair in pairs()]


@pytest.mark.parametrize("symmetry", [None, "z"])
@pytest.mark.parametrize("name", ["mspd", "projection"])
@pytest.mark.parametrize(
    ("truth", "estimate"),
    [
        pytest.param(AHEAD, np.eye(4), id="of the estimate"),
        pytest.param(transform((0, 0, -1)), AHEAD, id="of the truth"),
    ],
)
def test_a_point_behind_the_camera_gives_infinity(symmetry, name, truth, estimate):
    assert metric_of(name, symmetry)(truth, estimate) == np.inf


@pytest.mark.parametrize("distance", [0.06, 0.1, 0.2, 0.5, 3])
def test_projection_finds_the_best_turn_however_near_the_camera(distance):
    rng, model = np.random.default_rng(7), model_with("z")
    for size in np.geomspace(0.001, 1, 25):
        truth = transform((0, 0, distance)) @ random_pose(rng, 0.005)
        estimate = truth @ random_pose(rng, size * distance / 4, 2 * size)
        depths = np.array([place(truth @ turn, blob())[:, 2].min() for turn in TURNS])
        is_visible = (depths > 0) & (place(estimate, blob())[:, 2].min() > 0)
        means = distances(project, truth, estimate, "z").mean(axis=1)
        right = means[is_visible].min(initial=np.inf)
        assert model.projection(truth, estimate, K) == pytest.approx(right, rel=1e-9)
