"""A camera's pictures: which topic has them, and their pixels."""

import io
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ros_adds.errors import InputError
from ros_adds.formats.messages.depths import MOST_PIXELS
from ros_adds.streams.messages import Picture

_PLANAR = ("nv12", "nv21")  # a plane of brightness, and half as many rows of colour
# Bytes in a sample, samples in a pixel, and which of them give red, green and blue, or grey.
_LAYOUTS = {
    "rgb8": (1, 3, [0, 1, 2]),
    **dict.fromkeys(["bgr8", "8uc3"], (1, 3, [2, 1, 0])),
    "rgba8": (1, 4, [0, 1, 2]),
    "bgra8": (1, 4, [2, 1, 0]),
    "rgb16": (2, 3, [0, 1, 2]),
    "bgr16": (2, 3, [2, 1, 0]),
    "rgba16": (2, 4, [0, 1, 2]),
    "bgra16": (2, 4, [2, 1, 0]),
    **dict.fromkeys(["mono8", "8uc1", "bayer8", *_PLANAR], (1, 1, [0])),
    **dict.fromkeys(["mono16", "16uc1", "bayer16"], (2, 1, [0])),
    **dict.fromkeys(["yuv422", "uyvy"], (1, 2, [1])),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], (1, 2, [0])),
}


def picture_topic(camera_info: str, topics: Iterable[str]) -> str | None:
    """Of the topics of pictures, the best one in the CameraInfo's namespace."""
    place = camera_info.rpartition("/")[0] + "/"
    own = {
        t: t.removeprefix(place).removesuffix("/compressed").lower()
        for t in topics
        if t.startswith(place)
    }
    fitting = [
        t for t, name in own.items() if not re.search("/|depth|disparity|mask|debug|overlay", name)
    ]
    return min(
        fitting, key=lambda t: ("color" not in own[t], "rect" not in own[t], t), default=None
    )


def is_rectified(topic: str) -> bool:
    return bool(re.search("(?<![a-z])rect|Rect|RECT", topic))  # not "direct" or "unrectified"


def decoded(picture: Picture) -> Image.Image:
    try:
        if picture.encoding:
            pixels = _samples(picture)
        else:
            image = Image.open(io.BytesIO(picture.data), formats=["JPEG", "PNG"])
            if image.width * image.height > MOST_PIXELS:
                raise ValueError("it is too large")
            pixels = np.asarray(image if image.mode.startswith("I") else image.convert("RGB"))
        return Image.fromarray(_in_8_bits(pixels)).convert("RGB")
    except (KeyError, ValueError, TypeError, OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"A picture in {picture.encoding or 'compressed form':.30} cannot be drawn on "
            f"({error!r:.60}). Set `image` to a topic in rgb8, bgr8, mono8, JPEG or PNG."
        ) from None


def _samples(picture: Picture) -> NDArray[Any]:
    encoding = re.sub(r"bayer_[rgb]{4}", "bayer", picture.encoding.lower())
    size, count, channels = _LAYOUTS[encoding]
    height, width, step = picture.height, picture.width, picture.step
    rows = height * 3 // 2 if encoding in _PLANAR else height
    if encoding in _PLANAR and step * height == width * rows == len(picture.data):
        step = width  # the driver made `step` times `height` the size of both planes
    if not (0 < width * size * count <= step and 0 < rows * step <= len(picture.data)):
        raise ValueError("its size does not match its data")
    dtype = f"{'>' if picture.is_bigendian else '<'}u{size}"
    strides = (step, size * count, size)
    pixels = np.ndarray((height, width, count), dtype, picture.data, strides=strides)
    return pixels[..., channels if len(channels) > 1 else channels[0]]


def _in_8_bits(pixels: NDArray[Any]) -> NDArray[Any]:
    """No message says how many of 16 bits its sensor fills, so the brightest part becomes white."""
    if pixels.itemsize > 1:
        white = max(float(np.percentile(pixels[::3, ::3], 99.9)), 1)  # not a few hot pixels
        pixels = np.minimum(pixels * np.float32(255 / white), 255).round()
    return np.ascontiguousarray(pixels, np.uint8)
