"""The streams of one input: the node's topics, a bag or a file. Messages in, placed data out."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ros_adds import limits
from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.settings.schema import UNITS
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.ground_truth import BodyStream
from ros_adds.streams.messages import (
    Arrived,
    CameraInfo,
    Clock,
    DepthImage,
    Detection,
    Label,
    Origin,
    Poses,
    PoseTable,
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
_Reader = Callable[[Any, int | None], None]  # takes a message, and its arrival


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
        by_unit: dict[tuple[Origin, float | None], list[_Reader]] = defaultdict(list)
        for origin, unit, reader in self._connections():
            by_unit[origin, unit].append(reader)
        self._readers: dict[Origin, list[_Reader]] = defaultdict(list)
        for (origin, unit), readers in by_unit.items():
            self._readers[origin] += [partial(_in_unit, unit, readers)] if unit else readers

    def add(
        self, messages: Iterable[Arrived], now: int = 0, *, final: bool = False
    ) -> list[Delivery]:
        """Gives all that is placed in time by now. With `final`, nothing is held back.

        `now` is nanoseconds on a clock that times the wait for messages that would settle a doubt.
        """
        for origin, message, arrival in messages:
            if isinstance(message, Poses):
                for reader in self._readers[origin]:
                    reader(message, arrival)
            elif isinstance(message, PoseTable):
                self._add_table(origin, message)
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
        return self._take(now, final=final)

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
            yield from ((topic, None, links.add) for topic in tree.moving)
            yield from ((topic, None, links.add_static) for topic in tree.static)
        for body, stream in self.bodies.items():
            assert isinstance(body.source, Source)
            origin, add_static = body.source.origin, partial(self._add_static, body)
            yield origin, body.unit, add_static if body.is_static else stream.add
            if origin in body.tree.moving:
                yield from ((topic, body.unit, add_static) for topic in body.tree.static)
        for plan, estimates in self.estimates.items():
            yield plan.source.origin, UNITS.get(plan.settings.estimate_units), estimates.add

    def _add_table(self, origin: Origin, table: PoseTable) -> None:
        """The rows of several streams reach their clocks in turn."""
        bodies = [each for each in self.bodies if getattr(each.source, "origin", None) == origin]
        if len(bodies) == 1 and all(each.source.origin != origin for each in self.estimates):
            unit = bodies[0].unit
            self.bodies[bodies[0]].add_table(table.in_unit(unit) if unit else table)
            return
        for row in table:
            for reader in self._readers[origin]:
                reader(row, None)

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


def _in_unit(unit: float, readers: list[_Reader], message: Poses, arrival: int | None) -> None:
    scaled = message.in_unit(unit)
    for reader in readers:
        reader(scaled, arrival)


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
            link.add(each.stamp, arrival, each.pose, each.frame)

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


def _is_link(transform: Detection) -> bool:
    return transform.name not in ("", transform.frame) and is_usable(transform.pose)
