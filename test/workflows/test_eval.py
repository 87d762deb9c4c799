"""`ros-adds eval`, from a recording to a verdict."""

import os
import resource
import subprocess

import numpy as np
import pytest

from rig import messages as m
from rig.bags import WRITERS, write_mcap
from rig.geometry import (
    EPOCH,
    SECOND,
    motion,
    pose_at,
    seconds,
    seven,
    stamps,
    transform,
    write_trajectory,
)
from rig.messages import OTHER, healthy, merged, stream
from rig.results import COMMAND, Results, run


def dope_messages(data):
    def read(topic, name):
        rows = np.loadtxt(data / "sequences" / f"cracker_box_{name}.txt")
        poses = {round(row[0] * 10) * SECOND // 10: row[1:] for row in rows}
        return stream(topic, poses, lambda stamp: m.pose_stamped(stamp, poses[stamp]))

    return merged(read("/ground_truth", "truth"), read("/estimate", "dope"))


def assert_published_figures(overall):
    assert (overall["scored"], overall["missed"], overall["correct"]) == (622, 489, 242)
    found = overall["recall"], overall["adds_m"]["mean"], overall["auc"], overall["auc_posecnn"]
    assert found == pytest.approx((0.217822, 0.160754, 0.282459, 0.283352), abs=1e-6)


def figures(results):
    return tuple(results.overall[key] for key in ("scored", "correct", "missed"))


@pytest.mark.parametrize("search", ["simd", "open3d"])
def test_dope_from_text_files(data, evaluate, search):
    files = {"estimate": "cracker_box_dope.txt", "ground_truth": "cracker_box_truth.txt"}
    sources = {key: data / "sequences" / name for key, name in files.items()}
    results = evaluate(model=data / "models" / "ycb_cracker_box.xyz", search=search, **sources)
    assert_published_figures(results.overall)
    header = "stamp_ns segment object status correct adds_m translation_m rotation_deg latency_s"
    assert list(results.rows[0]) == header.split() and len(results.rows) == 1111
    assert (
        results.objects["ycb_cracker_box"].keys() >= results.overall.keys() and not results.notices
    )


@pytest.mark.parametrize("container", ["mcap zstd", "sqlite", "ros1"])
def test_dope_from_bags(data, evaluate, tmp_path, container):
    bag = WRITERS[container](tmp_path, dope_messages(data))
    assert_published_figures(evaluate(bag, model=data / "models" / "ycb_cracker_box.xyz").overall)


def test_one_motive_topic_against_the_other(data, evaluate):
    bag = data / "bags" / "motive_truth"
    sources = {"estimate": "motive_tracking/pose", "ground_truth": "/motive_tracking/tf"}
    assert "'marker'" in evaluate(bag, status=2, **sources)
    results = evaluate(bag, estimate_frame="world", **sources)
    assert results.overall["recall"] == 1 and len(results.rows) == 4803


def test_real_bags_recorded_years_apart_are_merged_by_stamp(data, evaluate):
    bags = data / "bags" / "motive_icp", data / "bags" / "motive_truth"
    results = evaluate(
        *bags, estimate="/icp_pose", ground_truth="/motive_tracking/tf", estimate_frame="world"
    )
    times = [int(row["stamp_ns"]) for row in results.rows]
    assert len(results.rows) - len(results.having("missed")) == 390 and times == sorted(times)
    assert results.overall["coverage"] == 1 and {row["latency_s"] for row in results.rows} == {""}


def test_header_stamps_decide_however_the_bag_was_written(evaluate, tmp_path):
    truths = stream("ground_truth", stamps(50, 0, 40))
    estimates = stream("estimate", stamps(10, 0, 20) + stamps(10, 25, 40), latency=1e7)
    results = evaluate(write_mcap(tmp_path / "a.mcap", truths + estimates))
    assert figures(results) == (350, 350, 50)


def test_frames_still_on_their_way_when_the_bag_ends_are_not_missed(evaluate, tmp_path):
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)), stream("/estimate", stamps(10, 0, 7), latency=3)
    )
    results = evaluate(write_mcap(tmp_path / "a.mcap", sent))
    assert figures(results) == (70, 70, 0) and results.overall["latency_s"]["median"] == 3


def test_a_simulation_that_is_reset_within_the_bag(evaluate, tmp_path):
    def lap(number, estimates):
        def make(stamp):
            return m.pose_stamped(stamp, seven(transform((number, 0, 0)) @ motion(seconds(stamp))))

        sent = merged(
            stream("/ground_truth", stamps(20, 0, 15), make),
            stream("/estimate", estimates, make, 0.5),
        )
        return [each._replace(arrival=each.arrival + number * 15 * SECOND) for each in sent]

    sent = merged(lap(0, []), lap(1, stamps(10, 0, 15)), lap(2, stamps(10, 0, 15)))
    results = evaluate(write_mcap(tmp_path / "a.mcap", sent))
    assert figures(results) == (300, 300, 0) and {row["segment"] for row in results.rows} == {
        "1",
        "2",
    }


@pytest.mark.parametrize("shift", [-1e9, 5, 1e8])
def test_wild_stamps_in_a_bag(evaluate, tmp_path, shift):
    sent = healthy(20)
    for topic in ("/estimate", "/ground_truth"):
        for arrival in (EPOCH - 1, EPOCH + 3 * SECOND, EPOCH + 21 * SECOND):
            wild = m.pose_stamped(arrival + round(shift * SECOND) + len(topic), OTHER)
            sent.append(m.Sent(arrival, topic, *wild))
    results = evaluate(write_mcap(tmp_path / "a.mcap", merged(sent)), expected_rate=0)
    assert results.overall["correct"] == 400 and len(results.rows) == 403


