"""Turns a setting as typed (text, a number or a list) into its value."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose, normalised

Parser = Callable[[object], Any]
_TRUE, _FALSE = ("true", "yes", "y", "on", "1"), ("false", "no", "n", "off", "0")


class Beside(str):
    """A name in a settings file that may be a topic, or else something in that file's folder."""

    folder: Path


def is_path(origin: str) -> bool:
    """Whether it can be nothing else. No topic holds a dot."""
    return bool(re.search(r"\.[A-Za-z]\w*$|^\.\.?/", origin))


def is_none(raw: object) -> bool:
    return raw is None or raw == [] or str(raw).strip().lower() in ("", "none", "null", "~")


def text(raw: object) -> str:
    if not isinstance(raw, str) or not raw.strip():
        raise ValueError("must be one piece of text")
    return raw if isinstance(raw, Beside) else raw.strip()


def optional_topic(raw: object) -> str | None:
    if is_none(raw):
        return None
    return "auto" if text(raw).lower() == "auto" else text(raw)


def frame_name(raw: object) -> str:
    return text(raw).lstrip("/")


def number(low: float, high: float, *, above: bool = False, whole: bool = False) -> Parser:
    def parse(raw: object) -> float:
        value = _as_number(raw)
        if not low <= value <= high or (above and value == low) or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"must be {kind} {range_in_words(low, high, above=above)}")
        return int(value) if whole else value

    return parse


def range_in_words(low: float, high: float, *, above: bool) -> str:
    start = f"above {low:,.10g} and up" if above else f"from {low:,.10g}"
    return f"{start} to {high:,.10g}"


def boolean(raw: object) -> bool:
    word = str(raw).strip().lower()
    if word not in _TRUE + _FALSE:
        raise ValueError("must be true or false")
    return word in _TRUE


def choice(*options: str) -> Parser:
    def parse(raw: object) -> str:
        word = str(raw).strip().lower()
        if word not in options:
            raise ValueError(f"must be one of {', '.join(options)}")
        return word

    return parse


def words(raw: object) -> list[str]:
    """The items of a list, or of one string such as `a b`, `a, b` or `[a, b]`."""
    items = raw if isinstance(raw, list | tuple) else [raw]
    if len(items) != 1 or ".json:" in str(items[0]):
        return [str(item).strip(" ,[]") for item in items]
    return re.findall(r"[^\s,;\[\]()'\"]+", str(items[0]))


def several(parse_one: Parser) -> Parser:
    def parse(raw: object) -> tuple[Any, ...]:
        items = tuple(parse_one(word) for word in words(raw))
        if not items or len(set(items)) < len(items):
            raise ValueError("must list at least one name, and none twice")
        return items

    return parse


def pose(raw: object) -> Pose:
    if is_none(raw):
        return IDENTITY
    numbers = [_as_number(word) for word in words(raw)]
    if len(numbers) != 7 or not all(abs(value) < 1e9 for value in numbers):
        raise ValueError("must be seven numbers: x y z qx qy qz qw")
    if abs(math.hypot(*numbers[3:]) - 1) > 0.02:
        raise ValueError("must end in a quaternion of length 1: x y z qx qy qz qw")
    return normalised(numbers)


def tolerance(raw: object) -> tuple[float, ...]:
    widths = [_as_number(word) for word in words(raw)]
    if len(widths) == 2:
        widths = [widths[0]] * 3 + [widths[1]] * 3
    if len(widths) != 6 or not all(1e-9 < width < 1e9 for width in widths):
        raise ValueError(
            "must be six numbers above 0, metres along x, y and z and then degrees about them, or "
            "one of each kind"
        )
    if min(widths[:3]) > 1:  # no gripper is that wide in every direction
        raise ValueError("must give its lengths in metres")
    return tuple(widths)


def tolerance_centre(raw: object) -> tuple[float, ...]:
    numbers = [0.0] * 6 if is_none(raw) else [_as_number(word) for word in words(raw)]
    is_near = all(abs(n) < 1 for n in numbers[:3]) and all(abs(n) < 180 for n in numbers[3:])
    if len(numbers) != 6 or not is_near:
        raise ValueError("must be six numbers: metres along x, y and z, then degrees about them")
    return tuple(numbers)


def still_pose(source: str) -> Pose | None:
    """The pose, where a source is given as numbers."""
    numbers = words(source)
    if len(numbers) < 2 or any(math.isnan(_as_number(word)) for word in numbers):
        return None
    return pose(numbers)


def source_or_pose(raw: object) -> str:
    source = text(" ".join(words(raw)) if isinstance(raw, list | tuple) else raw)
    still_pose(source)  # which refuses wrong numbers
    return source


def column_names(raw: object) -> tuple[str, ...]:
    listed = " ".join(map(str, raw)) if isinstance(raw, list | tuple) else str(raw)
    return tuple(words(re.sub(r"(?<=\w) ?[\[(](\w+)[\])]", r"_\1", listed.lower())))


def samples(raw: object) -> int | str:
    if str(raw).strip().lower() == "auto":
        return "auto"
    return int(number(0, limits.MODEL_POINTS, whole=True)(raw))


def _as_number(raw: Any) -> float:
    try:
        return math.nan if isinstance(raw, bool) else float(raw)
    except (TypeError, ValueError, OverflowError):
        return math.nan
