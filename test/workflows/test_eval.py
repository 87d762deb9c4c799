"""`ros-adds eval`, from a recording to a verdict."""

import os
from types import SimpleNamespace

import numpy as np
import pytest

from rig import dope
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
)
from rig.messages import OTHER, healthy, merged, stream
from rig.results import Counts


@pytest.fixture(scope="class", params=["simd", "open3d"])
def dope_from_text(request, data, evaluate):
    sources = {"estimate": dope.ESTIMATE, "ground_truth": dope.TRUTH}
    return evaluate(model=dope.MODEL, search=request.param, **sources)


class TestDopeFromTextFiles:
    def test_it_has_the_published_counts(self, dope_from_text):
        assert dope_from_text.counts == dope.COUNTS

    def test_it_has_the_published_figures(self, dope_from_text):
        assert dope.figures_of(dope_from_text) == pytest.approx(dope.FIGURES, abs=1e-6)

    def test_the_table_has_the_manuals_columns(self, dope_from_text):
        header = (
            "stamp_ns segment object status correct adds_m translation_m rotation_deg latency_s "
            "frame_id truth_x truth_y truth_z truth_qx truth_qy truth_qz truth_qw estimate_x "
            "estimate_y estimate_z estimate_qx estimate_qy estimate_qz estimate_qw score "
            "distance_m depth_error_m lateral_error_m speed_m_s turn_deg_s view_azimuth_deg "
            "view_elevation_deg grasp_error graspable_on_arrival label visible_fraction"
        )
        assert list(dope_from_text.rows[0]) == header.split()

    def test_each_frame_has_a_row(self, dope_from_text):
        assert len(dope_from_text.rows) == dope.FRAMES

    def test_an_object_has_every_overall_figure(self, dope_from_text):
        assert dope_from_text.objects["ycb_cracker_box"].keys() >= dope_from_text.overall.keys()

    def test_it_raises_no_notice(self, dope_from_text):
        assert not dope_from_text.notices


@pytest.fixture(scope="class", params=["mcap zstd", "sqlite", "ros1"])
def dope_from_bag(request, data, evaluate, folder):
    return evaluate(WRITERS[request.param](folder, dope.messages()), model=dope.MODEL)


class TestDopeFromBags:
    def test_it_has_the_published_counts(self, dope_from_bag):
        assert dope_from_bag.counts == dope.COUNTS

    def test_it_has_the_published_figures(self, dope_from_bag):
        assert dope.figures_of(dope_from_bag) == pytest.approx(dope.FIGURES, abs=1e-6)


MOTIVE = {"estimate": "motive_tracking/pose", "ground_truth": "/motive_tracking/tf"}


def test_a_real_bags_wrong_frame_is_named(data, evaluate):
    assert "'marker'" in evaluate(data / "bags" / "motive_truth", status=2, **MOTIVE)


@pytest.fixture(scope="class")
def motive_twice(data, evaluate):
    return evaluate(data / "bags" / "motive_truth", estimate_frame="world", **MOTIVE)


class TestOneMotiveTopicAgainstTheOther:
    def test_they_agree(self, motive_twice):
        assert motive_twice.overall["precision"] == 1

    def test_each_pose_has_a_row(self, motive_twice):
        assert len(motive_twice.rows) - motive_twice.counts.missed == 4803


@pytest.fixture(scope="class")
def years_apart(data, evaluate):
    bags = data / "bags" / "motive_icp", data / "bags" / "motive_truth"
    return evaluate(
        *bags, estimate="/icp_pose", ground_truth="/motive_tracking/tf", estimate_frame="world"
    )


class TestRealBagsRecordedYearsApart:
    def test_each_estimate_has_a_row(self, years_apart):
        assert len(years_apart.rows) - len(years_apart.having("missed")) == 390

    def test_the_rows_are_in_stamp_order(self, years_apart):
        times = [int(row["stamp_ns"]) for row in years_apart.rows]
        assert times == sorted(times)

    def test_each_estimate_finds_its_ground_truth(self, years_apart):
        assert years_apart.overall["coverage"] == 1

    def test_record_times_give_no_latency(self, years_apart):
        assert {row["latency_s"] for row in years_apart.rows} == {""}


def test_header_stamps_decide_however_the_bag_was_written(evaluate, tmp_path):
    truths = stream("ground_truth", stamps(50, 0, 40))
    estimates = stream("estimate", stamps(10, 0, 20) + stamps(10, 25, 40), latency=1e7)
    results = evaluate(write_mcap(tmp_path / "a.mcap", truths + estimates))
    assert results.counts == Counts(scored=350, correct=350, missed=50)


@pytest.fixture(scope="class")
def three_seconds_late(evaluate, folder):
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)), stream("/estimate", stamps(10, 0, 7), latency=3)
    )
    return evaluate(write_mcap(folder / "a.mcap", sent))


class TestALateEstimator:
    def test_frames_still_on_their_way_at_the_end_are_not_missed(self, three_seconds_late):
        assert three_seconds_late.counts == Counts(scored=70, correct=70, missed=0)

    def test_its_latency_is_reported(self, three_seconds_late):
        assert three_seconds_late.overall["latency_s"]["median"] == 3


