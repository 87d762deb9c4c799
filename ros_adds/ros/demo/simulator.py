"""Publishes the demo's mocap and estimator. `python -m` runs it by itself, for demo.launch.py."""

import random
import sys
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data

from ros_adds.geometry.pose import Pose
from ros_adds.ros.conversions import pose_stamped
from ros_adds.ros.demo import scenario
from ros_adds.ros.session import running_node, stop_request
from ros_adds.timing import nanoseconds


class Simulator:
    def __init__(self, node: Any) -> None:
        self._mocap = node.create_publisher(PoseStamped, "ground_truth", qos_profile_sensor_data)
        self._estimator = node.create_publisher(PoseStamped, "estimate", 10)

    @property
    def is_subscribed(self) -> bool:
        return all(each.get_subscription_count() for each in (self._mocap, self._estimator))

    def play(self) -> Iterator[float]:
        """Publishes in real time, without end, and gives the seconds played after each sample."""
        noise, epoch, began = random.Random(0), time.time_ns(), time.monotonic()
        for step in count():
            seconds = step / scenario.MOCAP_RATE
            time.sleep(max(began + seconds - time.monotonic(), 0))
            _publish(self._mocap, epoch + nanoseconds(seconds), scenario.true_pose(seconds))
            seen = seconds - scenario.LATENCY - 0.001  # between two samples of the mocap
            is_due = seen > 0 and step % (scenario.MOCAP_RATE // scenario.ESTIMATE_RATE) == 0
            if is_due and (pose := scenario.estimated_pose(seen, noise)):
                _publish(self._estimator, epoch + nanoseconds(seen), pose)
            yield seconds


def _publish(publisher: Any, stamp: int, pose: Pose) -> None:
    publisher.publish(pose_stamped(stamp, "world", pose))


if __name__ == "__main__":
    with stop_request() as should_stop, running_node("simulator", sys.argv[1:]) as own_node:
        simulator = Simulator(own_node)
        while not (simulator.is_subscribed or should_stop()):
            time.sleep(0.05)
        for _ in simulator.play():
            if should_stop():
                break
