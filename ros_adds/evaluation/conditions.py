"""Under which conditions a frame was taken, and in which direction its estimate is off."""

import math

from ros_adds.evaluation.rows import Frame, Sight, Status
from ros_adds.geometry.pose import IDENTITY, Pose, compose, relative

CONDITIONS = (
    *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s", "turn_deg_s"),
    *("view_azimuth_deg", "view_elevation_deg"),
)


def conditions(frame: Frame) -> list[float | None]:
    """In the order of `CONDITIONS`."""
    sight, has_estimate = frame.sight, frame.status == Status.SCORED
    truth = _in_camera(sight, sight.truth)
    tx, ty, tz = truth[:3]
    distance = None if sight.lacks_camera else math.hypot(tx, ty, tz)
    score = depth = lateral = azimuth = elevation = None
    if distance:
        x, y, z = relative(truth, IDENTITY)[:3]
        azimuth = math.degrees(math.atan2(y, x))
        elevation = math.degrees(math.atan2(z, math.hypot(x, y)))
    if has_estimate and distance:
        x, y, z = _in_camera(sight, frame.estimate)[:3]
        depth = (x * tx + y * ty + z * tz) / distance - distance
        scale = 1 + depth / distance
        lateral = math.hypot(x - scale * tx, y - scale * ty, z - scale * tz)
    if frame.detection and math.isfinite(frame.detection.score):
        score = frame.detection.score or None  # which is what a message without one gives
    return [score, distance, depth, lateral, *(sight.motion or (None, None)), azimuth, elevation]


def _in_camera(sight: Sight, pose: Pose) -> Pose:
    if sight.camera is None or sight.camera.T_camera_frame is IDENTITY:
        return pose
    return compose(sight.camera.T_camera_frame, pose)
