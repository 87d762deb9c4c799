"""Many messages of a recording at once, with those that are alike as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.streams.messages import Arrived, Detection, Origin, Poses


@dataclass(slots=True)
class PoseTable:
    """Messages that differ only in their numbers."""

    columns: Poses  # each of whose stamps, scores and numbers of a pose may be an array
    arrivals: Sequence[int | None]

    def __len__(self) -> int:
        return len(self.arrivals)

    def __iter__(self) -> Iterator[Poses]:
        own = self.columns
        detections = [
            map(
                Detection,
                *(repeat(each.name), repeat(each.frame), self.listed(each.stamp)),
                zip(*map(self.listed, each.pose), strict=True),
                self.listed(each.score),
            )
            for each in own.detections
        ]
        rows = zip(*detections, strict=True) if detections else repeat(())
        stamps = self.listed(own.stamp)
        return map(Poses, stamps, map(list, rows), repeat(own.are_transforms), repeat(own.unit))

    def listed(self, column: Any) -> list[Any]:
        return list(column.tolist()) if isinstance(column, np.ndarray) else [column] * len(self)

    def poses(self, detection: Detection) -> Floats:
        """Nx7, of one of the detections in `columns`."""
        poses = np.empty((len(self), 7))
        for axis, column in enumerate(detection.pose):
            poses[:, axis] = column
        return poses

    def in_unit(self, unit: float) -> "PoseTable":
        return replace(self, columns=self.columns.in_unit(unit))


class Batch(NamedTuple):
    singles: list[Arrived]
    tables: list[tuple[Origin, PoseTable]]
    turns: list[int]  # for each message in order: 0 for a single one, or else its table, from 1

    @classmethod
    def of(cls, singles: list[Arrived]) -> "Batch":
        return cls(singles, [], [0] * len(singles))


def together(steps: list[Iterator[Any]]) -> Iterator[object]:
    """One step of this is one of each."""
    return steps[0] if len(steps) == 1 else zip(repeat(None), *steps)


def row_by_row(parts: Iterable[Poses | PoseTable]) -> Iterator[Poses]:
    return chain.from_iterable(each if isinstance(each, PoseTable) else [each] for each in parts)
