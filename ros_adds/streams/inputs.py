"""Builds the trackers, the frame tree and the cameras that a configuration needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ros_adds.errors import InputError
from ros_adds.geometry.pose import SECOND, nanoseconds
from ros_adds.settings.schema import IMAGE_METRICS, Settings
from ros_adds.streams.camera import Camera
from ros_adds.streams.ground_truth import Tracker
from ros_adds.streams.lookup import Truth
from ros_adds.streams.messages import CAMERA, DEPTH, LINKS, POSES, Message, Source
from ros_adds.streams.pose_buffer import Spans
from ros_adds.streams.tf_tree import FrameTree

Sink = Callable[[Message, int | None], None]
Resolver = Callable[[str], Source]  # a source as typed, to its full topic name


class Wiring:
    """Knows which topic feeds what, and which kinds of message each topic may carry."""

    def __init__(self, everyone: Iterable[Settings], resolve: Resolver, hold: int) -> None:
        self.resolve = resolve
        self.tf, self.tf_static = resolve("/tf").topic, resolve("/tf_static").topic
        self.sinks: dict[str, list[Sink]] = defaultdict(list)
        self.kinds: dict[str, set[int]] = {}
        self.roles: dict[str, str] = {}  # the setting that names each topic; TF as such has none
        self.trackers: dict[tuple[object, ...], Tracker] = {}
        self.cameras: dict[tuple[object, ...], Camera] = {}
        self.spans: list[Spans] = []
        self._hold = hold
        self._trees: dict[tuple[float, float], FrameTree] = {}
        for settings in everyone:
            self._tree(settings)

    @property
    def trees(self) -> Iterable[FrameTree]:
        return self._trees.values()

    def source(self, text: str, role: str) -> Source:
        source = self.resolve(text)
        if source.topic in (self.tf, self.tf_static) and not source.name:
            raise InputError(f"{role} '{text}' needs a child frame, as in '{source.topic}:mug'.")
        return source

    def connect(self, topic: str, sink: Sink, kinds: set[int], role: str | None = None) -> None:
        self.sinks[topic].append(sink)
        self.kinds[topic] = self.kinds.get(topic, kinds) & kinds
        if not self.kinds[topic]:
            raise InputError(f"{role} names {topic}, which another setting uses for other data.")
        if role:
            self.roles.setdefault(topic, role)

    def truth(self, settings: Settings) -> Truth:
        body = self._tracker(settings, settings.ground_truth, "ground_truth")
        carrier = settings.camera_pose and self._tracker(
            settings, settings.camera_pose, "camera_pose"
        )
        return Truth(settings, body, carrier or None, self._tree(settings))

    def camera(self, settings: Settings) -> Camera | None:
        if not settings.camera_info or not IMAGE_METRICS.intersection(settings.metrics):
            return None
        depth = settings.depth if "vsd" in settings.metrics else None
        key = (settings.camera_info, depth, settings.max_gap)
        if key not in self.cameras:
            max_gap = nanoseconds(settings.max_gap)
            camera = Camera(self._tree(settings), max_gap, needs_depth=bool(depth))
            info_topic = self.resolve(settings.camera_info).topic
            self.connect(info_topic, camera.add_info, {CAMERA}, "camera_info")
            if depth:
                self.connect(self.resolve(depth).topic, camera.add_depth, {DEPTH}, "depth")
            self.cameras[key] = camera
        return self.cameras[key]

    def _tracker(self, settings: Settings, text: str, role: str) -> Tracker:
        source = self.source(text, role)
        key = (source, settings.max_gap, settings.max_latency, settings.drop_repeats)
        if key not in self.trackers:
            tracker = Tracker(source, self._spans(settings), drop_repeats=settings.drop_repeats)
            if source.topic != self.tf_static:
                self.connect(source.topic, tracker.add, {POSES, LINKS}, role)
            if source.topic in (self.tf, self.tf_static):
                own_role = role if source.topic == self.tf_static else None
                self.connect(self.tf_static, tracker.add_static, {LINKS}, own_role)
            self.trackers[key] = tracker
        return self.trackers[key]

    def _tree(self, settings: Settings) -> FrameTree:
        key = (settings.max_gap, settings.max_latency)
        if key not in self._trees:
            self._trees[key] = tree = FrameTree(self._spans(settings))
            self.connect(self.tf, tree.add, {LINKS})
            self.connect(self.tf_static, tree.add_static, {LINKS})
        return self._trees[key]

    def _spans(self, settings: Settings) -> Spans:
        latency = nanoseconds(settings.max_latency)
        keep = latency + self._hold + nanoseconds(settings.miss_after) + SECOND
        self.spans.append(Spans(nanoseconds(settings.max_gap), latency, keep))
        return self.spans[-1]
