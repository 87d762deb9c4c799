"""Tells whether an estimator could have seen the object at all.

Such frames leave recall, so the camera must first be borne out by the estimates: with a frame that
is not the optical one, or the CameraInfo of a crop, misses would pass for out of view.
"""

from collections.abc import Sequence

from ros_adds.evaluation.rows import Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import matrix, placed
from ros_adds.geometry.pose import Pose, compose
from ros_adds.streams.camera import Camera, View
from ros_adds.streams.messages import Detection
from ros_adds.streams.projection import Projection
from ros_adds.timing import SECOND, stamp_of
from ros_adds.timing.clock_offset import ClockOffset

_MOST_OUTSIDE = 0.02  # of the estimates, since a few may be wild
_FIRST_POINTS = 16  # settle most frames that are in view


class FieldOfView:
    def __init__(self, target: Target, examples: Sequence[Detection]) -> None:
        """`examples` grows with what the estimator reports."""
        self.is_contradicted = False
        self._target, self._examples = target, examples
        self._offset = ClockOffset.of(target.settings)
        self._shown: dict[int, bool] = {}  # by an example's stamp; kept, since TF soon forgets
        self._projection: Projection | None = None  # for which that was found
        self._checked: tuple[int, int] | None = None

    def status_of_absence(self, time: int, frame: str | None, truth: Pose) -> Status:
        """For a frame without an estimate, where the model had this pose in `frame`."""
        camera = self._target.camera
        if camera is None or frame is None or not camera.topics(frame) or not self._examples:
            return Status.MISSED
        view = camera.view(time, frame)
        if view is None or not view.projection.is_exact or self._shows(view, truth):
            return Status.MISSED
        state = time // SECOND, self._examples[-1].stamp
        if view.projection is not self._projection:
            self._projection, self._shown, self._checked = view.projection, {}, None
        if state != self._checked:
            self._checked = state
            self._check(camera, time)
        return Status.OUT_OF_VIEW if self._shown and not self.is_contradicted else Status.MISSED

    def _check(self, camera: Camera, now: int) -> None:
        """Each example meets the camera as it stood at that example's own time."""
        target, segment_start, shown = self._target, now - stamp_of(now), {}
        for each in self._examples:
            if each.stamp in self._shown:
                shown[each.stamp] = self._shown[each.stamp]
                continue
            time = segment_start + self._offset.to_truth(each.stamp)
            (view,) = camera.views_or_faults([time], target.settings.estimate_frame or each.frame)
            if isinstance(view, View):
                shown[each.stamp] = self._shows(view, target.placed_by(each))
        self._shown = shown
        self.is_contradicted = len(shown) - sum(shown.values()) > _MOST_OUTSIDE * len(shown)

    def _shows(self, view: View, pose: Pose) -> bool:
        """Whether any point of the model lies inside the image."""
        T_camera_model, model = matrix(compose(view.T_camera_frame, pose)), self._target.model
        projection = view.projection
        return projection.may_show(T_camera_model[:3, 3], model.reach) and any(
            projection.shows_any(placed(T_camera_model, points))
            for points in (model.points[:_FIRST_POINTS], model.points)
        )
