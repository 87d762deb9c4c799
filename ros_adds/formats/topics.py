"""The output topics, described once for the node and for an exported file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ros_adds.errors import InputError
from ros_adds.live.window import Rolling
from ros_adds.metrics.table import METRICS
from ros_adds.streams.messages import Detection
from ros_adds.timing import SECOND

MARKER_PERIOD = SECOND // 15  # nanoseconds
_NUMBER, _POSE = "std_msgs/msg/Float64", "geometry_msgs/msg/PoseStamped"
_MARKER, _POINTS = "visualization_msgs/msg/Marker", 8  # and the number of that kind of marker
_LATEST = 2**31 * SECOND - 1
_GREY = (0.7, 0.7, 0.7)

Fields = dict[str, Any]  # of a message; the items of a list come from `Build`
Build = Callable[[str, Fields], object]  # makes a message of the named type
Subject = TypeVar("Subject")


class ScoredFrame(NamedTuple):
    """For a file, each of its numbers is a column of many frames."""

    stamp: Any
    frame_id: str
    truth: Sequence[Any]
    estimate: Sequence[Any]
    errors: Mapping[str, Any]  # by column of frames.csv
    threshold: float  # of the deciding metric


@dataclass(frozen=True)
class Topic(Generic[Subject]):
    name: str
    type_name: str
    fields: Callable[[Subject], Fields | None]  # None if there is nothing to send


def _error_fields(frame: ScoredFrame) -> Fields:
    errors = frame.errors
    vector = {"x": errors["adds_m"], "y": errors["translation_m"], "z": errors["rotation_deg"]}
    return {"header": header(frame.stamp, frame.frame_id), "vector": vector}


ROLLING = (
    Topic[Rolling]("recall", _NUMBER, lambda window: {"data": window.recall}),
    Topic[Rolling]("auc", _NUMBER, lambda window: {"data": window.auc}),
)
ERROR = Topic("error", "geometry_msgs/msg/Vector3Stamped", _error_fields)
TRUE_POSE = Topic[ScoredFrame]("truth", _POSE, lambda f: stamped(f.stamp, f.frame_id, f.truth))
ESTIMATED_POSE = Topic[ScoredFrame](
    "estimate", _POSE, lambda f: stamped(f.stamp, f.frame_id, f.estimate)
)
VERIFIED_POSE = Topic[Detection](
    "verified_pose", _POSE, lambda d: stamped(d.stamp, d.frame, d.pose)
)


def number_topics(metrics: Iterable[str]) -> list[Topic[ScoredFrame]]:
    """Each metric's error, and the threshold."""

    def of_metric(metric: str) -> Topic[ScoredFrame]:
        column = METRICS[metric].column
        return Topic(
            metric, _NUMBER, lambda f: {"data": f.errors[column]} if column in f.errors else None
        )

    threshold = Topic[ScoredFrame]("threshold", _NUMBER, lambda f: {"data": f.threshold})
    return [*map(of_metric, dict.fromkeys(metrics)), threshold]


def marker_topic(
    name: str, metric: str, diameter: float, points: Sequence[Sequence[float]], build: Build
) -> Topic[ScoredFrame]:
    """The model at both poses: the truth in grey, the estimate in the colour of its error."""
    size = max(diameter / 70, 0.001)

    @cache
    def cloud() -> list[object]:
        return [build("geometry_msgs/msg/Point", _named("xyz", point)) for point in points]

    def marker(
        frame: ScoredFrame, side: str, pose: Sequence[float], colour: Sequence[float]
    ) -> object:
        fields = {
            **stamped(frame.stamp, frame.frame_id, pose),
            "ns": f"{name}/{side}",
            "type": _POINTS,
            "points": cloud(),
            "scale": {"x": size, "y": size},
            "color": _named("rgba", (*colour, 1.0)),
            "lifetime": {"sec": 1},
        }
        return build(_MARKER, fields)

    def both(frame: ScoredFrame) -> Fields:
        colour = _estimate_colour(frame.errors[METRICS[metric].column] / frame.threshold)
        truth = marker(frame, "ground_truth", frame.truth, _GREY)
        return {"markers": [truth, marker(frame, "estimate", frame.estimate, colour)]}

    return Topic("markers", f"{_MARKER}Array", both)


def topic_prefixes(names: Iterable[str]) -> dict[str, str]:
    """Each object's place under the node, with its name made valid in a topic."""
    owners: dict[str, str] = {}
    for name in names:
        valid = re.sub(r"[^A-Za-z0-9]+", "_", name)[:100]
        valid = valid if valid[0].isalpha() else f"obj_{valid.lstrip('_')}"
        if owners.setdefault(valid, name) != name:
            raise InputError(
                f"The objects '{owners[valid]}' and '{name}' would both publish under ~/{valid}. "
                "Rename one."
            )
    return {name: f"~/{valid}" for valid, name in owners.items()}


def time_fields(stamp: Any) -> dict[str, Any]:
    """Of a builtin_interfaces/Time, which cannot hold a wild stamp."""
    stamp = (
        min(max(stamp, -_LATEST), _LATEST)
        if isinstance(stamp, int)
        else stamp.clip(-_LATEST, _LATEST)
    )
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header(stamp: Any, frame_id: str) -> Fields:
    return {"stamp": time_fields(stamp), "frame_id": frame_id}


def pose_fields(pose: Sequence[float]) -> Fields:
    return {"position": _named("xyz", pose[:3]), "orientation": _named("xyzw", pose[3:])}


def stamped(stamp: Any, frame_id: str, pose: Sequence[float]) -> Fields:
    return {"header": header(stamp, frame_id), "pose": pose_fields(pose)}


def _named(letters: str, values: Sequence[float]) -> Fields:
    return dict(zip(letters, values, strict=True))


def _estimate_colour(share_of_threshold: Any) -> tuple[Any, Any, float]:
    """From green to yellow, and red once it is wrong."""
    return np.fmin(share_of_threshold, 1.0), 0.8 * (share_of_threshold < 1), 0.0
