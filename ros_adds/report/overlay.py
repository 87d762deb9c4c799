"""The model's outline at both poses, on the camera's picture."""

import base64
import io
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from ros_adds.evaluation.rows import Row
from ros_adds.geometry.matrices import Floats, matrix, placed
from ros_adds.geometry.pose import Pose, compose
from ros_adds.metrics.model import PointModel
from ros_adds.streams.camera import View

TRUE_COLOUR, ESTIMATED_COLOUR = (0, 230, 90), (255, 40, 200)
MOST_PICTURES = 24  # on a page
_SURFACE_POINTS = 20_000
_SHOWN = (480, 360)  # pixels on a page


class Sighting(NamedTuple):
    row: Row
    model: PointModel
    view: View


def draw(picture: Image.Image, sightings: Iterable[Sighting], *, is_rectified: bool) -> Image.Image:
    pixels = np.array(picture)
    for row, model, view in sightings:
        for pose, colour in (
            (row.frame.estimate, ESTIMATED_COLOUR),
            (row.frame.sight.truth, TRUE_COLOUR),
        ):
            _outline(pixels, _projected(model, pose, view, picture.size, is_rectified), colour)
    return Image.fromarray(pixels)


def for_page(picture: Image.Image, sighting: Sighting, *, is_rectified: bool) -> str:
    """The part around the object, as JPEG in base64."""
    row, model, view = sighting
    drawn = draw(picture, [sighting], is_rectified=is_rectified)
    both = [
        _projected(model, p, view, picture.size, is_rectified)
        for p in (row.frame.sight.truth, row.frame.estimate)
    ]
    if len(points := np.concatenate(both)):
        low, high = points.min(axis=0), points.max(axis=0)
        size = np.minimum(
            max(1.6 * np.max((high - low) / _SHOWN), 0.7) * np.array(_SHOWN), picture.size
        )
        corner = ((low + high - size) / 2).clip(0, picture.size - size)
        drawn = drawn.crop((corner[0], corner[1], corner[0] + size[0], corner[1] + size[1]))
    drawn.thumbnail(_SHOWN)
    drawn.save(file := io.BytesIO(), "JPEG", quality=80, subsampling=0)
    return base64.b64encode(file.getvalue()).decode()


@lru_cache(maxsize=100)
def _surface(model: PointModel) -> Floats:
    if model.mesh is not None and model.mesh.areas.sum() > 0:
        return model.mesh.sample(_SURFACE_POINTS)
    return model.points[:: len(model.points) // _SURFACE_POINTS + 1]


def _projected(
    model: PointModel, pose: Pose, view: View, size: tuple[int, int], is_rectified: bool
) -> Floats:
    """The pixels of the points that fall into the picture, which may be scaled."""
    points = placed(matrix(compose(view.T_camera_frame, pose)), _surface(model))
    pixels = view.projection.pixels(points, is_rectified=is_rectified)
    return np.asarray(pixels * np.divide(size, (view.width, view.height)))


def _outline(pixels: np.ndarray, points: Floats, colour: tuple[int, int, int]) -> None:
    """The points' gaps are closed, and the edge of that shape is drawn."""
    from scipy.ndimage import maximum_filter, minimum_filter  # slow to load

    if not len(points):
        return
    closing = 2 * int(2 * np.sqrt(np.prod(np.ptp(points, axis=0) + 1) / len(points))) + 3
    columns, rows = points.astype(int).T
    top, left = max(rows.min() - closing, 0), max(columns.min() - closing, 0)
    part = pixels[top : rows.max() + closing + 1, left : columns.max() + closing + 1]
    shape = np.zeros(part.shape[:2], bool)
    shape[rows - top, columns - left] = True
    shape = minimum_filter(maximum_filter(shape, closing), closing)
    part[shape & ~minimum_filter(shape, 3 + 2 * (pixels.shape[1] // 800))] = colour
