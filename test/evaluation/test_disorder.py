"""Streams in any disorder, and past the limit on rates."""

import json
from collections import Counter

import numpy as np
import pytest

from rig.feed import Event, Feed, poses
from rig.geometry import EPOCH, SECOND, pose_at, stamps
from rig.messages import NAN, OTHER, ZEROS
from ros_adds import limits
from ros_adds.streams.messages import Detection, Poses


@pytest.fixture(scope="module")
def flooded():
    feed = Feed(max_latency=0.1, miss_after=0.1)
    feed.clock.time = EPOCH
    feed.step(poses("ground_truth", range(EPOCH, EPOCH + 50_000), lambda _: OTHER))
    return feed


def test_a_stream_past_the_rate_limit_is_named(flooded):
    assert "too_fast" in flooded.codes


def test_a_stream_past_the_rate_limit_has_its_memory_capped(flooded):
    kept = flooded.evaluator.targets["object"].truth.body.buffer.times
    assert limits.MESSAGE_RATE * 0.1 <= len(kept) <= limits.MESSAGE_RATE * 3  # of 0.1 s to 3 s


def disorder(seed):
    rng, events = np.random.default_rng(seed), []
    shifts = [0] * 60 + [-1e9, -30, -5, -0.05, 0.05, 5, 30, 1e8]
    for topic, rate in (("ground_truth", 50), ("estimate", 20), ("/tf", 10)):
        silent, jump = False, 0
        for arrival in stamps(rate, 0, 30):
            silent ^= rng.random() < 0.4 / rate
            jump += round(rng.choice([-40, 40]) * SECOND) if rng.random() < 0.02 / rate else 0
            stamp = (
                0 if rng.random() < 0.02 else arrival + jump + round(rng.choice(shifts) * SECOND)
            )
            choices = [pose_at(arrival), ZEROS, (NAN,) * 7, OTHER]
            pose = choices[rng.choice(4, p=[0.85, 0.05, 0.05, 0.05])]
            frame = "camera" if rng.random() < 0.05 else "world"
            found = Detection("camera" if topic == "/tf" else "", frame, stamp, pose)
            copies = 0 if silent else rng.choice([1, 1, 1, 2])
            events += [Event(arrival, topic, Poses(stamp, [found], topic == "/tf"))] * copies
    return events


@pytest.fixture(scope="module", params=range(8))
def played(request):
    events = disorder(request.param)
    return events, Feed(expected_rate=[None, 20][request.param % 2]).play(events).finish()


def test_every_usable_estimate_has_one_row_whatever_comes(played):
    events, feed = played
    sent = [e.message.detections[0].pose for e in events if e.topic == "estimate"]
    usable = sum(pose != ZEROS and pose[0] is not NAN for pose in sent)
    with_pose = [r for r in feed.rows if r.frame.status != "missed" and not r.frame.lacks_pose]
    assert len(with_pose) == usable


def test_no_frame_is_missed_twice_whatever_comes(played):
    _, feed = played
    missed = Counter(
        (row.frame.segment, row.frame.stamp) for row in feed.rows if row.frame.is_silent
    )
    assert [frame for frame, count in missed.items() if count > 1] == []


def test_disorder_does_make_frames_missed():
    assert sum(row.frame.is_silent for row in Feed().play(disorder(0)).finish().rows) > 50


def test_no_figure_is_nan_whatever_comes(played):
    _, feed = played
    assert "NaN" not in json.dumps(feed.overall)
