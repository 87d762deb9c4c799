"""The demo's mug as bags of a lab that is not yet calibrated. This needs no ROS."""

import math
import random
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.bags.writing import Outgoing, write_mcap
from ros_adds.formats.messages.writing import serialised
from ros_adds.formats.topics import stamped
from ros_adds.geometry.pose import IDENTITY, Pose, compose, normalised, relative
from ros_adds.ros.demo import gripper, scenario
from ros_adds.timing import SECOND, nanoseconds

_START = 1_700_000_000 * SECOND
_MOCAP_RATE = 120
_POSE = "geometry_msgs/msg/PoseStamped"
# What a calibration should find.
_TIME_OFFSET = 0.04
_CAMERA_OFFSET = normalised((1.0, -0.5, 1.2, -0.7, 0.0, 0.0, 0.7))
_OBJECT_OFFSET = normalised((0.0, 0.02, -0.06, 0.0, 0.0, 0.2, 1.0))
_DEPTH_ERROR = 0.05  # metres, beyond an estimator's range
# Each bag's seconds, and the range of its estimator in metres.
_BAGS = {"calibration": (30, math.inf), "old": (90, 0.85), "new": (90, math.inf)}
_GRASP_EVERY = 27  # estimates


def write_recordings(folder: Path) -> list[Path]:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose a new folder for --out.")
    folder.mkdir(parents=True, exist_ok=True)
    written = [Path(scenario.save_mug(str(folder)))]
    for name, (duration, reach) in _BAGS.items():
        written.append(folder / f"{name}.mcap")
        write_mcap(
            written[-1], sorted(_messages(duration, reach, random.Random(name)), key=itemgetter(0))
        )
    written.append(folder / "new_grasps.csv")
    written[-1].write_text(gripper.outcomes_table(_grasps("new"), random.Random("gripper")))
    return written


def _messages(duration: int, reach: float, noise: random.Random) -> Iterator[Outgoing]:
    T_model_body = relative(_OBJECT_OFFSET, IDENTITY)
    times = [k / _MOCAP_RATE for k in range(duration * _MOCAP_RATE)]
    bodies = [compose(compose(_CAMERA_OFFSET, scenario.true_pose(t)), T_model_body) for t in times]
    yield from _stream("/mocap/mug", "world", zip(times, bodies, strict=True), 0, 0)
    seen = _estimates(duration, reach, noise)
    yield from _stream("/detector/mug", "camera", seen, -_TIME_OFFSET, scenario.LATENCY)


def _estimates(duration: int, reach: float, noise: random.Random) -> Iterator[tuple[float, Pose]]:
    for seconds in (
        k / scenario.ESTIMATE_RATE for k in range(1, duration * scenario.ESTIMATE_RATE)
    ):
        seen = scenario.true_pose(seconds)
        if math.hypot(*seen[:3]) > reach:
            seen = compose((0.0, 0.0, _DEPTH_ERROR, 0.0, 0.0, 0.0, 1.0), seen)
        yield seconds, scenario.with_noise(seen, noise)


def _grasps(bag: str) -> Iterator[tuple[int, Pose, Pose]]:
    estimates = list(_estimates(*_BAGS[bag], random.Random(bag)))
    for seconds, seen in estimates[_GRASP_EVERY // 2 :: _GRASP_EVERY]:
        yield _START + nanoseconds(seconds - _TIME_OFFSET), scenario.true_pose(seconds), seen


def _stream(
    topic: str,
    frame: str,
    poses: Iterable[tuple[float, Pose]],
    stamped_after: float,
    latency: float,
) -> Iterator[Outgoing]:
    times, own = zip(*poses, strict=True)
    stamps = np.array([_START + nanoseconds(each + stamped_after) for each in times])
    messages = serialised(_POSE, stamped(stamps, frame, list(np.transpose(own))), len(times))
    for seconds, data in zip(times, messages, strict=True):
        yield _START + nanoseconds(seconds + latency), topic, _POSE, data
