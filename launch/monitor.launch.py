"""ros2 launch ros_adds monitor.launch.py model:=mug.ply estimate:=/pose ground_truth:=/mocap"""

from typing import Any

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from ros_adds.ros.launching import actions


def start(context: Any) -> list[Any]:
    return actions.monitor(context.launch_configurations, context.environment)


def generate_launch_description() -> Any:
    return LaunchDescription([*actions.arguments(), OpaqueFunction(function=start)])
