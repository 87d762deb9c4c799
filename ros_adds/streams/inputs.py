"""The streams that a configuration needs, and which topic feeds which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import partial
from typing import Any

from ros_adds.errors import InputError
from ros_adds.metrics.table import Needs
from ros_adds.settings.schema import AUTO, UNITS, Settings
from ros_adds.settings.values import still_pose
from ros_adds.streams.camera import Calibrations, Camera, DepthImages
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.ground_truth import GroundTruthStream
from ros_adds.streams.lookup import TruthLookup
from ros_adds.streams.messages import POSE_KINDS, Detection, Kind, Message, Poses, Sample, Source
from ros_adds.streams.pose_buffer import PoseBuffer
from ros_adds.streams.routes import DIRECT, Route
from ros_adds.streams.tf_tree import TfTree
from ros_adds.timing import SECOND, nanoseconds
from ros_adds.timing.clock_offset import ClockOffset
from ros_adds.timing.timeline import Timeline

Sink = Callable[[Any, int | None], None]  # takes a message of its topic's kind, and its arrival
Resolver = Callable[[str], Source]  # a source as typed, to its full topic name


class Inputs:
    """Knows which topic feeds what, and which kinds of message each topic may carry.

    Ask it for the streams first, and then call `begin`.
    """

    def __init__(self, everyone: Iterable[Settings], resolve: Resolver, lookahead: int) -> None:
        """`lookahead` is the nanoseconds that the buffers keep beyond what the settings need."""
        self.resolve, self.lookahead = resolve, lookahead
        self.tf: set[str] = set()  # the topics of the frame trees
        self.tf_static: set[str] = set()
        self.kinds: dict[str, Set[Kind]] = {}
        self.roles: dict[str, str] = {}  # the setting that names each topic; TF as such has none
        self.columns: dict[str, tuple[str, ...]] = {}  # of the sources that are tables
        self.estimates: list[EstimateStream] = []
        self.ground_truths: dict[tuple[object, ...], GroundTruthStream] = {}
        self.depths: dict[tuple[str, ClockOffset], DepthImages] = {}  # by topic and time offset
        self.calibrations = Calibrations()
        self.seeks_cameras = False  # whether any CameraInfo topic may be the right one
        self.named_frames: set[str] = set()  # those that settings put in place of a frame_id
        self._sinks: dict[str, list[Sink]] = defaultdict(list)
        self._scalers: dict[str, _Scaler] = {}
        self._trees: dict[tuple[object, ...], TfTree] = {}
        for settings in everyone:
            self._tree(settings)
            named = (settings.estimate_frame, settings.ground_truth_frame)
            self.named_frames.update(filter(None, named))

    @property
    def trees(self) -> Iterable[TfTree]:
        return self._trees.values()

    def begin(self, route: Route = DIRECT) -> Timeline:
        """An input begins: the node's topics, or one of several bags and files."""
        self.timeline = timeline = Timeline()
        self.calibrations.begin(timeline)
        for stream in self._streams():
            stream.begin(timeline, route)
        for depth in self.depths.values():
            depth.begin(timeline)
        return timeline

    def add(self, topic: str, message: Message | Sample, arrival: int | None) -> None:
        """`arrival` is nanoseconds on the receiver's clock, or the record time in a bag."""
        for sink in self._sinks[topic]:
            sink(message, arrival)

    def add_rows(self, topic: str, samples: list[Sample]) -> None:
        """Many rows of a file that `takes_samples`."""
        for stream in self.ground_truths.values():
            if stream.source.topic == topic:
                stream.add_rows(samples)

    def takes_samples(self, topic: str) -> bool:
        """Whether a `Sample` may stand in for `Poses` on that topic."""
        unscaled = [stream.add for stream in self.ground_truths.values()]
        return bool(self._sinks[topic]) and all(sink in unscaled for sink in self._sinks[topic])

    def sources_on_tf(self) -> list[Source]:
        streams: list[GroundTruthStream | EstimateStream] = [
            *self.ground_truths.values(),
            *self.estimates,
        ]
        return [each.source for each in streams if each.source.topic in self.tf | self.tf_static]

    def expire(self, now: int) -> None:
        """Let go of what has been held back for long enough. `now` times the wait."""
        for truth in self.ground_truths.values():
            truth.expire(now)
        for stream in self.estimates:
            stream.expire(now)

    def flush(self) -> None:
        """The input has ended, so nothing is held back any longer."""
        for stream in self._streams():
            stream.flush()
        for depth in self.depths.values():
            depth.flush()

    def clear(self) -> None:
        """Forget what was read, to read it again."""
        self.calibrations.by_topic.clear()
        for stream in self._streams():
            stream.clear()

    def prune(self, now: int) -> None:
        for truth in self.ground_truths.values():
            truth.buffer.prune()
        for tree in self.trees:
            tree.prune(now)

    def forget_names(self) -> None:
        for truth in self.ground_truths.values():
            truth.forget_names()
        for stream in self.estimates:
            stream.forget_names()

    def source(self, text: str, role: str) -> Source:
        if role == "ground_truth" and still_pose(text):
            return Source(text)
        source = self.resolve(text)
        if not source.name and Source.parse(text).topic.lstrip("/") in ("tf", "tf_static"):
            raise InputError(f"{role} '{text}' needs a child frame, as in '{source.topic}:mug'.")
        return source

    def estimate_stream(self, settings: Settings) -> EstimateStream:
        source = self.source(settings.estimate, "estimate")
        truth = self._ground_truth(settings, settings.ground_truth, "ground_truth")
        offset, max_latency = ClockOffset.of(settings), nanoseconds(settings.max_latency)
        stream = EstimateStream(source, offset, max_latency, truth)
        self._connect(
            source.topic, self._scaled(stream.add, settings.estimate_units), POSE_KINDS, "estimate"
        )
        if settings.estimate_columns:
            self.columns[source.topic] = settings.estimate_columns
        self.estimates.append(stream)
        return stream

    def truth(self, settings: Settings) -> TruthLookup:
        body = self._ground_truth(settings, settings.ground_truth, "ground_truth")
        carrier = None
        if settings.camera_pose:
            carrier = self._ground_truth(settings, settings.camera_pose, "camera_pose")
        return TruthLookup(settings, body, carrier, self._tree(settings))

    def camera(self, settings: Settings) -> Camera | None:
        if not settings.camera_info:
            return None
        topic = depths = None
        if settings.camera_info == AUTO:
            self.seeks_cameras = True
        else:
            topic = self.resolve(settings.camera_info).topic
            self.read_camera_info(topic, "camera_info")
        if settings.depth and settings.needs is Needs.DEPTH:
            key = self.resolve(settings.depth).topic, ClockOffset.of(settings)
            if key not in self.depths:
                self.depths[key] = DepthImages(key[1], nanoseconds(settings.max_latency))
                self._connect(key[0], self.depths[key].add, {Kind.DEPTH}, "depth")
            depths = self.depths[key]
        max_gap = nanoseconds(settings.max_gap)
        return Camera(topic, self.calibrations, depths, self._tree(settings), max_gap)

    def read_camera_info(self, topic: str, role: str | None = None) -> None:
        if self.kinds.get(topic) != {Kind.CAMERA_INFO}:
            self._connect(topic, partial(self.calibrations.add, topic), {Kind.CAMERA_INFO}, role)

    def _streams(self) -> list[GroundTruthStream | EstimateStream | TfTree]:
        return [*self.ground_truths.values(), *self.estimates, *self.trees]

    def _connect(self, topic: str, sink: Sink, kinds: Set[Kind], role: str | None = None) -> None:
        self._sinks[topic].append(sink)
        self.kinds[topic] = self.kinds.get(topic, kinds) & kinds
        if not self.kinds[topic]:
            raise InputError(f"{role} names {topic}, which another setting uses for other data.")
        if role:
            self.roles.setdefault(topic, role)

    def _ground_truth(self, settings: Settings, text: str, role: str) -> GroundTruthStream:
        source = self.source(text, role)
        # A camera's link in the robot's tree is no part of the tracker, unless that is on TF too.
        is_link = role == "camera_pose" and source.topic in self.tf
        is_link = (
            is_link and source.topic != self.source(settings.ground_truth, "ground_truth").topic
        )
        units = AUTO if is_link else settings.ground_truth_units
        key = (source, settings.max_gap, settings.max_latency, settings.drop_repeats, units)
        if key not in self.ground_truths:
            buffer = PoseBuffer(
                nanoseconds(settings.max_gap), self._keep(settings), is_link=is_link
            )
            stream = GroundTruthStream(
                source,
                buffer,
                nanoseconds(settings.max_latency),
                drop_repeats=settings.drop_repeats,
            )
            moving, static = self._tree_topics(settings)
            add_static = self._scaled(stream.add_static, units)
            if role == "ground_truth" and (pose := still_pose(text)):
                self._scaled(stream.stand_still, units)(
                    Poses(0, [Detection("", "", 0, pose)]), None
                )
            elif source.topic in self.tf_static or source.topic.endswith("/tf_static"):
                self.tf_static.add(source.topic)
                self._connect(source.topic, add_static, {Kind.TRANSFORMS}, role)
            else:
                self._connect(source.topic, self._scaled(stream.add, units), POSE_KINDS, role)
            if role == "ground_truth" and settings.ground_truth_columns:
                self.columns[source.topic] = settings.ground_truth_columns
            for topic in static if source.topic in moving else ():  # the frame may be on either
                self._connect(topic, add_static, {Kind.TRANSFORMS})
            self.ground_truths[key] = stream
        return self.ground_truths[key]

    def _tree(self, settings: Settings) -> TfTree:
        moving, static = self._tree_topics(settings)
        key = (moving, static, settings.max_gap, settings.max_latency)
        if key not in self._trees:
            max_gap, max_latency = nanoseconds(settings.max_gap), nanoseconds(settings.max_latency)
            self._trees[key] = tree = TfTree(max_gap, max_latency, self._keep(settings))
            for topics, known, sink in (
                (moving, self.tf, tree.add),
                (static, self.tf_static, tree.add_static),
            ):
                known.update(topics)
                for topic in topics:
                    self._connect(topic, sink, {Kind.TRANSFORMS})
        return self._trees[key]

    def _tree_topics(self, settings: Settings) -> tuple[frozenset[str], frozenset[str]]:
        """The moving and the static ones."""
        static = settings.tf_static_topics or [f"{topic}_static" for topic in settings.tf_topics]
        return (
            frozenset(self.resolve(topic).topic for topic in settings.tf_topics),
            frozenset(self.resolve(topic).topic for topic in static),
        )

    def _scaled(self, sink: Sink, units: str) -> Sink:
        if units == AUTO:
            return sink
        convert = self._scalers.setdefault(units, _Scaler(UNITS[units])).convert
        return lambda message, arrival: sink(convert(message), arrival)

    def _keep(self, settings: Settings) -> int:
        return nanoseconds(settings.max_latency + settings.miss_after) + self.lookahead + SECOND


class _Scaler:
    """Converts a message once, however many streams take their poses from it."""

    def __init__(self, unit: float) -> None:
        self._unit, self._given, self._scaled = unit, Poses(0, []), Poses(0, [])

    def convert(self, message: Poses) -> Poses:
        if message is not self._given:
            self._given, self._scaled = message, message.in_unit(self._unit)
        return self._scaled
