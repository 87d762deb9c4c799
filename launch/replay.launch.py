"""ros2 launch ros_adds replay.launch.py bag:=my_bag params_file:=my_lab.yaml

Plays a bag to the node on simulated time, and ends with the summary when the bag ends.
"""

from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    Shutdown,
    TimerAction,
)

from launch import LaunchDescription
from ros_adds.ros import launching
from ros_adds.settings import values


def start(context: Any) -> list[Any]:
    given = {**context.launch_configurations, "use_sim_time": "true"}
    node = launching.monitor(given, on_exit=[Shutdown(reason="the monitor has ended")])
    # In the delay the node learns the topics' types, so it hears the first message.
    command = ["ros2", "bag", "play", given["bag"], "--clock", "100", "--delay", "2"]
    command += ["--rate", given["rate"], *(["--loop"] if values.boolean(given["loop"]) else [])]
    ending = TimerAction(period=0.5, actions=[Shutdown(reason="the bag has ended")])
    player = ExecuteProcess(cmd=command, output="screen", on_exit=[ending])
    return [launching.once_ready(node, given, player), node]


def generate_launch_description() -> Any:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Playback speed."),
            DeclareLaunchArgument("loop", default_value="false", description="Play until stopped."),
            *launching.arguments(),
            OpaqueFunction(function=start),
        ]
    )
