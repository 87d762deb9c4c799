"""One object under evaluation, and what its true pose alone says about a frame."""

import math
from dataclasses import dataclass
from functools import cached_property

from ros_adds.evaluation.rows import Sight
from ros_adds.geometry.matrices import Floats, matrix
from ros_adds.geometry.pose import IDENTITY, Pose, apart, compose, normalised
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

_SURFACE_POINTS = 4000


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

    def move_by_arrival(self, estimate: Estimate) -> Pose | LookupFailure | None:
        """As far as the ground truth had shown it when the estimate came, if that is known."""
        lag = estimate.lag
        if lag is None and (latency := estimate.latency) is not None:
            lag = nanoseconds(latency)
        if lag is None or abs(lag) > nanoseconds(self.settings.max_latency):
            return None
        return self.truth.move(estimate.time, estimate.time + max(lag, 0))

    def sight(self, time: int, frame_id: str | None, truth: Pose) -> Sight:
        camera, view, name = self.camera, None, frame_id or ""
        if camera and (self._needs_camera or (self.is_recorded and len(camera.topics(name)) == 1)):
            view = camera.view(time, name)
        if camera and camera.topic and view is None:
            return Sight(name, truth, lacks_camera=True)
        motion = self._motion(time, frame_id, view) if self.is_recorded else None
        visible = None
        if camera and view and (depth := camera.depth(time, view)) is not None:
            pose = matrix(compose(view.T_camera_frame, truth))
            visible = visible_fraction(self._surface, pose, view.K, depth)
        return Sight(name, truth, view, False, motion, visible)

    def _motion(
        self, time: int, frame_id: str | None, view: View | None
    ) -> tuple[float, float] | None:
        """Around the time, as far as there is ground truth by now."""
        known = max(self.truth.body.buffer.last_time(time + _BASELINE // 2), time)
        for end in (known, time, time + _BASELINE):
            if (last := self._seen(end, frame_id, view)) and (
                first := self._seen(end - _BASELINE, frame_id, view)
            ):
                metres, radians = apart(first, last)
                return metres * SECOND / _BASELINE, math.degrees(radians) * SECOND / _BASELINE
        return None

    def _seen(self, time: int, frame_id: str | None, view: View | None) -> Pose | None:
        """The true pose, from the camera if that is known."""
        if isinstance(pose := self.truth.at(time, frame_id), LookupFailure):
            return None
        if view and self.camera and view.T_camera_frame is not IDENTITY:
            return compose((self.camera.view(time, frame_id or "") or view).T_camera_frame, pose)
        return pose
