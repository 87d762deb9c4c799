"""One object under evaluation, and what its true pose alone says about a frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.rows import Sight
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats, matrix
from ros_adds.geometry.pose import IDENTITY, Pose, compose, normalised
from ros_adds.geometry.stacks import Stack
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.table import Needs
from ros_adds.metrics.visibility import visible_fraction
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import Camera, View
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.labels import Labels
from ros_adds.streams.lookup import LookupFailure, TruthLookup
from ros_adds.streams.messages import Detection
from ros_adds.timing import SECOND, nanoseconds

_BASELINE = SECOND // 5  # over a shorter one, the mocap's noise passes for speed
_AS_SPEEDS = np.array([1, math.degrees(1)]) * SECOND / _BASELINE
_SURFACE_POINTS = 4000

Moves = dict[tuple[int, int | None], Pose | LookupFailure]  # by an estimate's time and arrival


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    settings: Settings  # as at the start; the scorer and the gate have those that may change
    model: PointModel
    truth: TruthLookup
    camera: Camera | None
    labels: Labels | None
    is_recorded: bool  # its frames go to a file, so more is noted of each

    @cached_property
    def _needs_camera(self) -> bool:
        return self.settings.needs > Needs.POSES or bool(self.settings.depth)

    @cached_property
    def _surface(self) -> Floats:
        """Points that cover it evenly, which a CAD model's vertices do not."""
        mesh = self.model.mesh
        if mesh is not None and len(mesh.faces):
            return mesh.sample(_SURFACE_POINTS)
        return self.model.points[:: len(self.model.points) // _SURFACE_POINTS + 1]

    def placed_by(self, detection: Detection) -> Pose:
        """The model's estimated pose."""
        return compose(normalised(detection.pose), self.settings.estimate_offset)

    def moves_by_arrival(self, estimates: Sequence[Estimate]) -> Moves:
        """As far as the ground truth had shown it when each estimate came, if that is known."""
        ends, longest = dict[tuple[int, int | None], int](), nanoseconds(self.settings.max_latency)
        for each in estimates:
            lag = (
                nanoseconds(each.latency)
                if each.lag is None and each.latency is not None
                else each.lag
            )
            if lag is not None and -longest <= lag <= longest:
                ends[each.time, each.arrival] = each.time + lag if lag > 0 else each.time
        moves = self.truth.moves([time for time, _ in ends], list(ends.values()))
        return dict(zip(ends, moves, strict=True))

    def sights(self, times: Sequence[int], frame_id: str | None) -> list[Sight | LookupFailure]:
        truths, camera, name = self.truth.at(times, frame_id), self.camera, frame_id or ""
        known = [time for time, each in zip(times, truths, strict=True) if isinstance(each, tuple)]
        views: Sequence[View | None] = [None] * len(known)
        if camera and (self._needs_camera or (self.is_recorded and len(camera.topics(name)) == 1)):
            views = camera.views(known, name)
        motions = self._motions(known, frame_id, views) if self.is_recorded else [None] * len(known)
        is_named, conditions = bool(camera and camera.topic), zip(views, motions, strict=True)
        sights: list[Sight | LookupFailure] = []
        for truth in truths:
            if isinstance(truth, tuple):
                view, motion = next(conditions)
                lacks_camera = is_named and view is None
                sights.append(
                    Sight(name, truth, view, lacks_camera, None if lacks_camera else motion)
                )
            else:
                sights.append(truth)
        return sights

    def with_depth(self, time: int, sight: Sight) -> tuple[Sight, NDArray[Any] | None]:
        """The sight with what its depth image shows, and that image, if there is one."""
        view = sight.camera
        if not (view and self.camera) or (depth := self.camera.depth(time, view)) is None:
            return sight, None
        pose = matrix(compose(view.T_camera_frame, sight.truth))
        return sight._replace(visible=visible_fraction(self._surface, pose, view.K, depth)), depth

    def _motions(
        self, times: list[int], frame_id: str | None, views: Sequence[View | None]
    ) -> Sequence[tuple[float, float] | None]:
        """Around each time, as far as there is ground truth by now; or else before or after it."""
        last_time = self.truth.body.buffer.last_time
        motions: list[tuple[float, float] | None] = [None] * len(times)
        unknown: Sequence[int] = range(len(times))
        for later in (None, 0, _BASELINE):
            ends, own = [times[k] + (later or 0) for k in unknown], [views[k] for k in unknown]
            if later is None:
                ends = [max(last_time(time + _BASELINE // 2), time) for time in times]
            first = self._seen([end - _BASELINE for end in ends], frame_id, own)
            speeds = stacks.apart(first, self._seen(ends, frame_id, own)) * _AS_SPEEDS
            for k, (metres, degrees) in zip(unknown, speeds.tolist(), strict=True):
                motions[k] = None if math.isnan(metres) else (metres, degrees)
            if not (unknown := [k for k in unknown if motions[k] is None]):
                break
        return motions

    def _seen(self, times: list[int], frame_id: str | None, views: list[View | None]) -> Stack:
        """The true poses, from the camera if that is known. `views` stand in for those it lacks."""
        poses = self.truth.stack(times, frame_id)
        if not (
            self.camera and any(view and view.T_camera_frame is not IDENTITY for view in views)
        ):
            return poses
        then = zip(self.camera.views(times, frame_id or ""), views, strict=True)
        cameras = stacks.of(
            (own or view).T_camera_frame if view else IDENTITY for own, view in then
        )
        return stacks.compose(cameras, poses)
