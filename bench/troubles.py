"""The phases of the endurance run: what is sent in each, and what the node may make of it."""

import math
import random
from typing import NamedTuple

from bench.traffic import truth_at
from rig import messages as m
from rig.geometry import EPOCH, SECOND
from ros_adds.geometry.pose import IDENTITY, compose, normalised

PHASE = 4  # seconds
LATENCY = SECOND // 10
KNOCK = 1.0  # seconds into its phase; also when the object is picked up, or hidden
SLOWER = 25  # than the demo's mug, so that a healthy estimate still holds when it comes
TURN = (0.0, 0.0, 0.0, 0.0, 0.0, math.sin(0.5), math.cos(0.5))  # which ADD-S passes for the mug
STALL = (0.5, 3.5)  # the streams run for the first half second of it, and then end


class Trouble(NamedTuple):
    closes_by: float | None = None  # seconds into the phase; None if it is harmless
    recovery: int = 0  # further phases before all must be well again


TROUBLES = {
    "silent": Trouble(1.2),
    "no mocap": Trouble(0.45),
    "frozen": Trouble(0.45),
    "hidden": Trouble(0.45),
    "wrong": Trouble(0.3),
    "rubbish": Trouble(0.3),
    "republished": Trouble(1.2),
    "stale": Trouble(1.2),
    "other frame": Trouble(1.2),
    "jump back": Trouble(),
    "wild stamps": Trouble(),
    "jump ahead": Trouble(),
    "restart": Trouble(),
    "stalled node": Trouble(STALL[0] + 0.2),
    "held link": Trouble(STALL[0] + 0.45),
    "late mocap": Trouble(0.45),
    "clock ahead": Trouble(1.2, recovery=2),
    "knock": Trouble(KNOCK + 0.45),
    "turned": Trouble(0.3),
    "carried": Trouble(),
    "unwatched": Trouble(KNOCK + 0.45),
}


class Event(NamedTuple):
    seconds: float  # into the phase, at which it is published
    topic: str
    stamp: int
    frame: str
    pose: tuple
    seen: int = 0  # for an estimate that is correct: the moment that it shows, on the run's clock


class Phase(NamedTuple):
    name: str  # a trouble, recovering or healthy
    start: int  # on the run's clock, which never jumps
    events: list[Event]


def names():
    while True:
        for name, trouble in TROUBLES.items():
            yield from ["healthy", name, *["recovering"] * trouble.recovery]


def phases(seconds, mocap_rate, absent=None):
    rng, shift = random.Random(0), 0
    for index, name in zip(range(seconds // PHASE), names(), strict=False):
        shift += {"jump back": -100 * SECOND, "jump ahead": 100 * SECOND}.get(name, 0)
        start = EPOCH + index * PHASE * SECOND
        events = [*_mocap(name, start, mocap_rate), *_estimator(name, start, index)]
        events = [
            each._replace(stamp=each.stamp + shift + _wild(name, rng))
            for each in _delivered(name, events)
            if each.topic != absent
        ]
        yield Phase(name, start, sorted(events, key=lambda each: each.seconds))


def _wild(name, rng):
    return rng.randrange(-(10**17), 10**17) if name == "wild stamps" and rng.random() < 0.002 else 0


def _true_pose(name, start, moment):
    since = (moment - start) / SECOND - KNOCK
    x, y, *rest = truth_at(EPOCH + ((start if name == "knock" else moment) - EPOCH) // SLOWER)
    if (
        name == "knock"
    ):  # it rests, is knocked 20 cm away within a tenth of a second, and rests again
        x += 0.2 * min(max(since, 0) / 0.1, 1) + 1e-5 * random.random()
    if name == "carried" and 0 < since < 2:  # once round a circle
        x, y = x + 0.15 * math.sin(math.pi * since), y + 0.15 * (1 - math.cos(math.pi * since))
    return (x, y, *rest)


def _may_be_verified(name, seconds):
    """Of an estimate that is published so far into its phase."""
    if name == "carried":
        return not KNOCK + 0.1 < seconds < KNOCK + 2
    if name == "unwatched":
        return seconds < KNOCK + 0.3
    return name not in ("wrong", "rubbish", "other frame", "turned")


def _mocap(name, start, rate):
    for k in range(0 if name == "no mocap" else PHASE * rate):
        moment = start + k * SECOND // rate
        pose = _true_pose(name, start, start if name == "frozen" else moment)
        is_hidden = name == "hidden" or (name == "unwatched" and k / rate > KNOCK)
        yield Event(k / rate, "/ground_truth", moment, "world", m.ZEROS if is_hidden else pose)


def _estimator(name, start, index):
    count = {"silent": 0, "knock": round(KNOCK * 30)}.get(name, PHASE * 30)
    for k in range(count):
        late = {"republished": (k + 1) * SECOND // 30, "stale": 2 * SECOND}.get(name, 0)
        late += SECOND // 2 * (name == "unwatched")  # so that its images are from before
        moment = start + k * SECOND // 30 - LATENCY - late
        stamp = moment + (4 * SECOND if name == "clock ahead" else 0)
        error = [random.gauss(0, spread) for spread in (0.001,) * 3 + (0.004,) * 3]
        pose = compose(_true_pose(name, start, stamp), normalised((*error, 1.0)))
        wrong = {"wrong": m.OTHER, "rubbish": (m.NAN,) * 7, "turned": compose(pose, TURN)}
        pose, is_right = wrong.get(name, pose), _may_be_verified(name, k / 30)
        frame = "lens" if name == "other frame" else "world"
        yield Event(k / 30, "/estimate", stamp, frame, pose, moment * is_right)
        yield Event(k / 30, "/tf", moment, f"tag_{index}_{k}", IDENTITY)


def _delivered(name, events):
    for event in events:
        if name == "late mocap" and event.topic == "/ground_truth":
            if event.seconds < PHASE - 2:
                yield event._replace(seconds=event.seconds + 2)
        elif name not in ("stalled node", "held link") or event.seconds < STALL[0]:
            yield event
        elif event.seconds < STALL[0] + 0.5:
            yield event._replace(seconds=STALL[1]) if name == "held link" else event
