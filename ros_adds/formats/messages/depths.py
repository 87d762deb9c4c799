"""The pixels of depth images: raw, or as image_transport's compressedDepth packs them."""

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError, load_library

MOST_PIXELS = 100_000_000
_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_HEADER = struct.Struct("<4xff")  # an enum, and the two terms of the inverse depth


def raw_depth(
    encoding: str, is_big: int, shape: tuple[int, int], step: int, data: bytes
) -> NDArray[Any]:
    dtype = np.dtype((">" if is_big else "<") + _type_of(encoding))
    if not 0 < shape[1] * dtype.itemsize <= step or not 0 < shape[0] * step <= len(data):
        raise InputError("a depth image's size does not match its data. Mend its publisher.")
    return np.ndarray(shape, dtype, data, strides=(step, dtype.itemsize))


def compressed_depth(form: str, data: bytes) -> NDArray[Any]:
    """`form` is the message's `format`, such as `16UC1; compressedDepth png`."""
    encoding, _, packing = (part.strip() for part in form.partition(";"))
    if packing == "compressedDepth rvl":
        raise InputError(
            "depth in RVL is not read. Set the publisher's compressedDepth `format` to png, or "
            "unpack the topic with `ros2 run image_transport republish`."
        )
    if packing not in ("compressedDepth", "compressedDepth png"):
        raise InputError(
            f"depth must be raw or compressedDepth, not {form!r:.60}. Set `depth` to such a topic."
        )
    is_inverse = _type_of(encoding) == "f4"
    pixels = _png(data[_HEADER.size :])
    if not is_inverse:
        return pixels
    a, b = _HEADER.unpack_from(data)
    if not (0 < a < np.inf and -np.inf < b < 1):  # the encoder's b is 1 - a / the greatest depth
        raise InputError("a compressedDepth image has no valid header. Mend its publisher.")
    metres = np.full(pixels.shape, np.nan, np.float32)
    np.divide(a, pixels.astype(np.float32) - b, out=metres, where=pixels > 0)
    return metres


def _type_of(encoding: str) -> str:
    if encoding not in _TYPES:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {encoding!r:.40}.")
    return _TYPES[encoding]


def _png(data: bytes) -> NDArray[np.uint16]:
    pillow = load_library("PIL.Image", "pillow")
    try:
        image = pillow.open(io.BytesIO(data), formats=["PNG"])
        if not image.mode.startswith("I") or image.width * image.height > MOST_PIXELS:
            raise ValueError
        image.load()
        return np.asarray(image, np.uint16)
    except (ValueError, OSError, SyntaxError, pillow.DecompressionBombError):
        raise InputError(
            "a compressedDepth image holds no whole PNG of 16-bit grey. Mend its publisher."
        ) from None
