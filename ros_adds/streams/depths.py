"""The depth images of one topic: placed in time, and kept for a moment."""

from collections import deque
from typing import Any

from numpy.typing import NDArray

from ros_adds.streams.messages import DepthImage
from ros_adds.streams.plan import DepthPlan
from ros_adds.timing.stream_clock import StreamClock
from ros_adds.timing.timeline import Rank, Timeline

_BYTES_KEPT, _IMAGES_KEPT = 200_000_000, 1000


class DepthStream:
    def __init__(self, plan: DepthPlan, timeline: Timeline) -> None:
        self._clock = StreamClock(timeline, Rank.LINK, plan.max_latency, plan.offset)
        self._images: deque[DepthImage] = deque()  # until the clock has placed them

    def add(self, image: DepthImage, arrival: int | None) -> None:
        self._images.append(image)
        self._clock.add(image.stamp, arrival)

    def take(self, *, final: bool) -> list[tuple[int, NDArray[Any]]]:
        if final:
            self._clock.flush()
        found = []
        for base, stamps, _, is_wild in self._clock.take():
            own = [(base + stamp, self._images.popleft().pixels) for stamp in stamps]
            found += [] if is_wild else own
        return found


class DepthImages:
    def __init__(self) -> None:
        self._images: deque[tuple[int, NDArray[Any]]] = deque()

    def reach(self, time: int) -> bool:
        return bool(self._images) and self._images[-1][0] >= time

    def nearest(self, time: int, max_gap: int) -> NDArray[Any] | None:
        near = [(abs(t - time), pixels) for t, pixels in self._images if abs(t - time) <= max_gap]
        return min(near, key=lambda each: each[0])[1] if near else None

    def add(self, time: int, pixels: NDArray[Any]) -> None:
        self._images.append((time, pixels))
        while len(self._images) > min(_IMAGES_KEPT, _BYTES_KEPT // pixels.nbytes + 1):
            self._images.popleft()
