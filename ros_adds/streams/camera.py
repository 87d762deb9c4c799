"""The camera's calibration and recent depth images, for the image metrics."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.metrics.table import Needs
from ros_adds.streams.messages import CameraInfo, DepthImage
from ros_adds.streams.pose_buffer import Absent
from ros_adds.streams.stamps import ZeroStamps
from ros_adds.streams.tf_tree import TfTree

_DEPTH_BYTES_KEPT = 200_000_000


class View(NamedTuple):
    """What the image metrics need for one frame."""

    K: Floats
    width: int  # pixels
    T_camera_frame: Pose
    depth: NDArray[Any] | None

    @property
    def offers(self) -> Needs:
        return Needs.CAMERA if self.depth is None else Needs.DEPTH


class Camera:
    def __init__(self, tree: TfTree, max_gap: int, *, needs_depth: bool) -> None:
        self.fault: str | None = None  # why the latest view was incomplete
        self._tree = tree
        self._max_gap = max_gap
        self._needs_depth = needs_depth
        self._info: CameraInfo | None = None
        self._depths: deque[DepthImage] = deque()
        self._zero_stamps = ZeroStamps()

    def add_info(self, message: CameraInfo, _arrival: int | None) -> None:
        self._info = message

    def add_depth(self, message: DepthImage, arrival: int | None) -> None:
        stamp = self._zero_stamps.replace(message.stamp, arrival)
        self._depths.append(DepthImage(stamp, message.pixels))
        while len(self._depths) > min(1000, _DEPTH_BYTES_KEPT // message.pixels.nbytes + 1):
            self._depths.popleft()

    def clear(self) -> None:
        self._depths.clear()

    def is_behind(self, stamp: int) -> bool:
        """Whether something that a view at this stamp needs may be about to arrive."""
        lacks_depth = self._needs_depth and (not self._depths or self._depths[-1].stamp < stamp)
        return self._info is None or lacks_depth

    def view(self, stamp: int, frame: str, tree_stamp: int) -> View | None:
        """`stamp` is on the estimator's clock, which the images share."""
        self.fault = None
        if self._info is None:
            self.fault = "No CameraInfo has come. Check `camera_info`."
            return None
        info = self._info
        optical, width, height, k = info.frame, info.width, info.height, info.K
        if not (np.isfinite(k).all() and min(k[0], k[4], width) > 0 and k[6:] == [0, 0, 1]):
            self.fault = "The CameraInfo holds no calibration. Calibrate the camera."
            return None
        T_camera_frame = IDENTITY
        if optical and frame and optical != frame:
            found = self._tree.lookup(optical, frame, tree_stamp)
            if found is None or isinstance(found, Absent):
                self.fault = (
                    f"The camera's frame '{optical}' cannot be related to the estimate's frame "
                    f"'{frame}'. Publish the transform on /tf_static, or set `estimate_frame`."
                )
                return None
            T_camera_frame = found
        depth = self._nearest_depth(stamp, (height, width)) if self._needs_depth else None
        return View(np.reshape(k, (3, 3)), width, T_camera_frame, depth)

    def _nearest_depth(self, stamp: int, shape: tuple[int, int]) -> NDArray[Any] | None:
        nearest = min(self._depths, key=lambda each: abs(each.stamp - stamp), default=None)
        if nearest is None or abs(nearest.stamp - stamp) > self._max_gap:
            self.fault = "No depth image lies within `max_gap` of the estimate. Check `depth`."
        elif nearest.pixels.shape != shape:
            self.fault = (
                f"The depth image has shape {nearest.pixels.shape} but CameraInfo says {shape}. "
                "Use the depth image that is registered to this camera."
            )
        else:
            return nearest.pixels
        return None
