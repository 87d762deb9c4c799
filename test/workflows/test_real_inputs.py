"""Trackers' exports and the layouts that people use, with the outcomes stated beside that data."""

import numpy as np
import pytest
from pytest import approx

from rig.geometry import matrix_of, pose_at, stamps
from rig.results import run
from ros_adds import Model
from ros_adds.workflows.info import Survey

FIRST_POSES = {
    "motive_1_23.csv:drone": "0.089156 0.222630 -0.144556 -0.002073 0.008540 0.008965 -0.999921",
    "motive_1_24.csv:shimonsWall": (
        "4.039399 2.426710 -1.408758 -0.001702 0.017002 0.008324 0.999819"
    ),
    "px4_odometry.csv:": "0.455312 0.301366 -0.260089 0.007655 0.009313 0.046590 0.998841",
    "vicon_tracker.csv:QBii": "-0.995183 -0.099084 0.167123 0.011586 0.002795 0.001941 0.999927",
    "qualisys_6d.tsv:Upper Leg IMU": (
        "-0.761161 0.018517 -0.677771 -0.470744 0.504332 0.580483 0.432539"
    ),
    "kitti.txt:": "0 0 0 0 0 0 1",
    "fiducial_transforms.bag:103": (
        "-1.673025 0.391916 2.895842 0.140130 0.990017 0.005730 0.014013"
    ),
}
SAME = (40, 0, 1.503)
FROM_ZERO = {"estimate": "estimate_from_zero.txt"}
W_FIRST = "x y z qw qx qy qz"
CASES = [
    *(
        ({"ground_truth": f"truth_{n}"}, SAME)
        for n in ("q0_first.csv", "millimeters.csv", "two_bodies.csv:drill")
    ),
    *(
        ({"estimate": f"estimate_{n}.csv"}, SAME)
        for n in ("euler", "bagpy", "plotjuggler", "ros2_echo", "zero_stamps")
    ),
    ({**FROM_ZERO, "ground_truth": "truth_vicon.csv"}, SAME),
    ({**FROM_ZERO, "ground_truth": "truth_motive.csv"}, (36, 0, 1.479)),
    ({"estimate": "estimate_blank_cells.csv"}, (35, 5, 1.528)),
    ({"estimate": "estimate_vins.csv", "estimate_columns": f"stamp_ns {W_FIRST} _ _ _"}, SAME),
    ({"ground_truth": "truth_w_first.txt", "ground_truth_columns": f"stamp {W_FIRST}"}, SAME),
    ({"estimate": "estimate.npy", "ground_truth": "truth.npy"}, SAME),
    ({"estimate": "still/estimate.txt", "ground_truth": "still/truth.txt"}, (40, 0, 1.508)),
]
MILLIMETRES = {"estimate": "millimetres/estimate.txt", "ground_truth": "millimetres/truth.txt"}
REFUSALS = {
    "several poses": {"ground_truth": "truth_two_bodies.csv"},
    "11 columns": {"estimate": "estimate_vins.csv"},
    "millimetres": MILLIMETRES,
    "centimetres": {"estimate": "centimetres/estimate.txt"},
    "no stamps": {"estimate": "estimate.npy"},
}
BAGS = {
    "apriltag_array.mcap": ("/tag_detections:7", "/truth"),
    "vicon_position.mcap": ("/estimate", "/vicon/drill/drill"),
    "padded.bag": None,
}


@pytest.fixture
def case(data, evaluate):
    def case(*bags, **given):
        if not bags:
            files = {"estimate": "estimate.txt", "ground_truth": "truth.txt"}
            given |= {key: data / "cases" / given.get(key, name) for key, name in files.items()}
        bags = [data / "cases" / bag for bag in bags]
        return evaluate(*bags, model=data / "models" / "ycb_power_drill.xyz", **given)

    return case


def outcome(results):
    overall = results.overall
    return overall["scored"], overall["missed"], approx(overall["adds_m"]["mean"] * 1000, abs=0.003)


