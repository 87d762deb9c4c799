"""ros2 launch ros_adds demo.launch.py plot:=true

The node beside a simulated estimator and mocap, until stopped. It stays on this computer and under
/adds_demo, so that no robot takes its gate for a real one.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
)

from launch import LaunchDescription
from ros_adds.ros import launching
from ros_adds.ros.demo import scenario

NAMESPACE = "/adds_demo"


def start(context: Any) -> list[Any]:
    folder = TemporaryDirectory()
    model = Path(folder.name, "mug.xyz")
    np.savetxt(model, scenario.mug())
    given = {"name": "adds_monitor", "namespace": NAMESPACE, "model": str(model)}
    given |= {"window": str(scenario.WINDOW), "plot": context.launch_configurations["plot"]}
    node = launching.monitor(given, on_exit=lambda *_: folder.cleanup())
    simulator = [
        sys.executable,
        "-m",
        "ros_adds.ros.demo.simulator",
        "--ros-args",
        "-r",
        f"__ns:={NAMESPACE}",
    ]
    return [launching.once_ready(node, given), node, ExecuteProcess(cmd=simulator, output="screen")]


def generate_launch_description() -> Any:
    return LaunchDescription(
        [
            DeclareLaunchArgument("plot", default_value="false", description="Show rqt_plot."),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            OpaqueFunction(function=start),
        ]
    )
