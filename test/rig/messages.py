"""Messages as labs send them, described once for bags and for DDS."""

from functools import cache
from typing import NamedTuple

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from rig.geometry import SECOND, K, pose_at, stamps
from ros_adds.formats.messages.structure import known_types

NAN = float("nan")
ZEROS = (0.0,) * 7


class Sent(NamedTuple):
    arrival: int
    topic: str
    type_name: str
    fields: dict


@cache
def ros1_types():
    store = get_typestore(Stores.ROS1_NOETIC)
    transforms = "geometry_msgs/TransformStamped[] transforms"
    store.register(get_types_from_msg(transforms, "tf2_msgs/msg/TFMessage"))
    return store


def build(store, type_name, fields):
    """A rosbags message; fields that are not given are zero."""
    values = {}
    for name, (kind, detail) in store.fielddefs[type_name][1]:
        given = fields.get(name.lower())
        if kind == Nodetype.BASE:
            values[name] = ("" if detail[0] == "string" else 0) if given is None else given
        elif kind == Nodetype.NAME:
            values[name] = build(store, detail, given or {})
        elif detail[0][0] == Nodetype.NAME:
            values[name] = [build(store, detail[0][1], each) for each in given or []]
        else:
            blank = [0] * (detail[1] if kind == Nodetype.ARRAY else 0)
            values[name] = np.asarray(blank if given is None else given, detail[0][1][0])
    return store.types[type_name](**values)


def serialised(type_name, fields, little_endian=True):
    if isinstance(fields, bytes):
        return fields
    message = build(known_types(), type_name, fields)
    return bytes(known_types().serialize_cdr(message, type_name, little_endian=little_endian))


def time_of(stamp):
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header(stamp, frame):
    return {"stamp": time_of(stamp), "frame_id": frame}


def pose(values, names=("position", "orientation")):
    parts = dict(zip("xyz", values[:3], strict=True)), dict(zip("xyzw", values[3:], strict=True))
    return dict(zip(names, parts, strict=True))


def pose_stamped(stamp, values, frame="world"):
    return "geometry_msgs/msg/PoseStamped", {"header": header(stamp, frame), "pose": pose(values)}


def link(stamp, parent, child, values):
    moved = pose(values, ("translation", "rotation"))
    return {"header": header(stamp, parent), "child_frame_id": child, "transform": moved}


def tf(*links):
    return "tf2_msgs/msg/TFMessage", {"transforms": links}


def detections(stamp, found, frame="world", kind="3D"):
    """`found` holds (class, score, pose)."""
    results = [
        {"results": [{"hypothesis": {"class_id": name, "score": score}, "pose": {"pose": pose(p)}}]}
        for name, score, p in found
    ]
    fields = {"header": header(stamp, frame), "detections": results}
    return f"vision_msgs/msg/Detection{kind}Array", fields


def rigid_bodies(stamp, bodies, frame="world"):
    listed = [{"rigid_body_name": name, "pose": pose(values)} for name, values in bodies.items()]
    return "mocap4r2_msgs/msg/RigidBodies", {"header": header(stamp, frame), "rigidbodies": listed}


def labelled(kind, value):
    return f"std_msgs/msg/{kind}", {"data": value}


def clock(stamp):
    return "rosgraph_msgs/msg/Clock", {"clock": time_of(stamp)}


def camera_info(stamp, frame="world", camera=K, size=(640, 480)):
    fields = {"header": header(stamp, frame), "width": size[0], "height": size[1]}
    return "sensor_msgs/msg/CameraInfo", {**fields, "k": camera.ravel()}


def image(stamp, pixels, encoding, frame="world"):
    height, width = pixels.shape
    fields = {"header": header(stamp, frame), "height": height, "width": width}
    fields |= {"encoding": encoding, "step": pixels.strides[0], "data": pixels.view("u1").ravel()}
    return "sensor_msgs/msg/Image", fields


OTHER = (5.0, 5.0, 5.0, 0.0, 0.0, 0.0, 1.0)


def _with_covariance(type_name):
    return lambda t, p: (type_name, {"header": header(t, "world"), "pose": {"pose": pose(p)}})


# Every type of lab-made pose message: the name that selects the pose, and how to make one.
POSE_TYPES = {
    "PoseStamped": ("", pose_stamped),
    "PoseWithCovarianceStamped": (
        "",
        _with_covariance("geometry_msgs/msg/PoseWithCovarianceStamped"),
    ),
    "Odometry": ("", _with_covariance("nav_msgs/msg/Odometry")),
    "TransformStamped": (
        "",
        lambda t, p: ("geometry_msgs/msg/TransformStamped", link(t, "world", "body", p)),
    ),
    "TFMessage": (
        ":tag:0",
        lambda t, p: tf(link(t, "world", "x", OTHER), link(t, "/world", "tag:0", p)),
    ),
    "UnnamedTFMessage": (
        ":1",
        lambda t, p: tf(link(t, "world", "", OTHER), link(t, "world", "", p)),
    ),
    "PoseArray": (
        ":1",
        lambda t, p: (
            "geometry_msgs/msg/PoseArray",
            {"header": header(t, "world"), "poses": [pose(OTHER), pose(p)]},
        ),
    ),
    "Detection3DArray": (
        ":mug",
        lambda t, p: detections(t, [("bowl", 0.9, OTHER), ("mug", 0.5, p)]),
    ),
    "ClasslessDetection": ("", lambda t, p: detections(t, [("", 0.0, p)])),
    "Detection2DArray": (":mug", lambda t, p: detections(t, [("mug", 0.5, p)], kind="2D")),
    "ArucoMarkers": (
        ":0",
        lambda t, p: (
            "ros2_aruco_interfaces/msg/ArucoMarkers",
            {"header": header(t, "world"), "marker_ids": [7, 0], "poses": [pose(OTHER), pose(p)]},
        ),
    ),
    "RigidBodies": (":mug", lambda t, p: rigid_bodies(t, {"wand": OTHER, "mug": p})),
    "NamedPoseArray": (
        ":mug",
        lambda t, p: (
            "motion_capture_tracking_interfaces/msg/NamedPoseArray",
            {"header": header(t, "world"), "poses": [{"name": "mug", "pose": pose(p)}]},
        ),
    ),
}


def stream(topic, times, make=None, latency=0.0):
    """`make` gives (type, fields) for a stamp; by default a perfect PoseStamped."""
    make = make or (lambda stamp: pose_stamped(stamp, pose_at(stamp)))
    return [Sent(stamp + round(latency * SECOND), topic, *make(stamp)) for stamp in times]


def plain(topic, times, make, frame="world", latency=0.0):
    """PoseStamped messages; `make` gives the pose for a stamp."""
    return stream(topic, times, lambda t: pose_stamped(t, make(t), frame), latency)


def merged(*streams):
    return sorted((sent for each in streams for sent in each), key=lambda sent: sent.arrival)


def healthy(duration=3.0):
    """A perfect estimator at 20 Hz, 0.1 s late, beside a mocap at 100 Hz."""
    truths = stream("/ground_truth", stamps(100, 0, duration))
    return merged(truths, stream("/estimate", stamps(20, 0, duration), latency=0.1))
