"""Rigid poses as tuples `(x, y, z, qx, qy, qz, qw)`.

Single poses are plain Python, which is many times faster than numpy at this size.
"""

import math
from typing import Any, NamedTuple

Pose = tuple[float, float, float, float, float, float, float]

IDENTITY: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def is_usable(pose: Pose) -> bool:
    """False for NaN, infinity, an absurd position, or a quaternion that is no rotation."""
    x, y, z, qx, qy, qz, qw = pose
    return x * x + y * y + z * z < 1e18 and 0.01 < qx * qx + qy * qy + qz * qz + qw * qw < 100


def normalised(pose: Any) -> Pose:
    x, y, z, qx, qy, qz, qw = pose
    norm = math.sqrt(qx * qx + qy * qy + qz * qz + qw * qw)
    return x, y, z, qx / norm, qy / norm, qz / norm, qw / norm


def same(a: Pose, b: Pose) -> bool:
    """Equal to the bit, but for the quaternion's sign."""
    return a == b or (a[:3] == b[:3] and a[3:] == (-b[3], -b[4], -b[5], -b[6]))


def compose(T_a_b: Pose, T_b_c: Pose) -> Pose:
    if T_b_c is IDENTITY:
        return T_a_b
    px, py, pz, x, y, z, w = T_a_b
    vx, vy, vz, qx, qy, qz, qw = T_b_c
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (
        px + vx + w * tx + y * tz - z * ty,
        py + vy + w * ty + z * tx - x * tz,
        pz + vz + w * tz + x * ty - y * tx,
        w * qx + x * qw + y * qz - z * qy,
        w * qy - x * qz + y * qw + z * qx,
        w * qz + x * qy - y * qx + z * qw,
        w * qw - x * qx - y * qy - z * qz,
    )


def relative(T_a_b: Pose, T_a_c: Pose) -> Pose:
    """T_b_c: the second pose as seen from the first."""
    if T_a_b is IDENTITY:
        return T_a_c
    x, y, z, qx, qy, qz, qw = T_a_b
    shifted = (T_a_c[0] - x, T_a_c[1] - y, T_a_c[2] - z, *T_a_c[3:])
    return compose((0.0, 0.0, 0.0, -qx, -qy, -qz, qw), shifted)


def turn_angle(pose: Pose) -> float:
    """Radians by which the pose turns, from 0 to π, whatever its quaternion's length."""
    return 2 * math.atan2(math.hypot(*pose[3:6]), abs(pose[6]))


class Distance(NamedTuple):
    metres: float
    radians: float


def apart(a: Pose, b: Pose) -> Distance:
    return Distance(math.dist(a[:3], b[:3]), turn_angle(relative(a, b)))


def interpolate(a: Pose, b: Pose, share: float) -> Pose:
    """Linear in position and slerp in rotation, the short way round."""
    ax, ay, az, aqx, aqy, aqz, aqw = normalised(a)
    bx, by, bz, bqx, bqy, bqz, bqw = normalised(b)
    cosine = aqx * bqx + aqy * bqy + aqz * bqz + aqw * bqw
    keep, take = 1 - share, share
    if abs(cosine) < 1 - 1e-14:
        angle = math.acos(abs(cosine))
        sine = math.sin(angle)
        keep, take = math.sin(keep * angle) / sine, math.sin(take * angle) / sine
    if cosine < 0:
        take = -take
    return (
        ax + (bx - ax) * share,
        ay + (by - ay) * share,
        az + (bz - az) * share,
        keep * aqx + take * bqx,
        keep * aqy + take * bqy,
        keep * aqz + take * bqz,
        keep * aqw + take * bqw,
    )


def matrix_entries(pose: Pose) -> tuple[float, ...]:
    """The 4x4 matrix of a pose with a unit quaternion, row by row."""
    px, py, pz, x, y, z, w = pose
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), px)
        + (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), py)
        + (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pz)
        + (0.0, 0.0, 0.0, 1.0)
    )
