"""ADD-S, against brute force."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy.spatial import cKDTree

from rig.geometry import blob, brute_adds, random_pose, transform
from rig.results import ROOT
from rig.shapes import SHAPES
from ros_adds import InputError, Model, compute_add_s

ENGINES = ["open3d", "simd"]


def test_a_matrix_that_is_not_rigid_follows_the_formula():
    estimate = [[0.999, 0, 0.035, 0.1], [0, 1, 0, 0.2], [-0.035, 0, 0.999, 0.3], [0, 0, 0, 1]]
    points = np.vstack([np.zeros(3), np.eye(3)])
    assert compute_add_s(np.eye(4), estimate, points) == pytest.approx(
        0.36975011375197453, abs=1e-12
    )


@pytest.mark.parametrize(
    ("truth_x", "estimate_x", "expected"),
    [
        pytest.param(0, 90, (90 + 80 + 0) / 3, id="estimate ahead"),
        pytest.param(90, 0, (10 + 0 + 90) / 3, id="truth ahead"),
    ],
)
def test_distances_run_from_the_truth_to_the_estimate(truth_x, estimate_x, expected):
    points = [[0, 0, 0], [10, 0, 0], [100, 0, 0]]
    truth, estimate = transform((truth_x, 0, 0)), transform((estimate_x, 0, 0))
    assert compute_add_s(truth, estimate, points) == pytest.approx(expected)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("shape", SHAPES)
def test_agrees_with_brute_force_within_a_micrometre(engine, shape):
    rng, points = np.random.default_rng(2), SHAPES[shape]
    model = Model(points, search=engine)
    for size in (0, 1e-4, 1e-2, 0.3, 1, 100):
        truth = random_pose(rng, 100)
        estimate = truth @ random_pose(rng, size, min(size, 2))
        assert model.adds(truth, estimate) == pytest.approx(
            brute_adds(truth, estimate, points), abs=1e-6
        )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("count", [1, 15, 16, 17, 700])
def test_the_largest_nearest_distance_agrees_with_brute_force(engine, count):
    rng, points = np.random.default_rng(count), blob(700)[:count]
    moves = np.array([random_pose(rng, size, min(size, 2)) for size in (0, 1e-3, 0.1, 1, 100)])
    moved = points @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3]
    nearest = np.linalg.norm(moved[:, :, None] - points, axis=3).min(axis=2)
    expected = np.column_stack([nearest.mean(axis=1), nearest.max(axis=1)])
    found = Model(points, search=engine).nearest_distances(moves)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_errors_of_every_size_from_none_to_the_models_own(shape):
    rng, points = np.random.default_rng(4), SHAPES[shape]
    sizes = np.geomspace(0.002, 0.5, 40)
    moves = np.array([random_pose(rng, size * np.ptp(points), size) for size in sizes])
    nearest = cKDTree(points).query(
        points @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3]
    )[0]
    expected = np.column_stack([nearest.mean(axis=1), nearest.max(axis=1)])
    np.testing.assert_allclose(Model(points).nearest_distances(moves), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("count", [2, 15, 16, 17, 31, 32, 33, 127, 128, 129, 513, 2049])
def test_every_way_to_fill_the_tree(count):
    rng, points = np.random.default_rng(count), blob(count, count)
    truth, estimate = random_pose(rng, 0.02), random_pose(rng, 0.02)
    assert Model(points).adds(truth, estimate) == pytest.approx(
        brute_adds(truth, estimate, points), abs=1e-7
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stack_may_mix_near_far_and_skewed_poses(engine):
    rng, points = np.random.default_rng(3), blob(700)
    truths = np.array([random_pose(rng) for _ in range(400)])
    estimates = truths @ [random_pose(rng, 10.0 ** (k % 4 - 2)) for k in range(400)]
    estimates[5, :3, :3] *= 1.01
    estimates[6, :3, :3] = 0
    truths[7, :3, 0] *= 0.9
    errors = Model(points, search=engine).adds(truths, estimates)
    chosen = [*range(12), *range(12, 400, 37)]
    expected = [brute_adds(truths[k], estimates[k], points) for k in chosen]
    np.testing.assert_allclose(errors[chosen], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_empty_stack_gives_no_errors(engine):
    none = np.empty((0, 4, 4))
    assert Model(blob(700), search=engine).adds(none, none).shape == (0,)


@pytest.mark.parametrize(
    ("truth", "points", "cause"),
    [
        pytest.param(np.eye(4), np.empty((0, 3)), "at least one point", id="no points"),
        pytest.param(np.eye(4), np.zeros((3, 5)), "Nx3", id="five columns"),
        pytest.param(np.eye(4), [[0, 0, np.nan]], "NaN", id="a NaN point"),
        pytest.param(np.eye(3), blob(), "4x4", id="3x3"),
        pytest.param(np.full((4, 4), np.nan), blob(), "NaN", id="a NaN pose"),
        pytest.param(transform((1, 2, 3)).T, blob(), "transposed", id="transposed"),
    ],
)
def test_bad_input_is_refused(truth, points, cause):
    with pytest.raises(InputError, match=cause):
        compute_add_s(truth, np.eye(4), points)


def run_python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).split()


def test_scoring_needs_neither_ros_nor_numba():
    code = """import sys; sys.modules["numba"] = sys.modules["rclpy"] = None
import numpy, ros_adds, ros_adds.workflows.evaluate
model = ros_adds.Model([[0, 0, 0]]); moved = numpy.eye(4); moved[0, 3] = 2
print(model.search, model.adds(numpy.eye(4), moved))"""
    assert run_python(code) == ["open3d", "2.0"]


def search_in(folder):
    """With that copy of the package: the error of a pose 0.5 off, and whether it was compiled."""
    code = """import numpy, ros_adds
from ros_adds.metrics.search.kernel import fill_distances
moved = numpy.eye(4); moved[0, 3] = 0.5
print(ros_adds.Model([[0, 0, 0]], search="simd").adds(numpy.eye(4), moved))
print("compiled" if fill_distances.stats.cache_misses else "cached")"""
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), "/dev/null/cache")
    return run_python(code, cwd=folder, env={**os.environ, **nowhere})


class TestTheKernel:
    @pytest.fixture
    def cache(self, tmp_path):
        """The cache folder of a copy of the package in `tmp_path`."""
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "ros_adds", tmp_path / "ros_adds", ignore=ignored)
        return tmp_path / "ros_adds/metrics/search/__pycache__"

    def test_it_works_with_nowhere_to_cache(self, tmp_path, cache):
        cache.touch()
        assert search_in(tmp_path) == ["0.5", "compiled"]

    def test_it_is_compiled_once_unless_the_cache_is_damaged(self, tmp_path, cache):
        outcomes = [search_in(tmp_path), search_in(tmp_path)]
        for file in cache.glob("*.nbc"):
            file.write_bytes(file.read_bytes()[:-100])
        outcomes.append(search_in(tmp_path))
        assert outcomes == [["0.5", "compiled"], ["0.5", "cached"], ["0.5", "compiled"]]

    def test_other_threads_run_while_it_searches(self):
        model, moved = Model(blob(20_000), search="simd"), transform((0.1, 0, 0))[None]
        model.nearest_distances(moved)
        go = threading.Event()
        other = threading.Thread(target=go.wait)
        other.start()
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1000)  # so that the interpreter's lock is only ever given up freely
        try:
            go.set()
            for _ in range(5000):
                model.nearest_distances(moved)
                if has_run := other not in threading.enumerate():
                    break
        finally:
            sys.setswitchinterval(interval)
        assert has_run
