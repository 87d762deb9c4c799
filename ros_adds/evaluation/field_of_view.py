"""Tells whether an estimator could have seen the object at all."""

from collections.abc import Sequence

import numpy as np

from ros_adds.evaluation.rows import Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import lengths, matrix, placed
from ros_adds.geometry.pose import IDENTITY, Pose, compose, normalised
from ros_adds.streams.camera import View
from ros_adds.streams.messages import Detection

_EXAMPLES_TRIED = 20
_CHECK_PERIOD = 100  # frames that are out of view


class FieldOfView:
    def __init__(self, target: Target, examples: Sequence[Detection]) -> None:
        """`examples` grows with what the estimator reports."""
        self.is_contradicted = False
        self._target, self._examples = target, examples
        self._outside = self._examples_checked = 0

    def status_of_absence(self, time: int, frame: str | None, truth: Pose) -> Status:
        """For a frame without an estimate, where the model had this pose in `frame`."""
        camera = self._target.camera
        if camera is None or frame is None or not camera.topics(frame):
            return Status.MISSED
        view = camera.view(time, frame)
        if view is None or self._shows(view, truth):
            return Status.MISSED
        self._check(view, frame)
        return Status.MISSED if self.is_contradicted else Status.OUT_OF_VIEW

    def _check(self, view: View, frame: str) -> None:
        """With a frame that is not the optical one, every miss would pass for out of view."""
        count = min(len(self._examples), _EXAMPLES_TRIED)
        is_due = count != self._examples_checked or not self._outside % _CHECK_PERIOD
        self._outside, self._examples_checked = self._outside + 1, count
        if is_due and count and view.T_camera_frame is IDENTITY:
            offset = self._target.settings.estimate_offset
            tried = list(self._examples)[:: len(self._examples) // count]
            shown = [self._shows(view, compose(normalised(each.pose), offset)) for each in tried]
            self.is_contradicted = sum(shown) < 0.1 * len(shown)

    def _shows(self, view: View, pose: Pose) -> bool:
        """Whether any point of the model lies inside the image."""
        across, down, ahead = view.K
        sides = np.array([across, view.width * ahead - across, down, view.height * ahead - down])
        sides /= lengths(sides)[:, None]  # the normals of the four planes around the view
        T_camera_model, model = matrix(compose(view.T_camera_frame, pose)), self._target.model
        inside = float((sides @ T_camera_model[:3, 3]).min())
        if abs(inside) > model.reach:
            return inside > 0
        return bool(((placed(T_camera_model, model.points) @ sides.T).min(axis=1) >= 0).any())