@pytest.mark.parametrize("source", FIRST_POSES)
def test_an_exports_first_pose(data, source):
    file, _, name = source.partition(":")
    streams = Survey(data / "exports" / file).streams
    (found,) = (each.first_pose for own, each in streams.items() if (own.name or "") == name)
    assert found == approx(list(map(float, FIRST_POSES[source].split())), abs=3e-6)


@pytest.mark.parametrize(("given", "right"), CASES, ids=[" ".join(c[0].values()) for c in CASES])
def test_a_file_gives_its_stated_outcome(case, given, right):
    assert outcome(case(**given)) == right


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_is_unclear_is_refused_with_its_cause(case, cause):
    assert cause in case(status=2, **REFUSALS[cause])


def test_both_sides_in_millimetres(case):
    assert outcome(case(**MILLIMETRES, estimate_units="mm", ground_truth_units="mm")) == SAME


def test_an_estimate_in_centimetres(case):
    files = {"estimate": "centimetres/estimate.txt", "ground_truth": "centimetres/truth.txt"}
    assert case(**files, estimate_units="cm").overall["recall"] == 1


def test_w_first_is_noticed(case):
    assert "w seems to come first" in str(case(ground_truth="truth_w_first.txt").summary["notices"])


def test_a_folder_of_matrices_named_by_stamp(case):
    assert case(estimate="ob_in_cam").counts.correct == 10


@pytest.mark.parametrize("bag", BAGS)
def test_a_bag_gives_its_stated_outcome(data, case, bag):
    estimate, truth = BAGS[bag] or Survey(data / "cases" / bag).likely_pair()
    assert (
        outcome(
            case(
                bag,
                estimate=estimate,
                ground_truth=truth,
                estimate_frame="world",
                ground_truth_frame="world",
            )
        )
        == SAME
    )


def test_a_single_marker_is_named_as_the_cause(case):
    said = case("no_orientation.mcap", status=2, estimate="/estimate", ground_truth="/poses:drill")
    assert "no orientation" in said


def test_info_suggests_the_sources_the_right_way_round(data):
    assert Survey(data / "cases" / "gazebo.mcap").likely_pair()[0] == "/estimate"


def test_an_obj_with_negative_indices_keeps_all_parts(data):
    model = Model.load(data / "cases" / "hammer.obj")
    assert (len(model.mesh.vertices), model.diameter) == (16, approx(0.286444, abs=1e-6))


def test_step_is_named(tmp_path):
    (tmp_path / "a.stp").touch()
    assert "STEP format" in run("info", tmp_path / "a.stp").err


def write_matrices(folder, indices, make):
    folder.mkdir()
    for index in indices:
        np.savetxt(folder / f"frame_{index:04}.txt", matrix_of(make(index)))
    return folder


def scattered(index):
    """As in a dataset, where one frame has nothing to do with the next."""
    return pose_at(stamps(1, 0, 1)[0] + (index % 2) * 3 * 10**9)


def test_an_index_that_the_estimates_lack_is_missed(tmp_path, evaluate):
    indices = [1, 2, 3, 10, 11, 12, 13, 50, 51, 400]
    truth = write_matrices(tmp_path / "truth", indices, scattered)
    found = write_matrices(tmp_path / "found", indices[1:-1:2], scattered)
    overall = evaluate("--fail-under", 0.4, estimate=found, ground_truth=truth).overall
    assert (overall["correct"], overall["missed"], overall["coverage"]) == (4, 6, 1)


def test_frames_that_count_from_one_do_not_meet_rows_that_count_from_zero(tmp_path, evaluate):
    np.save(tmp_path / "truth.npy", [matrix_of(scattered(k)) for k in range(1, 6)])
    found = write_matrices(tmp_path / "found", range(1, 6), scattered)
    assert "differently" in evaluate(status=2, estimate=found, ground_truth=tmp_path / "truth.npy")
