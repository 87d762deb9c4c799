"""Where points fall in a camera's images, by the conventions of ROS's image_geometry."""

import math
from functools import lru_cache

import numpy as np

from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.streams.messages import FISHEYES, Lens

_PINHOLES = ("plumb_bob", "rational_polynomial", "")
_ANGLES = np.radians(np.arange(0, 180, 0.1))
_SLACK = 1.2  # on the radius of the image's corners, for tangential distortion


class Projection:
    """Points are in the frame of the rectified camera, and pixels count from the image's corner."""

    def __init__(self, K: Floats, size: tuple[int, int], lens: Lens | None) -> None:
        self._K, self._size, self._lens = K, size, lens
        self._widest = math.atan(_corner_radius(K, size))  # from the axis, in either image
        self.is_exact = not lens or lens.model in FISHEYES + _PINHOLES or not any(lens.D)
        if lens:
            self._raw_K, self._R = np.reshape(lens.K, (3, 3)), np.reshape(lens.R, (3, 3))
            self._lens_limit = _widest_angle(lens, _corner_radius(self._raw_K, size))
            tilt = math.acos(np.clip(self._R[2, 2], -1, 1))
            self._widest = max(self._widest, self._lens_limit + tilt)

    def pixels(self, points: Floats, *, is_rectified: bool) -> Floats:
        """Of those points that fall into the image."""
        if self._lens and not is_rectified:
            points = points @ self._R  # the inverse turn, back to the camera as it is mounted
            points = points[points[:, 2] > math.cos(self._lens_limit) * lengths(points)]
            rays, K = distorted(points, self._lens), self._raw_K
        else:
            points = points[points[:, 2] > 0]
            rays, K = points[:, :2] / points[:, 2:], self._K
        pixels = rays @ K[:2, :2].T + K[:2, 2] + 0.5
        return np.asarray(pixels[((pixels >= 0) & (pixels < self._size)).all(axis=1)])

    def shows_any(self, points: Floats) -> bool:
        """In either image, since an estimator may work on the raw one."""
        if len(self.pixels(points, is_rectified=True)):
            return True
        return self._lens is not None and len(self.pixels(points, is_rectified=False)) > 0

    def may_show(self, centre: Floats, radius: float) -> bool:
        """A quick test, which is false only of a ball that lies outside both images."""
        if (distance := math.hypot(*centre)) <= radius:
            return True
        off_axis = math.atan2(math.hypot(*centre[:2]), centre[2])
        return off_axis - math.asin(radius / distance) <= self._widest


@lru_cache(maxsize=64)
def projection(K: tuple[float, ...], size: tuple[int, int], lens: Lens | None) -> Projection:
    """Built once for each calibration."""
    return Projection(np.reshape(K, (3, 3)), size, lens)


def distorted(points: Floats, lens: Lens) -> Floats:
    """On the plane at z = 1, by OpenCV's models, which are those of ROS."""
    k1, k2, p1, p2, k3, k4, k5, k6 = [*lens.D, *[0.0] * 8][:8]
    if lens.model in FISHEYES:
        radius = np.hypot(points[:, :1], points[:, 1:2]) + 1e-12
        angle = np.arctan2(radius, points[:, 2:])
        bent = angle * np.polyval([p2, p1, k2, k1, 1], angle**2)
        return np.asarray(points[:, :2] * bent / radius)
    rays = points[:, :2] / points[:, 2:]
    r2 = np.sum(rays**2, axis=1, keepdims=True)
    radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
    tangential = 2 * rays.prod(axis=1, keepdims=True) * [p1, p2] + (r2 + 2 * rays**2) * [p2, p1]
    return np.asarray(rays * radial + tangential)


def _corner_radius(K: Floats, size: tuple[int, int]) -> float:
    corners = np.array([(x, y) for x in (0, size[0]) for y in (0, size[1])]) - 0.5 - K[:2, 2]
    return float(np.hypot(*np.linalg.solve(K[:2, :2], corners.T)).max())


def _widest_angle(lens: Lens, corner_radius: float) -> float:
    """Further out, a lens's polynomial may turn back and bring far points into the image."""
    angles = _ANGLES if lens.model in FISHEYES else _ANGLES[math.radians(89) > _ANGLES]
    points = np.column_stack([np.sin(angles), np.zeros(len(angles)), np.cos(angles)])
    radii = distorted(points, lens)[:, 0]
    # Not the first dip: a rational model may have a tiny one where a pole and a zero nearly cancel.
    highest = np.maximum.accumulate(np.minimum(radii[:-2], np.minimum(radii[1:-1], radii[2:])))
    return float(angles[2:][np.argmax(highest.clip(max=_SLACK * corner_radius))])
