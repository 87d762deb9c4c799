"""The model at both poses, for RViz."""

from functools import cached_property
from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.target import Target
from ros_adds.formats.results.summary import drawn_points
from ros_adds.formats.topics import estimate_colour
from ros_adds.ros.conversions import pose_message, stamp_message


class Markers:
    """The truth is grey, and the estimate has the colour of its error."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def of(self, row: Row) -> Any:
        truth, estimate = self._array.markers
        share = row.errors[self._target.deciding] / self._target.threshold
        estimate.color.r, estimate.color.g, estimate.color.b = estimate_colour(share)
        for marker, pose in ((truth, row.truth), (estimate, row.estimate)):
            marker.header.frame_id, marker.header.stamp = row.frame, stamp_message(row.stamp)
            marker.pose = pose_message(pose)
        return self._array

    @cached_property
    def _array(self) -> Any:
        model = self._target.model
        points = [Point(x=x, y=y, z=z) for x, y, z in drawn_points(model)]
        array = MarkerArray()
        for side, grey in (("ground_truth", 0.7), ("estimate", 0.0)):
            marker = Marker(ns=f"{self._target.name}/{side}", type=Marker.POINTS, points=points)
            marker.color = ColorRGBA(r=grey, g=grey, b=grey, a=1.0)
            marker.scale.x = marker.scale.y = max(model.diameter / 70, 0.001)
            marker.lifetime.sec = 1
            array.markers.append(marker)
        return array
