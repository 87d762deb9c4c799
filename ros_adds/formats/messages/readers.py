"""Reduces ROS messages to the evaluator's tuples.

It works by attribute, so it serves rclpy and rosbags objects alike. A type is known by its name
without the package, because drivers and their forks rename packages.
"""

from collections.abc import Callable, Iterable, Sized
from typing import Any, NamedTuple

import numpy as np

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.geometry.pose import IDENTITY, SECOND, Pose
from ros_adds.streams.messages import CAMERA, DEPTH, LINKS, POSES, Message, Sighting

_HIDDEN: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def clean_name(name: str) -> str:
    """tf2 ignores a leading slash, which ROS 1 frames often have."""
    return name.lstrip("/")[: limits.NAME_LENGTH]


def _header(header: Any) -> tuple[str, int]:
    return clean_name(header.frame_id), header.stamp.sec * SECOND + header.stamp.nanosec


def _pose(position: Any, rotation: Any) -> Pose:
    return position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w


def _limited(items: Sized) -> Any:
    if len(items) > limits.POSES_IN_MESSAGE:
        raise InputError(
            f"a message holds {len(items):,} poses; the limit is {limits.POSES_IN_MESSAGE:,}. "
            "Publish only the objects of interest."
        )
    return items


def _listed(message: Any, named_poses: Iterable[tuple[str, Any]]) -> Message:
    frame, stamp = _header(message.header)
    return POSES, stamp, [
        (clean_name(name), frame, stamp, _pose(pose.position, pose.orientation), 0.0)
        for name, pose in named_poses
    ]  # fmt: skip


def _links(transforms: Any) -> Message:
    sightings = []
    for each in _limited(transforms):
        pose = _pose(each.transform.translation, each.transform.rotation)
        sightings.append((clean_name(each.child_frame_id), *_header(each.header), pose, 0.0))
    return LINKS, sightings[0][2] if sightings else 0, sightings


def _rigid_bodies(message: Any) -> Message:
    bodies = ((body.rigid_body_name, body.pose) for body in _limited(message.rigidbodies))
    kind, stamp, sightings = _listed(message, bodies)
    # A body that is hidden may keep the message's defaults, which read as the identity.
    return kind, stamp, [(*s[:3], _HIDDEN, 0.0) if s[3] == IDENTITY else s for s in sightings]


def _detections(message: Any) -> Message:
    frame, stamp = _header(message.header)
    sightings: list[Sighting] = []
    for detection in _limited(message.detections):
        own_frame, own_stamp = _header(detection.header)
        stamp = stamp or own_stamp
        best: dict[str, Sighting] = {}  # a detection is one instance, whatever its hypotheses
        for result in _limited(detection.results):
            hypothesis = getattr(result, "hypothesis", None)  # absent before vision_msgs 3
            name = clean_name(hypothesis.class_id if hypothesis else str(result.id))
            score = (hypothesis or result).score
            score = score if score == score else -np.inf
            if name not in best or score > best[name][4]:
                pose = _pose(result.pose.pose.position, result.pose.pose.orientation)
                best[name] = (name, own_frame or frame, stamp, pose, score)
        sightings += best.values()
        _limited(sightings)
    return POSES, stamp, sightings


def _markers(message: Any) -> Message:
    if len(message.marker_ids) != len(message.poses):
        raise InputError("a message has not as many marker_ids as poses. Mend its publisher.")
    return _listed(message, zip(map(str, message.marker_ids), _limited(message.poses), strict=True))


def _camera_info(message: Any) -> Message:
    frame, stamp = _header(message.header)
    k = message.k if hasattr(message, "k") else message.K  # upper case in ROS 1
    return CAMERA, stamp, (frame, message.width, message.height, k.tolist())


def _depth(message: Any) -> Message:
    if message.encoding not in _DEPTH_TYPES:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r:.40}.")
    dtype = np.dtype((">" if message.is_bigendian else "<") + _DEPTH_TYPES[message.encoding])
    height, width, step = message.height, message.width, message.step
    if not 0 < width * dtype.itemsize <= step or not 0 < height * step <= len(message.data):
        raise InputError("a depth image's size does not match its data. Mend its publisher.")
    image = np.ndarray((height, width), dtype, message.data, strides=(step, dtype.itemsize))
    return DEPTH, _header(message.header)[1], image


class Reader(NamedTuple):
    kind: int
    read: Callable[[Any], Message]


_READERS = {
    "PoseStamped": Reader(POSES, lambda m: _listed(m, [("", m.pose)])),
    "PoseWithCovarianceStamped": Reader(POSES, lambda m: _listed(m, [("", m.pose.pose)])),
    "Odometry": Reader(POSES, lambda m: _listed(m, [("", m.pose.pose)])),
    "PoseArray": Reader(POSES, lambda m: _listed(m, (("", pose) for pose in _limited(m.poses)))),
    "NamedPoseArray": Reader(
        POSES, lambda m: _listed(m, ((each.name, each.pose) for each in _limited(m.poses)))
    ),
    "ArucoMarkers": Reader(POSES, _markers),
    "RigidBodies": Reader(POSES, _rigid_bodies),
    "Detection2DArray": Reader(POSES, _detections),
    "Detection3DArray": Reader(POSES, _detections),
    "TransformStamped": Reader(LINKS, lambda m: _links([m])),
    "TFMessage": Reader(LINKS, lambda m: _links(m.transforms)),
    "tfMessage": Reader(LINKS, lambda m: _links(m.transforms)),
    "CameraInfo": Reader(CAMERA, _camera_info),
    "Image": Reader(DEPTH, _depth),
}


def reader_for(type_name: str) -> Reader | None:
    return _READERS.get(type_name.rpartition("/")[2])


def carries(type_name: str, kinds: Iterable[int] = (POSES, LINKS)) -> bool:
    reader = reader_for(type_name)
    return reader is not None and reader.kind in kinds
