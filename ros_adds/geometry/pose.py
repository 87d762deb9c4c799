"""Rigid poses as tuples `(x, y, z, qx, qy, qz, qw)`.

Single poses are plain Python, which is many times faster than numpy at this size. `stacks.py`
compiles the same formulas, through the loops at the end of this file.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

Pose = tuple[float, float, float, float, float, float, float]

IDENTITY: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
HIDDEN: Pose = (math.nan,) * 7


def is_usable(pose: Pose) -> bool:
    """False for NaN, infinity, an absurd position, or a quaternion that is no rotation."""
    x, y, z, qx, qy, qz, qw = pose
    size = qx * qx + qy * qy + qz * qz + qw * qw
    return x * x + y * y + z * z < 1e18 and 0.01 < size < 100


def normalised(pose: Iterable[float]) -> Pose:
    x, y, z, qx, qy, qz, qw = pose
    norm = math.sqrt(qx * qx + qy * qy + qz * qz + qw * qw)
    return x, y, z, qx / norm, qy / norm, qz / norm, qw / norm


def same(a: Pose, b: Pose) -> bool:
    """Equal to the bit, but for the quaternion's sign."""
    return a == b or (a[:3] == b[:3] and a[3:] == (-b[3], -b[4], -b[5], -b[6]))


def compose(T_a_b: Pose, T_b_c: Pose) -> Pose:
    if T_b_c is IDENTITY:
        return T_a_b
    if T_a_b is IDENTITY:
        return T_b_c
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
    cx, cy, cz, rx, ry, rz, rw = T_a_c
    return compose((0.0, 0.0, 0.0, -qx, -qy, -qz, qw), (cx - x, cy - y, cz - z, rx, ry, rz, rw))


class Distance(NamedTuple):
    metres: float
    radians: float


def apart(a: Pose, b: Pose) -> Distance:
    """The angle is from 0 to π, whatever the quaternions' lengths."""
    ax, ay, az, x, y, z, w = a
    bx, by, bz, qx, qy, qz, qw = b
    i = w * qx - x * qw - y * qz + z * qy
    j = w * qy + x * qz - y * qw - z * qx
    k = w * qz - x * qy + y * qx - z * qw
    dx, dy, dz, sine = bx - ax, by - ay, bz - az, math.sqrt(i * i + j * j + k * k)
    cosine = abs(w * qw + x * qx + y * qy + z * qz)
    return Distance(math.sqrt(dx * dx + dy * dy + dz * dz), 2 * math.atan2(sine, cosine))


def displacement(move: Pose, centre: Pose, radius: float) -> float:
    """No point of a ball goes further than this, if its frame moves so."""
    metres, radians = apart(centre, compose(move, centre))
    return metres + 2 * math.sin(radians / 2) * radius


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
    xx, yy, zz = 1 - 2 * (y * y + z * z), 1 - 2 * (x * x + z * z), 1 - 2 * (x * x + y * y)
    xy, xz, yz = 2 * (x * y - z * w), 2 * (x * z + y * w), 2 * (y * z - x * w)
    yx, zx, zy = 2 * (x * y + z * w), 2 * (x * z - y * w), 2 * (y * z + x * w)
    return xx, xy, xz, px, yx, yy, yz, py, zx, zy, zz, pz, 0.0, 0.0, 0.0, 1.0


def row(stack: Any, k: int) -> Pose:
    """A stack of one pose stands for any number of them."""
    own = stack[min(k, len(stack) - 1)]
    return own[0], own[1], own[2], own[3], own[4], own[5], own[6]


def put(stack: Any, k: int, values: tuple[float, ...]) -> None:
    for column, value in enumerate(values):
        stack[k, column] = value


def compose_rows(a: Any, b: Any, found: Any) -> None:
    for k in range(len(found)):
        put(found, k, compose(row(a, k), row(b, k)))


def relative_rows(a: Any, b: Any, found: Any) -> None:
    for k in range(len(found)):
        put(found, k, relative(row(a, k), row(b, k)))


def apart_rows(a: Any, b: Any, found: Any) -> None:
    for k in range(len(found)):
        put(found, k, apart(row(a, k), row(b, k)))


def displacement_rows(moves: Any, centre: Pose, radius: float, found: Any) -> None:
    for k in range(len(found)):
        found[k] = displacement(row(moves, k), centre, radius)


def interpolate_rows(poses: Any, places: Any, found: Any) -> None:
    for k, place in enumerate(places):
        before, after = row(poses, int(place)), row(poses, math.ceil(place))
        put(found, k, interpolate(before, after, place % 1) if place % 1 else normalised(before))


def matrix_rows(poses: Any, found: Any) -> None:
    for k in range(len(found)):
        put(found, k, matrix_entries(row(poses, k)))


def hide_unusable_rows(poses: Any) -> None:
    for k in range(len(poses)):
        if not is_usable(row(poses, k)):
            put(poses, k, HIDDEN)
