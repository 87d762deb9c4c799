"""Reduces ROS messages to the evaluator's records.

It works by attribute, so it serves rclpy and rosbags objects alike. A type is known by its name
without the package, because drivers and their forks rename packages.
"""

from collections.abc import Callable, Iterable, Sized
from typing import Any, NamedTuple

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.messages.checks import check_pose_count, clean_name
from ros_adds.geometry.pose import IDENTITY, SECOND, Pose
from ros_adds.streams.messages import (
    POSE_KINDS,
    CameraInfo,
    Clock,
    DepthImage,
    Detection,
    Kind,
    Message,
    Poses,
)

_HIDDEN: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def _nanoseconds(time: Any) -> int:
    return int(time.sec * SECOND + time.nanosec)


def _header(header: Any) -> tuple[str, int]:
    return clean_name(header.frame_id), _nanoseconds(header.stamp)


def _pose(position: Any, rotation: Any) -> Pose:
    return position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w


def _limited(items: Sized) -> Any:
    check_pose_count(len(items))
    return items


def _listed(message: Any, named_poses: Iterable[tuple[str, Any]]) -> Poses:
    frame, stamp = _header(message.header)
    detections = [
        Detection(clean_name(name), frame, stamp, _pose(pose.position, pose.orientation))
        for name, pose in named_poses
    ]
    return Poses(stamp, detections)


def _transforms(transforms: Any) -> Poses:
    detections = []
    for each in _limited(transforms):
        pose = _pose(each.transform.translation, each.transform.rotation)
        detections.append(Detection(clean_name(each.child_frame_id), *_header(each.header), pose))
    return Poses(detections[0].stamp if detections else 0, detections, are_transforms=True)


def _rigid_bodies(message: Any) -> Poses:
    bodies = ((body.rigid_body_name, body.pose) for body in _limited(message.rigidbodies))
    listed = _listed(message, bodies)
    for body in listed.detections:
        if body.pose == IDENTITY:  # a hidden body may keep the message's defaults
            body.pose = _HIDDEN
    return listed


def _detections(message: Any) -> Poses:
    frame, stamp = _header(message.header)
    detections: list[Detection] = []
    for detection in _limited(message.detections):
        own_frame, own_stamp = _header(detection.header)
        stamp = stamp or own_stamp
        best: dict[str, Detection] = {}  # a detection is one instance, whatever its hypotheses
        for result in _limited(detection.results):
            hypothesis = getattr(result, "hypothesis", None)  # absent before vision_msgs 3
            name = clean_name(hypothesis.class_id if hypothesis else str(result.id))
            score = (hypothesis or result).score
            score = score if score == score else -np.inf
            if name not in best or score > best[name].score:
                pose = _pose(result.pose.pose.position, result.pose.pose.orientation)
                best[name] = Detection(name, own_frame or frame, stamp, pose, score)
        detections += best.values()
        _limited(detections)
    return Poses(stamp, detections)


def _markers(message: Any) -> Poses:
    if len(message.marker_ids) != len(message.poses):
        raise InputError("a message has not as many marker_ids as poses. Mend its publisher.")
    return _listed(message, zip(map(str, message.marker_ids), _limited(message.poses), strict=True))


def _camera_info(message: Any) -> CameraInfo:
    frame, stamp = _header(message.header)
    k = message.k if hasattr(message, "k") else message.K  # upper case in ROS 1
    return CameraInfo(stamp, frame, message.width, message.height, k.tolist())


def _depth(message: Any) -> DepthImage:
    if message.encoding not in _DEPTH_TYPES:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r:.40}.")
    dtype = np.dtype((">" if message.is_bigendian else "<") + _DEPTH_TYPES[message.encoding])
    height, width, step = message.height, message.width, message.step
    if not 0 < width * dtype.itemsize <= step or not 0 < height * step <= len(message.data):
        raise InputError("a depth image's size does not match its data. Mend its publisher.")
    image = np.ndarray((height, width), dtype, message.data, strides=(step, dtype.itemsize))
    return DepthImage(_nanoseconds(message.header.stamp), image)


class Reader(NamedTuple):
    kind: Kind
    read: Callable[[Any], Message]


_READERS = {
    "PoseStamped": Reader(Kind.POSES, lambda m: _listed(m, [("", m.pose)])),
    "PoseWithCovarianceStamped": Reader(Kind.POSES, lambda m: _listed(m, [("", m.pose.pose)])),
    "Odometry": Reader(Kind.POSES, lambda m: _listed(m, [("", m.pose.pose)])),
    "PoseArray": Reader(
        Kind.POSES, lambda m: _listed(m, (("", pose) for pose in _limited(m.poses)))
    ),
    "NamedPoseArray": Reader(
        Kind.POSES, lambda m: _listed(m, ((each.name, each.pose) for each in _limited(m.poses)))
    ),
    "ArucoMarkers": Reader(Kind.POSES, _markers),
    "RigidBodies": Reader(Kind.POSES, _rigid_bodies),
    "Detection2DArray": Reader(Kind.POSES, _detections),
    "Detection3DArray": Reader(Kind.POSES, _detections),
    "TransformStamped": Reader(Kind.TRANSFORMS, lambda m: _transforms([m])),
    "TFMessage": Reader(Kind.TRANSFORMS, lambda m: _transforms(m.transforms)),
    "tfMessage": Reader(Kind.TRANSFORMS, lambda m: _transforms(m.transforms)),
    "CameraInfo": Reader(Kind.CAMERA_INFO, _camera_info),
    "Image": Reader(Kind.DEPTH, _depth),
    "Clock": Reader(Kind.CLOCK, lambda m: Clock(_nanoseconds(m.clock))),
}


def reader_for(type_name: str) -> Reader | None:
    return _READERS.get(type_name.rpartition("/")[2])


def carries(type_name: str, kinds: Iterable[Kind] = POSE_KINDS) -> bool:
    reader = reader_for(type_name)
    return reader is not None and reader.kind in kinds
