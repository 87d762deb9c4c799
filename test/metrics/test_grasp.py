"""The grasp error, against brute force and geometry."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rig.geometry import blob, place, random_pose, seven, transform
from ros_adds.geometry.pose import displacement
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.table import Grasp, Pairs
from ros_adds.settings.config import Config


def grasp_error(model, truth, estimate, **given):
    (settings,) = Config({"model": "m", **given}).objects.values()
    return Grasp(model, settings).errors(Pairs(truth[None], estimate[None]))[0]


@pytest.mark.parametrize("search", ["simd", "open3d"])
@pytest.mark.parametrize("seed", range(5))
def test_by_default_it_is_the_farthest_point_over_the_threshold(search, seed):
    rng, points = np.random.default_rng(seed), blob()
    truth = random_pose(rng)
    estimate = truth @ random_pose(rng, 0.01, 0.3)
    farthest = cdist(place(truth, points), place(estimate, points)).min(axis=1).max()
    found = grasp_error(PointModel(points, search), truth, estimate, threshold_m=0.02)
    assert found == pytest.approx(farthest / 0.02, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_with_a_tolerance_it_is_the_scaled_error_in_the_grippers_frame(seed):
    rng = np.random.default_rng(seed)
    truth, gripper = random_pose(rng), random_pose(rng, 0.1)
    scale = np.array([0.01] * 3 + [10] * 3)
    error, centre, widths = *rng.normal(size=(2, 6)) * scale, rng.uniform(0.5, 2, 6) * scale
    estimate = (
        truth @ gripper @ transform(error[:3], np.radians(error[3:])) @ np.linalg.inv(gripper)
    )
    given = {
        "tolerance": list(widths),
        "tolerance_centre": list(centre),
        "grasp_pose": seven(gripper),
    }
    found = grasp_error(PointModel(blob()), truth, estimate, **given)
    assert found == pytest.approx(np.linalg.norm((error - centre) / widths))


def test_two_widths_stand_for_all_translations_and_all_rotations():
    estimate = transform((0, 0.003, 0), (0, 0, np.radians(8)))
    found = grasp_error(PointModel(blob()), np.eye(4), estimate, tolerance="0.01 20")
    assert found == pytest.approx(0.5)


@pytest.mark.parametrize(("symmetry", "degrees", "most"), [("z2", 180, 1e-9), ("z", 77, 0.1)])
def test_a_turn_that_the_symmetry_allows_is_no_error(symmetry, degrees, most):
    points = np.vstack([place(transform(rotvec=(0, 0, k * np.pi / 8)), blob()) for k in range(16)])
    given = {"tolerance": "0.01 10", "grasp_pose": "0.05 0 0 0 0 0 1"}
    turned = transform(rotvec=(0, 0, np.radians(degrees)))
    assert grasp_error(PointModel(points, symmetry=symmetry), np.eye(4), turned, **given) < most
    assert grasp_error(PointModel(points), np.eye(4), turned, **given) > 5


@pytest.mark.parametrize("seed", range(20))
def test_no_point_moves_further_than_the_displacement(seed):
    rng = np.random.default_rng(seed)
    points, move = blob() + rng.normal(0, 0.2, 3), random_pose(rng, 0.02, rng.choice([0.05, 2]))
    furthest = np.linalg.norm(place(move, points) - points, axis=1).max()
    assert furthest <= displacement(seven(move), *PointModel(points).ball) < furthest + 0.2
