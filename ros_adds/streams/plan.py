"""What a configuration reads, and from where. It is worked out once, and never changes.

Each part of it is also the address under which streams hand over, and buffers keep, their data.
Durations are nanoseconds.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.settings.config import Config
from ros_adds.settings.schema import AUTO, UNITS, Settings
from ros_adds.streams.messages import POSE_KINDS, FixedPose, Kind, Origin, Source
from ros_adds.timing import nanoseconds
from ros_adds.timing.clock_offset import ClockOffset

_TF = ("/tf", "/tf_static")
_SHARED_BY_INSTANCES = (
    "time_offset",
    "time_drift",
    "time_reference",
    "estimate_frame",
    "expected_rate",
    "max_latency",
    "miss_after",
)


class Sources(NamedTuple):
    """One object's settings that name a source, parsed."""

    estimate: Source
    ground_truth: Source | FixedPose
    camera_pose: Source | None
    labels: Source | None = None


@dataclass(frozen=True)
class TreePlan:
    moving: frozenset[str]  # topics
    static: frozenset[str]
    max_gap: int
    max_latency: int
    offset: ClockOffset | None  # from the clock of its moving links to the ground truth's


@dataclass(frozen=True)
class BodyPlan:
    source: Source | FixedPose
    unit: float | None  # metres, if a setting gives it
    tree: TreePlan  # a frame that is named on its moving topics may be on its static ones instead
    drop_repeats: bool
    is_link: bool  # of the robot, and so no part of the tracker
    offset: ClockOffset | None = None  # from its own clock to the ground truth's

    @property
    def is_static(self) -> bool:
        origin = self.source.origin if isinstance(self.source, Source) else None
        return isinstance(origin, str) and (
            origin in self.tree.static or origin.endswith("/tf_static")
        )


@dataclass(frozen=True, eq=False)
class EstimatePlan:
    source: Source
    objects: tuple[str, ...]  # several for instances of one class
    settings: Settings  # of the first
    offset: ClockOffset
    truth: BodyPlan  # of the first


@dataclass(frozen=True)
class DepthPlan:
    topic: str
    offset: ClockOffset  # the images share the estimator's clock
    max_latency: int


@dataclass(frozen=True)
class LabelPlan:
    origin: Origin
    offset: ClockOffset  # they are on the estimator's clock
    table: tuple[tuple[int, str], ...] = field(default=(), compare=False)  # if it is a file


class ObjectPlan(NamedTuple):
    settings: Settings
    estimate: Source
    truth: BodyPlan
    carrier: BodyPlan | None  # of the camera
    camera_info: str | None  # the topic, if the setting names one
    depth: DepthPlan | None
    labels: LabelPlan | None


class Use(NamedTuple):
    """Of one topic or file."""

    kinds: Set[Kind]  # that it may carry
    role: str | None = None  # the setting that names it; TF as such has none
    # If it is a file: the columns that the settings give for each body that is asked for.
    columns: Mapping[str | None, tuple[str, ...] | None] = MappingProxyType({})


