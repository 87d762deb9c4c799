"""The messages of /tf and /tf_static in one input, as the samples of each link."""

from collections.abc import Iterator

import numpy as np

from ros_adds import limits
from ros_adds.geometry import stacks
from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.geometry.stacks import packed
from ros_adds.streams.batches import PoseTable, together
from ros_adds.streams.deliveries import Delivery, Link, Static
from ros_adds.streams.messages import (
    Detection,
    Poses,
)
from ros_adds.streams.plan import TreePlan
from ros_adds.streams.samples import Sampler
from ros_adds.streams.tf_tree import ByLink
from ros_adds.timing.stream_clock import StreamClock
from ros_adds.timing.timeline import Rank, Timeline


class TreeStream:
    """Each link has a clock of its own, so one that is late or on another clock harms no other."""

    def __init__(self, plan: TreePlan, timeline: Timeline) -> None:
        self._plan, self._timeline = plan, timeline
        self._links = ByLink(
            lambda: Sampler(StreamClock(timeline, Rank.LINK, plan.max_latency, plan.offset))
        )
        self._heard: dict[str, Sampler] = {}  # since the last take
        self._static: list[Delivery] = []
        self._latest_static: dict[str, object] = {}
        self._has_dropped_static = False

    @property
    def overflowed(self) -> bool:
        return self._links.overflowed or self._has_dropped_static

    def add(self, message: Poses, arrival: int | None) -> None:
        for each in filter(_is_link, message.detections):
            link = self._heard[each.name] = self._links.sent(each.name)
            link.add(each.stamp, arrival, packed(*each.pose), each.frame)

    def steps(self, table: PoseTable) -> Iterator[object]:
        links = [each for each in table.columns.detections if _has_two_frames(each)]
        for each in links:
            stacks.hide_unusable(poses := table.poses(each))
            if np.isnan(poses).any():
                return map(self.add, table, table.arrivals)
        self._heard |= {each.name: self._links.sent(each.name, len(table)) for each in links}
        return together([self._heard[each.name].steps(table, each) for each in links])

    def add_static(self, message: Poses, arrival: int | None) -> None:
        latest = self._latest_static
        for each in filter(_is_link, message.detections):
            if each.name not in latest and len(latest) >= limits.TREE_FRAMES:
                self._has_dropped_static = True
            elif latest.get(each.name) != (each.pose, each.frame):
                latest[each.name] = each.pose, each.frame
                sample = self._timeline.time_at(arrival), normalised(each.pose), each.frame
                self._static.append((Static(self._plan, each.name), [sample]))

    def take(self, *, final: bool) -> list[Delivery]:
        heard, self._heard = self._heard, {}
        for link in self._links.values.values() if final else ():
            link.clock.flush()
        placed, self._static = self._static, []
        for child, link in (heard | self._links.values if final else heard).items():
            placed += [(Link(self._plan, child), samples) for _, samples in link.take()]
        return placed


def _has_two_frames(transform: Detection) -> bool:
    return transform.name not in ("", transform.frame)


def _is_link(transform: Detection) -> bool:
    return _has_two_frames(transform) and is_usable(transform.pose)
