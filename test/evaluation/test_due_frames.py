"""Which frames were due: a perfect estimator, for 60 s, on a camera of 30 Hz."""

from typing import NamedTuple

import numpy as np
import pytest

from rig.feed import Feed
from rig.lab import (
    after_work,
    busy,
    camera_frames,
    cameras,
    in_bursts,
    perfect,
    throttled,
    true_poses,
)
from rig.replay import Replay
from ros_adds.formats.results.summary import summarise
from ros_adds.report.wording import in_words
from ros_adds.streams.messages import Poses

FRAMES, INDEX = camera_frames(), np.arange(1800)
TRUTH = perfect("ground_truth", camera_frames(20, 60.1))
RNG = np.random.default_rng(0)


class Stream(NamedTuple):
    stamps: np.ndarray
    recall: float
    expected_rate: float | None = None
    latency: float | np.ndarray = 0.05


def at_random(share, frames=FRAMES):
    is_sent = RNG.random(len(frames)) >= share
    return Stream(frames[is_sent], is_sent.mean())


def working(work, is_silent=lambda stamps: stamps < 0, **options):
    stamps, arrivals = busy(work, **options)
    is_sent = ~is_silent(stamps)
    return Stream(stamps[is_sent], is_sent.mean(), latency=(arrivals - stamps)[is_sent])


def behind_uneven_latency(stream):
    return stream._replace(latency=RNG.uniform(0.235, 0.265, len(stream.stamps)))


def published(jitter):
    return np.sort(camera_frames(20) + 0.03 + jitter(1200))


