"""ros2 launch ros_adds replay.launch.py bag:=my_bag params_file:=my_lab.yaml

Plays a bag to the node on simulated time, and ends with the summary when the bag ends.
"""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction

from launch import LaunchDescription
from ros_adds.ros.launching import actions, plan


def start(context: Any) -> list[Any]:
    given = {**context.launch_configurations, "use_sim_time": "true"}
    ending = TimerAction(period=0.5, actions=[Shutdown(reason="the bag has ended")])
    environment = context.environment
    player = actions.process(plan.player_command(given, environment), environment, on_exit=[ending])
    ended = Shutdown(reason="the monitor has ended")
    return actions.monitor(given, environment, once_ready=[player], once_ended=[ended])


def generate_launch_description() -> Any:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Playback speed."),
            DeclareLaunchArgument("loop", default_value="false", description="Play until stopped."),
            *actions.arguments(),
            OpaqueFunction(function=start),
        ]
    )
