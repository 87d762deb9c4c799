"""Which frames were due: a perfect estimator, for 60 s, on a camera of 30 Hz."""

from typing import NamedTuple

import numpy as np
import pytest

from rig.feed import Feed
from rig.lab import after_work, camera_frames, in_bursts, perfect
from rig.replay import Replay
from ros_adds.streams.messages import Poses

FRAMES, INDEX = camera_frames(), np.arange(1800)
TRUTH = perfect("ground_truth", camera_frames(50, 60.1))
RNG = np.random.default_rng(0)


class Stream(NamedTuple):
    stamps: np.ndarray
    recall: float
    expected_rate: float | None = None


def at_random(share, frames=FRAMES):
    is_sent = RNG.random(len(frames)) >= share
    return Stream(frames[is_sent], is_sent.mean())


def published(jitter):
    return np.sort(camera_frames(20) + 0.03 + jitter(1200))


GAUSSIAN = published(lambda count: RNG.normal(0, 0.012, count))
UNIFORM = published(lambda count: RNG.uniform(-0.012, 0.012, count))
STREAMS = {
    **{f"silent on {share:.0%}": at_random(share) for share in (0.3, 0.5, 0.8, 0.9)},
    "silent on 50% at 200 Hz": at_random(0.5, camera_frames(200)),
    "silent on 50%, with 4 ms of jitter": at_random(
        0.5, published(lambda n: RNG.normal(0, 0.004, n))
    ),
    "three frames a second": Stream(FRAMES[INDEX % 30 < 3], 0.1),
    "slows to every sixth frame": Stream(FRAMES[(FRAMES < 30) | (INDEX % 6 == 0)], 0.583),
    "stops after three frames": Stream(FRAMES[:3], 0),
    "every fourth frame": Stream(FRAMES[::4], 1),
    "50 to 95 ms of work": Stream(after_work(RNG, 0.05, 0.095), 1),
    "100 to 160 ms of work": Stream(after_work(RNG, 0.1, 0.16), 1),
    "150 to 200 ms of work": Stream(after_work(RNG, 0.15, 0.2), 1),
    "bursts of 3": Stream(in_bursts(FRAMES, 3, 0.0002), 1),
    "bursts of 8": Stream(in_bursts(FRAMES, 8, 0.0002), 1),
    "bursts of 8 at a given rate": Stream(in_bursts(FRAMES, 8, 0.0002), 1, expected_rate=30),
    "bursts of 8, and silences": Stream(
        in_bursts(FRAMES, 8, 0.0002)[INDEX % 360 // 8 % 40 < 30], 0.778
    ),
    "pairs 3 ms apart": Stream(in_bursts(FRAMES, 2, 0.003), 1),
    "pairs 5 ms apart": Stream(in_bursts(FRAMES, 2, 0.005), 1),
    "gaussian jitter": Stream(GAUSSIAN, 1),
    "uniform jitter": Stream(UNIFORM, 1),
    "jitter at a given rate": Stream(GAUSSIAN, 1, expected_rate=20),
    "jitter, silent for 3 s in 10": Stream(GAUSSIAN[GAUSSIAN % 10 < 7], 0.7),
    "the same at a given rate": Stream(GAUSSIAN[GAUSSIAN % 10 < 7], 0.7, expected_rate=20),
}


def judged(way, stamps, **settings):
    return way(**settings).play(TRUTH, perfect("estimate", stamps, 0.05), wake_period=0.1).finish()


@pytest.mark.parametrize(("way", "tolerance"), [(Replay, 0.01), (Feed, 0.02)])
@pytest.mark.parametrize("name", STREAMS)
def test_recall(name, way, tolerance):
    stream = STREAMS[name]
    found = judged(way, stream.stamps, expected_rate=stream.expected_rate).overall["recall"]
    assert found == pytest.approx(stream.recall, abs=tolerance)


@pytest.mark.parametrize(
    ("way", "expected_rate", "recall"),
    [(Replay, None, 5 / 60), (Feed, 30, 5 / 60), (Feed, None, 1), (Replay, 0, 1)],
)
def test_silence_for_the_first_55_seconds(way, expected_rate, recall):
    found = judged(way, FRAMES[FRAMES >= 55], expected_rate=expected_rate).overall["recall"]
    assert found == pytest.approx(recall, abs=0.001)


@pytest.mark.parametrize("way", [Replay, Feed])
def test_a_silence_at_either_end_that_is_shorter_than_miss_after_misses_nothing(way):
    assert judged(way, FRAMES[25:-20], expected_rate=30).overall["missed"] == 0


@pytest.mark.parametrize("way", [Replay, Feed])
@pytest.mark.parametrize(
    ("expected_rate", "rate"), [(None, (7.5, "stamps")), (10, (10, "given")), (0, (0, "given"))]
)
def test_the_rate_that_was_counted_at_is_stated(way, expected_rate, rate):
    figures = judged(way, FRAMES[::4], expected_rate=expected_rate).figures
    assert (figures["rate_hz"], figures["rate_from"]) == rate


def test_precision_depends_on_no_count_of_missed_frames():
    assert judged(Replay, FRAMES[INDEX % 30 < 3]).overall["precision"] == 1


@pytest.mark.parametrize("stamps", [[0.5], [0.5, 31], [3.1, 17.7, 20.4, 42, 58.2]], ids=len)
def test_too_few_estimates_to_tell_a_rate_are_an_error(stamps):
    assert judged(Replay, stamps).notices["unknown_rate"].level == "error"


@pytest.mark.parametrize("expected_rate", [None, 30])
def test_a_backlog_that_comes_after_a_stall_counts_once(expected_rate):
    sent = perfect("estimate", FRAMES, 0.05)
    stalled = [event._replace(arrival=sent[420].arrival) for event in sent[300:420]]
    feed = Feed(expected_rate=expected_rate).play(TRUTH, sent[:300], stalled, sent[420:]).finish()
    assert (feed.overall["scored"], feed.overall["missed"]) == (1800, 0)


def test_frames_that_overtake_each_other_are_not_missed():
    sent = perfect("estimate", FRAMES[::3], 0.2) + perfect("estimate", FRAMES[INDEX % 3 > 0], 0.02)
    assert Feed().play(TRUTH, sent).finish().overall["missed"] == 0


def test_frames_that_came_after_all_are_not_in_the_interval():
    sent = perfect("estimate", FRAMES, 0.05)
    sent[::10] = [event._replace(message=Poses(event.message.stamp, [])) for event in sent[::10]]
    stalled = [event._replace(arrival=sent[540].arrival) for event in sent[300:540]]
    steady = Feed().play(TRUTH, sent, wake_period=0.1).finish().overall
    late = Feed().play(TRUTH, sent[:300], stalled, sent[540:], wake_period=0.1).finish().overall
    assert late["recall"] == 0.9
    assert late["recall_interval"] == pytest.approx(steady["recall_interval"], abs=0.001)


def test_the_totals_never_hold_successes_without_the_failures_before_them():
    feed, is_sent = Feed(), np.random.default_rng(0).random(1800) < 0.5
    feed.play(TRUTH, perfect("estimate", FRAMES[is_sent], 0.05), wake_period=0.1)
    judged = feed.overall["scored"] + feed.overall["missed"]
    assert 1400 < judged < 1600
    assert feed.overall["recall"] == pytest.approx(is_sent[:judged].mean(), abs=0.002)
