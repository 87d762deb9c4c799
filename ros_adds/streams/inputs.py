"""The streams that a configuration needs, and which topic feeds which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import Any

from ros_adds.errors import InputError
from ros_adds.geometry.pose import SECOND, nanoseconds
from ros_adds.metrics.table import Needs
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import Camera
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.ground_truth import GroundTruthStream
from ros_adds.streams.lookup import TruthLookup
from ros_adds.streams.messages import POSE_KINDS, Kind, Message, Source
from ros_adds.streams.pose_buffer import Spans
from ros_adds.streams.tf_tree import TfTree

Sink = Callable[[Any, int | None], None]  # takes a message of its topic's kind, and its arrival
Resolver = Callable[[str], Source]  # a source as typed, to its full topic name


class Inputs:
    """Knows which topic feeds what, and which kinds of message each topic may carry."""

    def __init__(self, everyone: Iterable[Settings], resolve: Resolver, lookahead: int) -> None:
        self.resolve = resolve
        self.tf, self.tf_static = resolve("/tf").topic, resolve("/tf_static").topic
        self._sinks: dict[str, list[Sink]] = defaultdict(list)
        self.kinds: dict[str, Set[Kind]] = {}
        self.roles: dict[str, str] = {}  # the setting that names each topic; TF as such has none
        self.ground_truths: dict[tuple[object, ...], GroundTruthStream] = {}
        self.cameras: dict[tuple[object, ...], Camera] = {}
        self.spans: list[Spans] = []
        self.lookahead = lookahead
        self.estimates: list[EstimateStream] = []
        self.named_frames: set[str] = set()  # those that settings put in place of a frame_id
        self._trees: dict[tuple[float, float], TfTree] = {}
        for settings in everyone:
            self._tree(settings)
            self.named_frames.update(
                filter(None, [settings.estimate_frame, settings.ground_truth_frame])
            )

    @property
    def trees(self) -> Iterable[TfTree]:
        return self._trees.values()

    def source(self, text: str, role: str) -> Source:
        source = self.resolve(text)
        if source.topic in (self.tf, self.tf_static) and not source.name:
            raise InputError(f"{role} '{text}' needs a child frame, as in '{source.topic}:mug'.")
        return source

    def _connect(self, topic: str, sink: Sink, kinds: Set[Kind], role: str | None = None) -> None:
        self._sinks[topic].append(sink)
        self.kinds[topic] = self.kinds.get(topic, kinds) & kinds
        if not self.kinds[topic]:
            raise InputError(f"{role} names {topic}, which another setting uses for other data.")
        if role:
            self.roles.setdefault(topic, role)

    def add(self, topic: str, message: Message, arrival: int | None) -> None:
        """`arrival` is nanoseconds on the receiver's clock, or the record time in a bag."""
        for sink in self._sinks[topic]:
            sink(message, arrival)

    def estimate_stream(self, settings: Settings) -> EstimateStream:
        source = self.source(settings.estimate, "estimate")
        stream = EstimateStream(source, nanoseconds(settings.time_offset))
        self._connect(source.topic, stream.add, POSE_KINDS, "estimate")
        self.estimates.append(stream)
        return stream

    def truth(self, settings: Settings) -> TruthLookup:
        body = self._ground_truth(settings, settings.ground_truth, "ground_truth")
        carrier = settings.camera_pose and self._ground_truth(
            settings, settings.camera_pose, "camera_pose"
        )
        return TruthLookup(settings, body, carrier or None, self._tree(settings))

    def camera(self, settings: Settings) -> Camera | None:
        if not settings.camera_info or settings.needs < Needs.CAMERA:
            return None
        depth = settings.depth if settings.needs is Needs.DEPTH else None
        key = (settings.camera_info, depth, settings.max_gap)
        if key not in self.cameras:
            max_gap = nanoseconds(settings.max_gap)
            camera = Camera(self._tree(settings), max_gap, needs_depth=bool(depth))
            info_topic = self.resolve(settings.camera_info).topic
            self._connect(info_topic, camera.add_info, {Kind.CAMERA_INFO}, "camera_info")
            if depth:
                self._connect(self.resolve(depth).topic, camera.add_depth, {Kind.DEPTH}, "depth")
            self.cameras[key] = camera
        return self.cameras[key]

    def _ground_truth(self, settings: Settings, text: str, role: str) -> GroundTruthStream:
        source = self.source(text, role)
        key = (source, settings.max_gap, settings.max_latency, settings.drop_repeats)
        if key not in self.ground_truths:
            stream = GroundTruthStream(
                source, self._spans(settings), drop_repeats=settings.drop_repeats
            )
            if source.topic != self.tf_static:
                self._connect(source.topic, stream.add, POSE_KINDS, role)
            if source.topic in (self.tf, self.tf_static):
                own_role = role if source.topic == self.tf_static else None
                self._connect(self.tf_static, stream.add_static, {Kind.TRANSFORMS}, own_role)
            self.ground_truths[key] = stream
        return self.ground_truths[key]

    def _tree(self, settings: Settings) -> TfTree:
        key = (settings.max_gap, settings.max_latency)
        if key not in self._trees:
            self._trees[key] = tree = TfTree(self._spans(settings))
            self._connect(self.tf, tree.add, {Kind.TRANSFORMS})
            self._connect(self.tf_static, tree.add_static, {Kind.TRANSFORMS})
        return self._trees[key]

    def _spans(self, settings: Settings) -> Spans:
        latency = nanoseconds(settings.max_latency)
        keep = latency + self.lookahead + nanoseconds(settings.miss_after) + SECOND
        self.spans.append(Spans(nanoseconds(settings.max_gap), latency, keep))
        return self.spans[-1]