@pytest.fixture(scope="class")
def three_laps(evaluate, folder):
    """Time starts anew in each lap, and the estimator joins in the second."""

    def lap(number, estimates):
        def make(stamp):
            return m.pose_stamped(stamp, seven(transform((number, 0, 0)) @ motion(seconds(stamp))))

        sent = merged(
            stream("/ground_truth", stamps(20, 0, 15), make),
            stream("/estimate", estimates, make, 0.5),
        )
        return [each._replace(arrival=each.arrival + number * 15 * SECOND) for each in sent]

    sent = merged(lap(0, []), lap(1, stamps(10, 0, 15)), lap(2, stamps(10, 0, 15)))
    return evaluate(write_mcap(folder / "a.mcap", sent))


class TestASimulationThatIsResetWithinTheBag:
    def test_each_estimate_meets_the_ground_truth_of_its_lap(self, three_laps):
        assert (three_laps.counts.scored, three_laps.counts.correct) == (300, 300)

    def test_the_lap_without_estimates_is_missed(self, three_laps):
        assert [row["segment"] for row in three_laps.having("missed")] == ["0"] * 150

    def test_each_lap_is_a_segment(self, three_laps):
        assert {row["segment"] for row in three_laps.rows} == {"0", "1", "2"}


@pytest.fixture(scope="class", params=[-1e9, 5, 1e8], ids=["long ago", "soon", "far ahead"])
def wild_stamps(request, evaluate, folder):
    """Each topic has three wild stamps: at the start, within and at the end."""
    sent = healthy(20)
    for topic in ("/estimate", "/ground_truth"):
        for arrival in (EPOCH - 1, EPOCH + 3 * SECOND, EPOCH + 21 * SECOND):
            wild = m.pose_stamped(arrival + round(request.param * SECOND) + len(topic), OTHER)
            sent.append(m.Sent(arrival, topic, *wild))
    return evaluate(write_mcap(folder / "a.mcap", merged(sent)), expected_rate=0)


class TestWildStampsInABag:
    def test_they_spoil_no_other_frame(self, wild_stamps):
        assert wild_stamps.counts.correct == 400

    def test_each_wild_estimate_has_one_row(self, wild_stamps):
        assert len(wild_stamps.rows) == 400 + 3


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
    results = evaluate(write_mcap(tmp_path / "a.mcap", sent))
    assert results.counts == Counts(scored=300, correct=300, missed=0)


@pytest.fixture(scope="class")
def two_clocks(folder):
    """The arguments for a bag whose estimates are stamped 1,699,999,999 s early."""

    def on_tf(child, times, shift):
        return stream("/tf", times, lambda t: m.tf(m.link(t - shift, "world", child, pose_at(t))))

    sent = merged(
        on_tf("mug", stamps(50, 0, 30), 0), on_tf("tag", stamps(10, 0, 30), EPOCH - SECOND)
    )
    return write_mcap(folder / "a.mcap", sent), "--estimate", "/tf:tag", "--ground-truth", "/tf:mug"


class TestTwoClocks:
    def test_they_are_refused_with_their_offset(self, evaluate, two_clocks):
        assert "to about 1699999999.0" in evaluate(*two_clocks, status=2)

    def test_that_offset_mends_them(self, evaluate, two_clocks):
        results = evaluate(*two_clocks, time_offset=1699999999)
        assert results.counts == Counts(scored=300, correct=300, missed=0)


@pytest.fixture(scope="class")
def cut_in_half(evaluate, folder):
    truths = write_mcap(folder / "mocap.mcap", stream("/ground_truth", stamps(50, 0, 20)))
    estimates = stream("/estimate", stamps(10, 0, 20))
    cut = write_mcap(folder / "cut.mcap", estimates, use_chunking=False)
    os.truncate(cut, cut.stat().st_size // 2)
    left = cut.read_bytes()
    whole = sum(m.serialised(each.type_name, each.fields) in left for each in estimates)
    return SimpleNamespace(results=evaluate(truths, cut, status=3), whole_estimates=whole)


class TestACutBag:
    def test_the_results_are_marked_incomplete(self, cut_in_half):
        assert not cut_in_half.results.summary["complete"]

    def test_the_damage_is_named(self, cut_in_half):
        assert "cut off" in cut_in_half.results.summary["damage"][0]

    def test_each_whole_estimate_is_scored_and_no_lost_one_is_missed(self, cut_in_half):
        whole = cut_in_half.whole_estimates
        assert cut_in_half.results.counts == Counts(scored=whole, correct=whole, missed=0)

    def test_the_recall_is_of_what_was_read(self, cut_in_half):
        assert cut_in_half.results.overall["recall"] == 1


@pytest.fixture(scope="class")
def never_detected(evaluate, folder):
    empty = stream("/found", stamps(10, 0, 3), lambda t: m.detections(t, []))
    return evaluate(write_mcap(folder / "a.mcap", merged(healthy(), empty)), estimate="/found:mug")


class TestAnEstimatorThatNeverDetects:
    def test_each_frame_is_missed(self, never_detected):
        assert never_detected.counts == Counts(scored=0, correct=0, missed=30)

    def test_its_recall_is_zero(self, never_detected):
        assert never_detected.overall["recall"] == 0
