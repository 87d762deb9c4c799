"""ADD-S, against brute force."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rig.geometry import blob, brute_adds, random_pose, transform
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


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_scoring_needs_neither_ros_nor_numba():
    code = """import sys; sys.modules["numba"] = sys.modules["rclpy"] = None
import numpy, ros_adds, ros_adds.workflows.evaluate
model = ros_adds.Model([[0, 0, 0]]); moved = numpy.eye(4); moved[0, 3] = 2
print(model.search, model.adds(numpy.eye(4), moved))"""
    assert run_python(code) == ["open3d", "2.0"]


def search_with_cache_in(folder):
    """The error of a pose that is 0.5 off, and whether numba was loaded for it."""
    return run_python(f"""import sys, pathlib, numpy, ros_adds
from ros_adds.metrics.search import machine_code
machine_code._FOLDERS[:] = [pathlib.Path({str(folder)!r})]
moved = numpy.eye(4); moved[0, 3] = 0.5
print(ros_adds.Model([[0, 0, 0]], search="simd").adds(numpy.eye(4), moved), "numba" in sys.modules)
""")


class TestTheKernel:
    def test_it_works_with_nowhere_to_cache(self):
        assert search_with_cache_in("/dev/null/cache") == ["0.5", "True"]

    def test_a_spoilt_cache_is_made_anew_and_then_needs_no_numba(self, tmp_path):
        from ros_adds.metrics.search import machine_code

        machine_code.kernels()
        for folder in filter(Path.is_dir, machine_code._FOLDERS):
            for file in folder.glob("search-*.o"):
                (tmp_path / file.name).write_bytes(file.read_bytes()[:-100])
        outcomes = [search_with_cache_in(tmp_path) for _ in range(2)]
        assert outcomes == [["0.5", "True"], ["0.5", "False"]]

    def test_it_is_vector_code(self):
        from ros_adds.metrics.search.kernel import as_llvm

        assert "<16 x float>" in as_llvm("float32")
