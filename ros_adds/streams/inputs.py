"""The streams of one input: the node's topics, a bag or a file. Messages in, placed data out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ros_adds import limits
from ros_adds.geometry import stacks
from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.geometry.stacks import packed
from ros_adds.settings.schema import UNITS
from ros_adds.streams.batches import Batch, PoseTable, together
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.ground_truth import BodyStream
from ros_adds.streams.messages import (
    Arrived,
    CameraInfo,
    Clock,
    DepthImage,
    Detection,
    Label,
    Message,
    Origin,
    Poses,
    Source,
)
from ros_adds.streams.plan import BodyPlan, DepthPlan, EstimatePlan, LabelPlan, Plan, TreePlan
from ros_adds.streams.samples import Sampler
from ros_adds.streams.status import StreamStatus
from ros_adds.streams.tf_tree import ByLink
from ros_adds.timing import SECOND, stamp_of
from ros_adds.timing.stream_clock import StreamClock
from ros_adds.timing.timeline import Rank, Timeline


class Link(NamedTuple):
    tree: TreePlan
    child: str


class Static(NamedTuple):
    owner: TreePlan | BodyPlan
    child: str


class Calibration(NamedTuple):
    topic: str


class Revoked(NamedTuple):
    """Its items are the times from and to which the body's samples do not count after all."""

    body: BodyPlan


Address = BodyPlan | EstimatePlan | DepthPlan | LabelPlan | Link | Static | Calibration | Revoked
Delivery = tuple[Address, Any]  # `Samples`, or else a list of tuples that each begin with a time

_SAME_CLOCK = SECOND


class _Reader(Protocol):
    """Of one origin's poses."""

    def add(self, message: Poses, arrival: int | None) -> None: ...

    def steps(self, table: PoseTable) -> Iterator[object]:
        """Each step adds the next row."""


class _RowByRow:
    def __init__(self, add: Callable[[Poses, int | None], None]) -> None:
        self.add: Any = add

    def steps(self, table: PoseTable) -> Iterator[object]:
        return map(self.add, table, table.arrivals)