class Plan:
    def __init__(
        self,
        config: Config,
        sources: Mapping[str, Sources],
        full_name: Callable[[str], str],
        tables: Mapping[Origin, tuple[tuple[int, str], ...]],
    ) -> None:
        """`full_name` resolves a topic as it was typed, and `tables` holds the files of labels."""
        self._tables = tables
        self.config, self.sources, self.full_name = config, sources, cache(full_name)
        self.objects = {
            name: self._object(settings, sources[name]) for name, settings in config.objects.items()
        }
        own = self.objects.values()
        self.estimates = [self._estimates(names) for names in _instance_groups(self.objects)]
        self.bodies = list(
            dict.fromkeys(b for each in own for b in (each.truth, each.carrier) if b)
        )
        self.trees = list(dict.fromkeys(each.truth.tree for each in own))
        self.depths = list(dict.fromkeys(each.depth for each in own if each.depth))
        self.labels = list(dict.fromkeys(each.labels for each in own if each.labels))
        self.seeks_cameras = any(each.settings.camera_info == AUTO for each in own)
        self.tf = {topic for tree in self.trees for topic in tree.moving}
        self.tf_static: set[Origin] = {topic for tree in self.trees for topic in tree.static}
        self.uses: dict[Origin, Use] = {}
        for origin, use in self._uses():
            known = self.uses.get(origin, use)
            if not (kinds := known.kinds & use.kinds):
                raise InputError(
                    f"{use.role} names {origin}, which another setting uses for other data."
                )
            self.uses[origin] = Use(kinds, known.role or use.role, {**use.columns, **known.columns})
        for body in self.bodies:
            if body.is_static and isinstance(body.source, Source):
                self.tf_static.add(body.source.origin)

    def _object(self, settings: Settings, sources: Sources) -> ObjectPlan:
        for role, source in sources._asdict().items():
            is_tf = isinstance(source, Source) and source.origin in [*map(self.full_name, _TF)]
            if is_tf and not source.name:
                raise InputError(f"{role} '{source}' needs a child frame, as in '{source}:mug'.")
        if sources.estimate == sources.ground_truth:
            raise InputError(
                f"estimate and ground_truth both lead to {sources.estimate}. Name two sources. "
                "For one table that holds both, set `estimate_columns` and `ground_truth_columns`."
            )
        static = settings.tf_static_topics or [f"{topic}_static" for topic in settings.tf_topics]
        max_latency = nanoseconds(settings.max_latency)
        tree = TreePlan(
            frozenset(map(self.full_name, settings.tf_topics)),
            frozenset(map(self.full_name, static)),
            nanoseconds(settings.max_gap),
            max_latency,
            ClockOffset.of_tf(settings),
        )
        unit = UNITS.get(settings.ground_truth_units)
        truth = BodyPlan(sources.ground_truth, unit, tree, settings.drop_repeats, is_link=False)
        carrier = camera_info = depth = None
        if camera := sources.camera_pose:
            is_with_truth = (
                isinstance(truth.source, Source) and truth.source.origin == camera.origin
            )
            is_link = camera.origin in tree.moving and not is_with_truth
            offset = tree.offset if camera.origin in tree.moving else None
            own_unit = None if is_link else unit
            carrier = BodyPlan(camera, own_unit, tree, truth.drop_repeats, is_link, offset)
        if settings.camera_info and settings.camera_info != AUTO:
            camera_info = self.full_name(settings.camera_info)
        if settings.depth and settings.camera_info:
            depth = DepthPlan(self.full_name(settings.depth), ClockOffset.of(settings), max_latency)
        labels = None
        if sources.labels:
            origin = sources.labels.origin
            labels = LabelPlan(origin, ClockOffset.of(settings), self._tables.get(origin, ()))
        return ObjectPlan(settings, sources.estimate, truth, carrier, camera_info, depth, labels)

    def _estimates(self, names: list[str]) -> EstimatePlan:
        first = self.objects[names[0]]
        offset = ClockOffset.of(first.settings)
        return EstimatePlan(first.estimate, tuple(names), first.settings, offset, first.truth)

    def _uses(self) -> Iterator[tuple[Origin, Use]]:
        for tree in self.trees:
            yield from ((topic, Use({Kind.TRANSFORMS})) for topic in tree.moving | tree.static)
        for own in self.objects.values():
            columns = own.settings.ground_truth_columns
            for role, body in (("ground_truth", own.truth), ("camera_pose", own.carrier)):
                if body and isinstance(body.source, Source):
                    is_tracked = getattr(own.truth.source, "origin", None) == body.source.origin
                    kinds = {Kind.TRANSFORMS} if body.is_static else POSE_KINDS
                    yield (
                        body.source.origin,
                        Use(kinds, role, {body.source.name: columns if is_tracked else None}),
                    )
            if own.camera_info:
                yield own.camera_info, Use({Kind.CAMERA_INFO}, "camera_info")
            if own.depth:
                yield own.depth.topic, Use({Kind.DEPTH}, "depth")
            if own.labels and isinstance(own.labels.origin, str):
                yield own.labels.origin, Use({Kind.LABEL}, "labels")
        for each in self.estimates:
            yield (
                each.source.origin,
                Use(POSE_KINDS, "estimate", {each.source.name: each.settings.estimate_columns}),
            )


def _instance_groups(objects: Mapping[str, ObjectPlan]) -> list[list[str]]:
    """Objects that share their estimates are instances, unless they share their truth too."""
    groups: list[list[str]] = []
    for name, own in objects.items():
        for group in groups:
            first = objects[group[0]]
            if first.estimate == own.estimate and all(
                objects[other].truth.source != own.truth.source for other in group
            ):
                for setting in _SHARED_BY_INSTANCES:
                    if getattr(own.settings, setting) != getattr(first.settings, setting):
                        raise InputError(
                            f"'{name}' and '{group[0]}' share their estimates, so `{setting}` must "
                            "be the same for both."
                        )
                group.append(name)
                break
        else:
            groups.append([name])
    return groups
