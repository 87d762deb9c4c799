"""Reads only some links of /tf, where a robot may send dozens at a high rate.

A publisher sends the same names each time. So once a message's shape is known, one call tells that
the next has it too, and the links that are wanted lie at known places.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from struct import Struct, unpack_from
from typing import Any

from ros_adds import limits
from ros_adds.streams.messages import Detection, Poses
from ros_adds.timing import SECOND

_STAMP_BYTES, _POSE_BYTES = 8, 56
_SHAPES_OF_ONE_LENGTH = 20

_Unpack = Callable[..., tuple[Any, ...]]


@dataclass(slots=True)
class _Shape:
    links: list[tuple[str, str, _Unpack]]  # child, parent, and what gives the stamp and the pose
    chosen: list[tuple[str, str, _Unpack]] = field(default_factory=list)
    chosen_from: int = -1  # so many wanted children


class LinkReader:
    """For a TFMessage. The first of each shape is read whole, so that all names are seen."""

    def __init__(
        self,
        read_whole: Callable[[bytes], Any],
        wanted: set[str],
        skipped: set[str],
        *,
        is_ros1: bool,
    ) -> None:
        """`wanted` holds child frames, and may grow. Those that are left out go to `skipped`."""
        self._read_whole, self._is_ros1 = read_whole, is_ros1
        self._wanted, self._skipped = wanted, skipped
        # By a message's length: where the names may lie, and the shape for each set of names.
        self._known: dict[int, dict[str, tuple[_Unpack, dict[object, _Shape]]]] = {}
        self._count = 0

    def read(self, data: bytes) -> Poses:
        for names_in, shapes in self._known.get(len(data), {}).values():
            if shape := shapes.get(names_in(data)):
                break
        else:
            return self._learn(data)
        if shape.chosen_from != len(self._wanted):
            shape.chosen = [link for link in shape.links if link[0] in self._wanted]
            shape.chosen_from = len(self._wanted)
            self._skipped.update({link[0] for link in shape.links} - self._wanted)
        found = []
        for child, parent, unpack in shape.chosen:
            values = unpack(data)
            found.append(Detection(child, parent, values[0] * SECOND + values[1], values[2:]))
        return Poses(found[0].stamp if found else 0, found, are_transforms=True)

    def _learn(self, data: bytes) -> Poses:
        message: Poses = self._read_whole(data)
        if self._count >= limits.TREE_FRAMES:
            return message
        self._count += 1
        order = "<" if self._is_ros1 else "><"[data[1]]
        # The byte order, the number of links, and each name with its length.
        layout, done = ("<4s", 4) if self._is_ros1 else ("<2s2x4s", 8)
        links: list[tuple[str, str, _Unpack]] = []
        for each, (stamp, names, pose) in zip(
            message.detections, self._places(data, order), strict=False
        ):
            for start, end in names:
                layout, done = f"{layout}{start - done}x{end - start}s", end
            values = Struct(f"{order}{stamp}xiI{pose - stamp - _STAMP_BYTES}x7d").unpack_from
            links.append((each.name, each.frame, values))
        layouts = self._known.setdefault(len(data), {})
        if layout in layouts or len(layouts) < _SHAPES_OF_ONE_LENGTH:
            names_in, shapes = layouts.setdefault(layout, (Struct(layout).unpack_from, {}))
            shapes[names_in(data)] = _Shape(links)
        return message

    def _places(self, data: bytes, order: str) -> Iterator[tuple[int, list[tuple[int, int]], int]]:
        """Of each link's stamp, its two names and its pose. CDR aligns from the fifth byte."""
        is_aligned = not self._is_ros1
        at = 8 if is_aligned else 4
        while True:
            stamp, names = at + (4 if self._is_ros1 else 0), []  # ROS 1 has a sequence number
            at = stamp + _STAMP_BYTES
            for _ in ("parent", "child"):
                if is_aligned:
                    at += -at % 4
                names.append((at, at := at + 4 + unpack_from(f"{order}I", data, at)[0]))
            if is_aligned:
                at += (4 - at) % 8
            yield stamp, names, at
            at += _POSE_BYTES
