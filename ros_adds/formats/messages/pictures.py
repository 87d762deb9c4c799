"""A camera's pictures: which topic has them, and their pixels."""

import io
import re
from collections.abc import Iterable

import numpy as np
from PIL import Image

from ros_adds.errors import InputError
from ros_adds.streams.messages import Picture

_MOST_PIXELS = 100_000_000
# Bytes in a pixel, and which of them give red, green and blue.
_LAYOUTS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "8uc3": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    **dict.fromkeys(["mono8", "8uc1", "bayer8"], (1, [0, 0, 0])),
    **dict.fromkeys(["mono16", "yuv422", "uyvy"], (2, [1, 1, 1])),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], (2, [0, 0, 0])),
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
    return "rect" in topic.lower()


def decoded(picture: Picture) -> Image.Image:
    try:
        if not picture.encoding:
            image = Image.open(io.BytesIO(picture.data), formats=["JPEG", "PNG"])
            if image.width * image.height > _MOST_PIXELS:
                raise ValueError("it is too large")
            return image.convert("RGB")
        size, channels = _LAYOUTS[re.sub(r"bayer_[rgb]{4}", "bayer", picture.encoding.lower())]
        shape, strides = (picture.height, picture.width, size), (picture.step, size, 1)
        pixels = np.ndarray(shape, np.uint8, picture.data, strides=strides)
        if not pixels.size or picture.step < picture.width * size:
            raise ValueError("its size does not match its data")
        return Image.fromarray(np.ascontiguousarray(pixels[..., channels]))
    except (KeyError, ValueError, TypeError, OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"A picture in {picture.encoding or 'compressed form':.30} cannot be drawn on "
            f"({error!r:.60}). Set `image` to a topic in rgb8, bgr8, mono8, JPEG or PNG."
        ) from None
