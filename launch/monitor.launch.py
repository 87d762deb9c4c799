"""ros2 launch ros_adds monitor.launch.py model:=mug.ply estimate:=/pose ground_truth:=/mocap"""

from typing import Any

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from ros_adds.ros import launching


def start(context: Any) -> list[Any]:
    given = context.launch_configurations
    node = launching.monitor(given)
    return [launching.once_ready(node, given), node]


def generate_launch_description() -> Any:
    return LaunchDescription([*launching.arguments(), OpaqueFunction(function=start)])
