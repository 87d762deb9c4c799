"""The streams of one input: the node's topics, a bag or a file. Messages in, placed data out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Protocol

from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.settings.schema import UNITS
from ros_adds.streams.batches import Batch, PoseTable, together
from ros_adds.streams.deliveries import Calibration, Delivery, Revoked, Static
from ros_adds.streams.depths import DepthStream
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.ground_truth import BodyStream
from ros_adds.streams.messages import (
    Arrived,
    CameraInfo,
    Clock,
    DepthImage,
    Label,
    Message,
    Origin,
    Poses,
    Source,
)
from ros_adds.streams.plan import BodyPlan, LabelPlan, Plan
from ros_adds.streams.status import StreamStatus
from ros_adds.streams.tf_stream import TreeStream
from ros_adds.timing import SECOND, stamp_of
from ros_adds.timing.timeline import Timeline

_SAME_CLOCK = SECOND


class _Reader(Protocol):
    """Of one origin's poses."""

    def add(self, message: Poses, arrival: int | None) -> None: ...

    def steps(self, table: PoseTable) -> Iterator[object]:
        """Each step adds the next row."""


@dataclass(slots=True)
class _RowByRow:
    take: Callable[[Poses, int | None], None]

    def add(self, message: Poses, arrival: int | None) -> None:
        self.take(message, arrival)

    def steps(self, table: PoseTable) -> Iterator[object]:
        return map(self.take, table, table.arrivals)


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
        self._trees = {tree: TreeStream(tree, timeline) for tree in plan.trees}
        self._depths = {each: DepthStream(each, timeline) for each in plan.depths}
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
