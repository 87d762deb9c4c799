"""Lists of detections from one detector, from one node for each class, and with stray classes."""

import numpy as np
import pytest

from rig.feed import Event, Feed, poses, truth
from rig.geometry import SECOND, pose_at, stamps
from rig.messages import OTHER
from rig.replay import Replay
from rig.results import Counts
from ros_adds.streams.messages import Detection, Poses

FRAMES = stamps(20, 0, 10)
ways = pytest.mark.parametrize("way", [Replay, Feed])


def lists(times, names, latency=0.05, make=pose_at):
    return [
        Event(t + round(latency * SECOND), "/found", Poses(t, found))
        for t in times
        for found in [[Detection(n, "world", t, make(t) if n == "mug" else OTHER) for n in names]]
    ]


@ways
@pytest.mark.parametrize("latency", [0.01, 0.09, 0.4], ids=["before", "after", "frames later"])
@pytest.mark.parametrize("others", [["bowl"], []], ids=["that finds", "that finds nothing"])
@pytest.mark.parametrize("own_latency", [0.05, 0.3])
def test_another_class_with_a_node_of_its_own_changes_nothing(way, latency, others, own_latency):
    sent = lists(FRAMES, ["mug"], own_latency), lists(FRAMES, others, latency)
    feed = way(estimate="/found:mug").play(truth(), *sent).finish()
    assert [(row.frame.status, row.correct) for row in feed.rows] == [("scored", True)] * 200


@ways
def test_a_frame_is_missed_once_however_many_lists_lack_the_object(way):
    sent = lists(FRAMES[:100], ["mug"]), lists(FRAMES[100:], []), lists(FRAMES, ["bowl"], 0.01)
    feed = way(estimate="/found:mug").play(truth(), *sent).finish()
    assert feed.counts == Counts(scored=100, correct=100, missed=100)


@ways
@pytest.mark.parametrize(
    "others",
    [stamps(60, 0, 10), [t + 3_000_000 for t in stamps(27, 0, 10)]],
    ids=["faster", "unrelated"],
)
def test_nodes_at_different_rates(way, others):
    feed = way(estimate="/found:mug").play(truth(), lists(FRAMES, ["mug"]), lists(others, ["bowl"]))
    assert feed.finish().overall["recall"] > 0.94


@ways
def test_a_single_detector_that_names_another_class_has_missed(way):
    is_right = np.random.default_rng(0).random(200) < 0.6
    sent = [
        lists([t], ["mug" if right else "bowl"])[0]
        for t, right in zip(FRAMES, is_right, strict=True)
    ]
    assert (
        way(estimate="/found:mug").play(truth(), sent).finish().overall["recall"] == is_right.mean()
    )


@ways
def test_instances_that_come_in_lists_of_their_own(way):
    def beside(stamp):
        return (pose_at(stamp)[0] + 0.5, *pose_at(stamp)[1:])

    feed = way(objects=["a", "b"], estimate="/found:mug", **{"b.ground_truth": "b"})
    sent = lists(FRAMES, ["mug"]), lists(FRAMES, ["mug"], 0.06, beside)
    feed.play(truth(), poses("b", stamps(100, 0, 10), beside), *sent).finish()
    assert feed.counts.correct >= 399  # live, the first frame shows that it is worth waiting


@ways
@pytest.mark.parametrize("place", [0, 50])
def test_a_stray_class_on_a_source_without_a_name_spoils_few_frames(way, place):
    sent = lists(FRAMES, ["mug"])
    sent[place] = lists([FRAMES[place]], ["bowl"])[0]
    assert way(estimate="/found").play(truth(), sent).finish().counts.correct >= 190


def test_a_stray_class_is_an_error_in_a_recording():
    sent = lists(FRAMES[:50], ["mug"]), lists(FRAMES[50:51], ["bowl"]), lists(FRAMES[51:], ["mug"])
    feed = Replay(estimate="/found").play(truth(), *sent).finish()
    assert "'/found:mug'" in feed.notices["ambiguous_name"].text


def test_a_reset_forgets_which_class_was_meant():
    feed = Feed(estimate="/found").play(truth(0, 5), lists(FRAMES[:100], ["bowl"]))
    feed.monitor.reset()
    feed.play(truth(5, 10), lists(FRAMES[100:], ["mug"])).finish()
    assert feed.counts == Counts(scored=100, correct=100, missed=0)


@ways
def test_a_further_instance_is_no_loss_of_coverage(way):
    feed = way(estimate="/found:mug").play(truth(), lists(FRAMES, ["mug", "mug"])).finish()
    assert feed.overall["coverage"] == 1


@ways
def test_a_further_message_with_the_same_stamp_is_a_loss_of_coverage(way):
    sent = lists(FRAMES, ["mug"]), lists(FRAMES, ["mug"], 0.06, lambda _: OTHER)
    assert way(estimate="/found:mug").play(truth(), *sent).finish().overall["coverage"] == 0.5