class Streams:
    def __init__(self, plan: Plan) -> None:
        self.timeline = timeline = Timeline()
        self.bodies = {
            body: BodyStream(body, body.source, timeline)
            for body in plan.bodies
            if isinstance(body.source, Source)
        }
        self.estimates = {
            each: EstimateStream(each, timeline, self.bodies.get(each.truth))
            for each in plan.estimates
        }
        self._trees = {tree: _TreeStream(tree, timeline) for tree in plan.trees}
        self._depths = {each: _DepthStream(each, timeline) for each in plan.depths}
        self._calibrations: dict[str, CameraInfo] = {}
        self._labels = dict.fromkeys(plan.labels, (0, ""))  # the latest, with its segment
        self._placed: list[Delivery] = []
        # By origin, and by the unit in which the readers take its positions.
        self._readers: dict[Origin, dict[float | None, list[_Reader]]] = {}
        for origin, unit, reader in self._connections():
            self._readers.setdefault(origin, {}).setdefault(unit, []).append(reader)

    def add(
        self, messages: Iterable[Arrived], now: int = 0, *, final: bool = False
    ) -> list[Delivery]:
        """Gives all that is placed in time by now. With `final`, nothing is held back.

        `now` is nanoseconds on a clock that times the wait for messages that would settle a doubt.
        """
        for each in messages:
            self._add(*each)
        return self._take(now, final=final)

    def add_batch(self, batch: Batch) -> list[Delivery]:
        """Names are picked once for a table, but its rows reach their clocks in their turns."""
        sources: list[Iterator[object]] = [starmap(self._add, batch.singles)]
        for origin, table in batch.tables:
            steps = [
                reader.steps(scaled)
                for unit, readers in self._readers[origin].items()
                for scaled in [table.in_unit(unit) if unit else table]
                for reader in readers
            ]
            sources.append(together(steps))
        for turn in batch.turns:
            next(sources[turn])
        return self._take(0, final=False)

    def reset(self) -> None:
        """Forget the sources' names, and that their clocks have parted."""
        for body in self.bodies.values():
            body.selector.forget()
        for stream in self.estimates.values():
            stream.reset()

    def status(self) -> StreamStatus:
        return StreamStatus(
            {plan: stream.status() for plan, stream in self.estimates.items()},
            {plan: stream.status() for plan, stream in self.bodies.items()},
            any(tree.overflowed for tree in self._trees.values()),
            self.timeline.segment,
        )

    def _add(self, origin: Origin, message: Message, arrival: int | None) -> None:
        if isinstance(message, Poses):
            for unit, readers in self._readers[origin].items():
                scaled = message.in_unit(unit) if unit else message
                for reader in readers:
                    reader.add(scaled, arrival)
        elif isinstance(message, CameraInfo):
            self._add_calibration(str(origin), message, arrival)
        elif isinstance(message, Label):
            for labels in (each for each in self._labels if each.origin == origin):
                self._add_label(labels, message, arrival)
        elif isinstance(message, Clock):
            self.timeline.follow_clock(message.stamp)
        elif isinstance(message, DepthImage):
            for plan, images in self._depths.items():
                if plan.topic == origin:
                    images.add(message, arrival)

    def _take(self, now: int, *, final: bool) -> list[Delivery]:
        placed, self._placed = self._placed, []
        for depth, images in self._depths.items():
            placed.append((depth, images.take(final=final)))
        for body, stream in self.bodies.items():
            placed += [(body, samples) for samples in stream.take(now, final=final)]
            placed.append((Revoked(body), stream.revoked()))
        for tree in self._trees.values():
            placed += tree.take(final=final)
        for plan, each in self.estimates.items():
            estimates = each.take(now, final=final)
            placed += [(Revoked(plan.truth), each.out_of_step()), (plan, estimates)]
        return [each for each in placed if each[1]]

    def _connections(self) -> Iterator[tuple[Origin, float | None, _Reader]]:
        for tree, links in self._trees.items():
            yield from ((topic, None, links) for topic in tree.moving)
            yield from ((topic, None, _RowByRow(links.add_static)) for topic in tree.static)
        for body, stream in self.bodies.items():
            assert isinstance(body.source, Source)
            origin, add_static = body.source.origin, _RowByRow(partial(self._add_static, body))
            yield origin, body.unit, add_static if body.is_static else stream
            if origin in body.tree.moving:
                yield from ((topic, body.unit, add_static) for topic in body.tree.static)
        for plan, estimates in self.estimates.items():
            yield (
                plan.source.origin,
                UNITS.get(plan.settings.estimate_units),
                _RowByRow(estimates.add),
            )

    def _add_static(self, body: BodyPlan, message: Poses, arrival: int | None) -> None:
        for each in self.bodies[body].selector.pick(message):
            if is_usable(each.pose):
                sample = self.timeline.time_at(arrival), normalised(each.pose), each.frame
                self._placed.append((Static(body, each.name), [sample]))

    def _add_calibration(self, topic: str, message: CameraInfo, arrival: int | None) -> None:
        if (info := replace(message, stamp=0)) != self._calibrations.get(topic):
            self._calibrations[topic] = info
            self._placed.append((Calibration(topic), [(self.timeline.time_at(arrival), info)]))

    def _add_label(self, plan: LabelPlan, label: Label, arrival: int | None) -> None:
        """Without a stamp it holds from its arrival, whatever clock the receiver is on."""
        timeline, stamp = self.timeline, label.stamp or arrival or 0
        if (latest := (timeline.segment, label.text)) == self._labels[plan]:
            return
        if not (label.stamp or timeline.segments or self._labels[plan][1]):
            stamp = 0  # the first, before any pose has shown a clock
        elif not label.stamp and timeline.segments:
            by_streams = plan.offset.from_truth(stamp_of(timeline.time_at(arrival)))
            stamp = stamp if abs(stamp - by_streams) < _SAME_CLOCK else by_streams
        self._labels[plan] = latest
        self._placed.append((plan, [(timeline.segment, stamp, label.text)]))


class _DepthStream:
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


class _TreeStream:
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
                return _RowByRow(self.add).steps(table)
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