def test_a_static_transform_that_changes_takes_effect_when_it_was_sent(evaluate, tmp_path):
    def mount(stamp):
        return transform((1 if seconds(stamp) < 15.02 else 2, 0, 0))

    def seen(stamp):
        return m.pose_stamped(
            stamp, seven(np.linalg.inv(mount(stamp)) @ motion(seconds(stamp))), "camera"
        )

    sent = merged(
        stream(
            "/tf_static",
            [EPOCH + SECOND, EPOCH + 15_020_000_000],
            lambda t: m.tf(m.link(0, "world", "camera", seven(mount(t)))),
        ),
        stream("/ground_truth", stamps(20, 0, 30)),
        stream("/estimate", stamps(10, 0, 30), seen),
    )
    assert figures(evaluate(write_mcap(tmp_path / "a.mcap", sent))) == (300, 300, 0)


def test_two_clocks_are_refused_with_the_offset_that_mends_them(evaluate, tmp_path):
    def on_tf(child, times, shift):
        return stream("/tf", times, lambda t: m.tf(m.link(t - shift, "world", child, pose_at(t))))

    bag = write_mcap(
        tmp_path / "a.mcap",
        merged(on_tf("mug", stamps(50, 0, 30), 0), on_tf("tag", stamps(10, 0, 30), EPOCH - SECOND)),
    )
    sources = {"estimate": "/tf:tag", "ground_truth": "/tf:mug"}
    assert "to about 1699999999.0" in evaluate(bag, status=2, **sources)
    assert figures(evaluate(bag, time_offset=1699999999, **sources)) == (300, 300, 0)


@pytest.fixture
def half_good(tmp_path):
    wrong = stream("/estimate", stamps(10, 5, 10), lambda t: m.pose_stamped(t, OTHER))
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)), stream("/estimate", stamps(10, 0, 5)), wrong
    )
    return write_mcap(tmp_path / "a.mcap", sent, chunk_size=5000)


def test_fail_under_start_and_end(evaluate, half_good):
    assert evaluate(half_good, "--fail-under", 0.5).overall["recall"] == 0.5
    evaluate(half_good, "--fail-under", 0.51, status=1)
    assert figures(evaluate(half_good, "--start", 4, "--end", 5.95, "--jobs", 1)) == (20, 10, 0)


def test_low_coverage_fails_a_good_recall(evaluate, tmp_path):
    bag = write_mcap(
        tmp_path / "a.mcap",
        merged(stream("/ground_truth", stamps(50, 0, 1)), stream("/estimate", stamps(10, 0, 4))),
    )
    assert evaluate(bag, "--fail-under", 0.9, status=1).overall["coverage"] == 0.25
    evaluate(bag, "--fail-under", 0.9, "--min-coverage", 0.2)


def test_a_cut_bag_is_scored_as_far_as_it_goes(evaluate, tmp_path):
    truths = write_mcap(tmp_path / "mocap.mcap", stream("/ground_truth", stamps(50, 0, 20)))
    cut = write_mcap(
        tmp_path / "cut.mcap", stream("/estimate", stamps(10, 0, 20)), use_chunking=False
    )
    os.truncate(cut, cut.stat().st_size // 2)
    results = evaluate(truths, cut, status=3)
    assert not results.summary["complete"] and "cut off" in results.summary["damage"][0]
    assert 80 < results.overall["scored"] < 110 and results.overall["recall"] == 1


def test_a_wrong_source_lists_the_candidates(evaluate, half_good, tmp_path):
    message = evaluate(half_good, estimate="/estimat", status=2)
    assert "Did you mean '/estimate'" in message and "/ground_truth (geometry_msgs" in message
    found = stream("/found", stamps(10, 0, 3), lambda t: m.detections(t, [("mug", 1, OTHER)]))
    bag = write_mcap(tmp_path / "b.mcap", merged(healthy(), found))
    assert "Names seen there: mug" in evaluate(bag, estimate="/found:cup", status=2)


def test_an_estimator_that_never_detects_has_a_recall_of_zero(evaluate, tmp_path):
    empty = stream("/found", stamps(10, 0, 3), lambda t: m.detections(t, []))
    results = evaluate(
        write_mcap(tmp_path / "a.mcap", merged(healthy(), empty)), estimate="/found:mug"
    )
    assert figures(results) == (0, 0, 30) and results.overall["recall"] == 0


def test_a_summary_repeats_its_run(evaluate, half_good, tmp_path):
    first = evaluate(half_good, objects=["a"], a={"threshold_m": 20}, symmetry="z2")
    run("eval", half_good, "--config", first.folder / "summary.json", "--out", tmp_path / "again")
    assert Results(tmp_path / "again").summary == first.summary and first.overall["recall"] == 1


def test_a_failed_run_leaves_earlier_results_whole(half_good, model_file, tmp_path):
    out = tmp_path / "out"
    arguments = ["eval", half_good, "--model", model_file, "--out", out]
    assert run(*arguments).status == 0
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert run(*arguments, "--start", 50).status == 2
    full = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )  # fmt: skip
    assert full.returncode == 2 and full.stderr.count("\n") == 1
    assert before == {path: path.read_bytes() for path in out.iterdir()}
    assert run(*arguments[:-1], model_file / "below").status == 2


def test_a_closed_pipe_changes_neither_results_nor_status(model_file, tmp_path):
    poses = [(stamp, pose_at(stamp)) for stamp in stamps(10, 0, 2)]
    sources = [write_trajectory(tmp_path / name, poses) for name in ("a.txt", "b.txt")]
    arguments = ["--model", model_file, "--estimate", sources[0], "--ground-truth", sources[1]]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "eval", *arguments, "--out", tmp_path], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"") and figures(Results(tmp_path)) == (20, 20, 0)
