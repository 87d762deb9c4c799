"""The camera's calibration and recent depth images, for image metrics and the field of view."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import Pose, compose
from ros_adds.geometry.stacks import listed
from ros_adds.streams.depths import DepthImages
from ros_adds.streams.messages import CameraInfo, Lens
from ros_adds.streams.pose_buffer import Absent
from ros_adds.streams.projection import Projection, projection
from ros_adds.streams.runs import in_runs
from ros_adds.streams.tf_tree import TfTree
from ros_adds.streams.versions import Versions
from ros_adds.timing import SECOND

FURTHEST_PICTURE = SECOND // 20  # from the estimate that is drawn on it
_SAME_BASELINE = 0.1  # of its length, between TF and P


class View(NamedTuple):
    """The camera at one frame. Sizes are pixels."""

    K: Floats
    width: int
    height: int
    T_camera_frame: Pose
    lens: Lens | None = None
    frame: str = ""  # the optical one

    @property
    def projection(self) -> Projection:
        return projection(tuple(self.K.ravel().tolist()), (self.width, self.height), self.lens)


class Calibrations:
    """The CameraInfo of every topic that is read."""

    def __init__(self) -> None:
        self.by_topic: dict[str, Versions[CameraInfo]] = {}

    def add(self, topic: str, time: int, info: CameraInfo) -> None:
        self.by_topic.setdefault(topic, Versions(info)).add(time, info)

    def topics_in(self, frames: Iterable[str]) -> list[str]:
        return [topic for topic, each in self.by_topic.items() if each.newest.frame in frames]


class Camera:
    """With no `topic`, it is the one whose CameraInfo carries the estimates' frame."""

    def __init__(
        self,
        topic: str | None,
        calibrations: Calibrations,
        depths: DepthImages | None,
        tree: TfTree,
        max_gap: int,
    ) -> None:
        self.topic = topic
        self._view_fault: str | None = None
        self._depth_fault: str | None = None
        self._calibrations, self._depths = calibrations, depths
        self._tree, self._max_gap = tree, max_gap

    @property
    def fault(self) -> str | None:
        """Why the latest view, or else the latest depth image, was of no use."""
        return self._view_fault or self._depth_fault

    def topics(self, frame: str) -> list[str]:
        """Those that have sent a CameraInfo which may be this camera's."""
        if not self._calibrations.by_topic:
            return []
        if self.topic is None:
            return self._calibrations.topics_in([frame] if frame else [])
        return [self.topic] if self.topic in self._calibrations.by_topic else []

    def is_behind(self, time: int, frame: str) -> bool:
        """Whether something that a view at this time needs may be about to arrive."""
        return not self.topics(frame) or bool(self._depths and not self._depths.reach(time))

    def view(self, time: int, frame: str) -> View | None:
        return self.views([time], frame)[0]

    def views(self, times: Sequence[int], frame: str) -> list[View | None]:
        found = self.views_or_faults(times, frame)
        if found:
            self._view_fault = found[-1] if isinstance(found[-1], str) else None
        return [None if isinstance(each, str) else each for each in found]

    def views_or_faults(self, times: Sequence[int], frame: str) -> list[View | str]:
        found: list[View | str] = []
        for count, own in in_runs(len(times), lambda run: self._views(times[run], frame)):
            found += own if isinstance(own, list) else [own] * count
        return found

    def _views(self, times: Sequence[int], frame: str) -> list[View] | View | str:
        """For one run of a look-up. A camera that does not move has one view."""
        topics = self.topics(frame)
        if len(topics) != 1:
            return self._why_none(frame, topics)
        info = self._calibrations.by_topic[topics[0]].over(times)
        k, lens = info.K, info.lens
        numbers = [*k, *info.T_camera_frame, *(lens.K + lens.D + lens.R if lens else ())]
        is_sized = min(k[0], k[4], info.width, info.height) > 0
        if not (all(map(math.isfinite, numbers)) and is_sized and k[3] == 0 and k[6:] == [0, 0, 1]):
            return "The CameraInfo holds no calibration. Calibrate the camera."
        view = View(
            np.reshape(k, (3, 3)), info.width, info.height, info.T_camera_frame, lens, info.frame
        )
        if not (info.frame and frame) or info.frame == frame:
            return view
        found = self._tree.lookup(info.frame, frame, times)
        if found is None or isinstance(found, Absent):
            return (
                f"The camera's frame '{info.frame}' cannot be related to the estimate's frame "
                f"'{frame}'. Publish the transform on /tf_static, or set `estimate_frame`."
            )
        if isinstance(found, tuple):
            return _placed(view, found)
        return [_placed(view, each) for each in listed(found, len(times))]

    def _why_none(self, frame: str, topics: list[str]) -> str:
        if topics:
            return (
                f"Several CameraInfo topics carry the frame '{frame}' ({', '.join(topics)}), so "
                "none is used. Set `camera_info` to the estimator's."
            )
        if self.topic is None:
            return f"No CameraInfo carries the estimates' frame '{frame}'. Set `camera_info`."
        return "No CameraInfo has come. Check `camera_info`."

    def depth(self, time: int, view: View) -> NDArray[Any] | None:
        shape = view.height, view.width
        if self._depths is None:
            return None
        nearest = self._depths.nearest(time, self._max_gap)
        if nearest is None:
            self._depth_fault = (
                "No depth image lies within `max_gap` of the estimate. Check `depth`."
            )
        elif nearest.shape != shape:
            self._depth_fault = (
                f"The depth image has shape {nearest.shape} but CameraInfo says {shape}. "
                "Use the depth image that is registered to this camera."
            )
        else:
            self._depth_fault = None
            return nearest
        return None


def _placed(view: View, by_tf: Pose) -> View:
    """TF already spans the baseline if the second camera of a pair names its own frame."""
    baseline = view.T_camera_frame[:3]
    is_spanned = math.dist(by_tf[:3], baseline) < _SAME_BASELINE * math.hypot(*baseline)
    return view._replace(
        T_camera_frame=by_tf if is_spanned else compose(view.T_camera_frame, by_tf)
    )
