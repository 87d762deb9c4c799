"""Where a stream hands over what it has placed in time.

Live, that goes straight on. A recording parks it, and hands it over later in the order of time.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from ros_adds.geometry.pose import Pose
from ros_adds.streams.messages import Source
from ros_adds.streams.pose_buffer import PoseBuffer

if TYPE_CHECKING:
    from ros_adds.streams.estimates import Estimate

EstimateSink = Callable[[int, "Estimate"], None]  # takes its time too


class SampleStore(Protocol):
    """A `PoseBuffer`, or what stands in for one."""

    def add(self, time: int, pose: Pose | None, frame: str) -> None: ...

    def extend(self, times: list[int], poses: list[Pose], frames: list[str]) -> None: ...


class Route:
    """This one goes straight on."""

    def to_buffer(self, buffer: PoseBuffer, source: Source | None) -> SampleStore:
        """A link of TF has no `source`."""
        return buffer

    def to_aligner(self, sink: EstimateSink, source: Source) -> EstimateSink:
        return sink


DIRECT = Route()