GAUSSIAN = published(lambda count: RNG.normal(0, 0.012, count))
UNIFORM = published(lambda count: RNG.uniform(-0.012, 0.012, count))
STREAMS = {
    **{f"silent on {share:.0%}": at_random(share) for share in (0.1, 0.5, 0.9)},
    "silent on 70% at 120 Hz": at_random(0.7, camera_frames(120)),
    "silent on 50%, with 4 ms of jitter": at_random(
        0.5, published(lambda n: RNG.normal(0, 0.004, n))
    ),
    "three frames a second": Stream(FRAMES[INDEX % 30 < 3], 0.1),
    "slows to every sixth frame": Stream(FRAMES[(FRAMES < 30) | (INDEX % 6 == 0)], 1),
    "the camera falls to 15 Hz": Stream(FRAMES[(FRAMES < 30) | (INDEX % 2 == 0)], 1),
    "10 Hz, with 2 s at 30": Stream(FRAMES[(abs(FRAMES - 21) < 1) | (INDEX % 3 == 0)], 1),
    "throttled to 20 Hz": Stream(throttled(20), 1),
    **{f"busy for {ms} ms": working(lambda _, ms=ms: ms / 1000) for ms in (35, 40, 50, 60)},
    "busy for 45 ms ± 30%": working(lambda _: 0.045 * RNG.uniform(0.7, 1.3)),
    "pipelined": working(lambda _: 0.045 * RNG.uniform(0.7, 1.3), stages=3),
    "wanders from 8 to 15 Hz": working(lambda time: 1 / (11.5 + 3.5 * np.sin(time))),
    "busy, and silent for 3 s in 10": working(lambda _: 0.05, lambda stamps: stamps % 10 > 7),
    "busy, and fails on 30%": working(lambda _: 0.05, lambda s: RNG.random(len(s)) < 0.3),
    **{f"two cameras {ms} ms apart": Stream(cameras((30, 0), (30, ms / 1e3)), 1) for ms in (5, 10)},
    "cameras at 30 and 25 Hz": Stream(cameras((30, 0), (25, 0.008)), 1),
    "thrice the given rate, and silent for 30 s": Stream(FRAMES[abs(FRAMES - 30) > 15], 0.755, 10),
    "cameras at 30 and 15 Hz": Stream(cameras((30, 0), (15, 0.009)), 1),
    **{f"{s:.0%} behind latency": behind_uneven_latency(at_random(s)) for s in (0.1, 0.85)},
    "stops after three frames": Stream(FRAMES[:3], 0),
    "every fourth frame": Stream(FRAMES[::4], 1),
    "50 to 95 ms of work": Stream(after_work(RNG, 0.05, 0.095), 1),
    "150 to 200 ms of work": Stream(after_work(RNG, 0.15, 0.2), 1),
    "bursts of 8": Stream(in_bursts(FRAMES, 8, 0.0002), 1),
    "bursts of 8 at a given rate": Stream(in_bursts(FRAMES, 8, 0.0002), 1, expected_rate=30),
    "bursts of 8, and silences": Stream(
        in_bursts(FRAMES, 8, 0.0002)[INDEX % 360 // 8 % 40 < 30], 0.778
    ),
    "pairs 3 ms apart": Stream(in_bursts(FRAMES, 2, 0.003), 1),
    "gaussian jitter": Stream(GAUSSIAN, 1),
    "uniform jitter": Stream(UNIFORM, 1),
    "jitter at a given rate": Stream(GAUSSIAN, 1, expected_rate=20),
    "jitter, silent for 3 s in 10": Stream(GAUSSIAN[GAUSSIAN % 10 < 7], 0.7),
    "the same at a given rate": Stream(GAUSSIAN[GAUSSIAN % 10 < 7], 0.7, expected_rate=20),
}


def judged(way, stamps, latency=0.05, **settings):
    sent = perfect("estimate", stamps, latency)
    return way(**settings).play(TRUTH, sent).finish()


# The node reads gaps by the same rules, and takes far longer to drive, so one of each kind will do.
LIVE = [
    *("silent on 90%", "85% behind latency", "three frames a second", "stops after three frames"),
    *("slows to every sixth frame", "10 Hz, with 2 s at 30", "throttled to 20 Hz"),
    *("busy for 45 ms ± 30%", "wanders from 8 to 15 Hz", "busy, and silent for 3 s in 10"),
    *("cameras at 30 and 15 Hz", "bursts of 8, and silences", "the same at a given rate"),
]


@pytest.mark.parametrize(
    ("name", "way", "tolerance"),
    [*((name, Replay, 0.01) for name in STREAMS), *((name, Feed, 0.02) for name in LIVE)],
)
def test_recall(name, way, tolerance):
    stream = STREAMS[name]
    found = judged(way, stream.stamps, stream.latency, expected_rate=stream.expected_rate).overall
    assert [found["recall"], *found["recall_range"]] == pytest.approx(
        [stream.recall] * 3, abs=tolerance
    )


@pytest.mark.parametrize("way", [Replay, Feed])
def test_five_milliseconds_of_jitter_hide_no_failure(way):
    stream = at_random(0.5, np.sort(FRAMES + 0.02 + RNG.normal(0, 0.005, 1800)))
    low, high = judged(way, stream.stamps).overall["recall_range"]
    assert low - 0.03 < stream.recall < high + 0.03


def test_uneven_work_in_a_file_has_two_readings(tmp_path, evaluate):
    stamps, _ = busy(lambda _: RNG.uniform(0.02, 0.09))
    for name, times in {"estimate": stamps, "truth": camera_frames(47, 60.1)}.items():
        np.savetxt(tmp_path / f"{name}.txt", np.c_[times + 1e6, true_poses(times)], "%.7f")
    files = {"estimate": tmp_path / "estimate.txt", "ground_truth": tmp_path / "truth.txt"}
    results = evaluate(**files)
    assert results.overall["recall_range"] == pytest.approx([len(stamps) / 1800, 1], abs=0.03)
    assert "expected_rate" in results.notices["unclear_rate", "object"]
    assert evaluate(**files, expected_rate=0).overall["recall_range"] == [1, 1]


def test_the_gate_does_not_open_on_the_better_of_two_readings():
    stamps = np.cumsum(RNG.uniform(0.01, 0.12, 600))
    sent = perfect("ground_truth", camera_frames(50, stamps[-1] + 0.1)), perfect("estimate", stamps)
    unclear, declared = (Feed(expected_rate=r).play(*sent) for r in (None, 0.1))
    assert ("expected_rate" in unclear.closed_reason(), "unclear_rate" in declared.codes) == (
        True,
        False,
    )


def test_the_summary_says_where_its_misses_come_from():
    sent = perfect("estimate", FRAMES[abs(FRAMES - 30.01) > 1], 0.05)
    sent[:600:20] = [
        event._replace(message=Poses(event.message.stamp, [])) for event in sent[:600:20]
    ]
    lines = in_words(summarise(Feed().play(TRUTH, sent).finish().evaluator, [], []))
    sentence = "of the 90 missed frames, the estimator reported 30, and 60 were inferred from gaps"
    assert any(sentence in line for line in lines)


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
    steady = Feed().play(TRUTH, sent).finish().overall
    late = Feed().play(TRUTH, sent[:300], stalled, sent[540:]).finish().overall
    assert late["recall"] == 0.9
    assert late["recall_interval"] == pytest.approx(steady["recall_interval"], abs=0.001)


def test_the_totals_never_hold_successes_without_the_failures_before_them():
    feed, is_sent = Feed(), np.random.default_rng(0).random(1800) < 0.5
    feed.play(TRUTH, perfect("estimate", FRAMES[is_sent], 0.05))
    judged = feed.overall["scored"] + feed.overall["missed"]
    assert 1400 < judged < 1600
    assert feed.overall["recall"] == pytest.approx(is_sent[:judged].mean(), abs=0.002)


def test_a_few_uneven_gaps_have_two_readings():
    sent = perfect("estimate", throttled(20)[:15], 0.05)
    assert Replay().play(TRUTH[:16], sent).finish().overall["recall_range"][1] == 1
