"""ros2 launch ros_adds demo.launch.py plot:=true

The node beside a simulated estimator and mocap, until stopped. It stays on this computer and under
/adds_demo, so that no robot takes its gate for a real one.
"""

import sys
from tempfile import TemporaryDirectory
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import LaunchDescription
from ros_adds.ros.demo import scenario
from ros_adds.ros.launching import actions, plan

NAMESPACE = "/adds_demo"


def start(context: Any) -> list[Any]:
    folder, environment = TemporaryDirectory(), dict(context.environment)
    plan.keep_on_this_computer(environment)
    given = {
        "name": "adds_monitor",
        "namespace": NAMESPACE,
        "model": scenario.save_mug(folder.name),
    }
    given |= {"window": str(scenario.WINDOW), "plot": context.launch_configurations["plot"]}
    simulator = [sys.executable, "-m", "ros_adds.ros.demo.simulator"]
    simulator += ["--ros-args", "-r", f"__ns:={NAMESPACE}"]
    return actions.monitor(
        given,
        environment,
        once_ready=[actions.process(simulator, environment)],
        once_ended=[OpaqueFunction(function=lambda _: folder.cleanup())],
    )


def generate_launch_description() -> Any:
    return LaunchDescription(
        [
            DeclareLaunchArgument("plot", default_value="false", description="Show rqt_plot."),
            OpaqueFunction(function=start),
        ]
    )
