"""Under which conditions a frame was taken, and in which direction its estimate is off."""

import math

from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import IDENTITY, Pose, apart, compose, relative
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import SECOND

CONDITIONS = (
    *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s", "turn_deg_s"),
    *("view_azimuth_deg", "view_elevation_deg"),
)
_BASELINE = SECOND // 20  # over a shorter one, the mocap's noise passes for speed


def note_truth(row: Row, target: Target, time: int, frame: str | None, truth: Pose) -> None:
    """What the truth alone decides, for a scored or a missed frame."""
    row.frame, row.truth = frame or "", truth
    if not target.keeps_rows:
        row.lacks_camera = bool(target.camera and target.camera.topic)
        return
    if target.camera is not None and len(target.camera.topics(row.frame)) == 1:
        row.camera = target.camera.view(time, row.frame, with_depth=False)
    if target.camera is not None and target.camera.topic and row.camera is None:
        row.lacks_camera = True
        return
    for step in (-_BASELINE, _BASELINE):
        if not isinstance(other := target.truth.at(time + step, frame), LookupFailure):
            here, there = truth, other
            if row.camera and target.camera and row.camera.T_camera_frame is not IDENTITY:
                then = target.camera.view(time + step, row.frame, with_depth=False) or row.camera
                here, there = _in_camera(row, truth), compose(then.T_camera_frame, other)
            metres, radians = apart(here, there)
            row.motion = metres * SECOND / _BASELINE, math.degrees(radians) * SECOND / _BASELINE
            return


def conditions(row: Row, *, has_estimate: bool) -> list[float | None]:
    """In the order of `CONDITIONS`."""
    truth = _in_camera(row, row.truth)
    tx, ty, tz = truth[:3]
    distance = None if row.lacks_camera else math.hypot(tx, ty, tz)
    score = depth = lateral = azimuth = elevation = None
    if distance:
        x, y, z = relative(truth, IDENTITY)[:3]
        azimuth = math.degrees(math.atan2(y, x))
        elevation = math.degrees(math.atan2(z, math.hypot(x, y)))
    if has_estimate and distance:
        x, y, z = _in_camera(row, row.estimate)[:3]
        depth = (x * tx + y * ty + z * tz) / distance - distance
        scale = 1 + depth / distance
        lateral = math.hypot(x - scale * tx, y - scale * ty, z - scale * tz)
    if row.detection and math.isfinite(row.detection.score):
        score = row.detection.score or None  # which is what a message without one gives
    return [score, distance, depth, lateral, *(row.motion or (None, None)), azimuth, elevation]


def _in_camera(row: Row, pose: Pose) -> Pose:
    if row.camera is None or row.camera.T_camera_frame is IDENTITY:
        return pose
    return compose(row.camera.T_camera_frame, pose)
