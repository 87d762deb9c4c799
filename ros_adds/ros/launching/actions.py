"""The plan as actions of `launch`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, TimerAction
from launch_ros.actions import Node

from ros_adds.ros.launching import plan

_POLL = 0.1  # seconds


def arguments() -> list[Any]:
    return [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in plan.ARGUMENTS.items()
    ]


def process(command: list[str], environment: Mapping[str, str], **options: Any) -> Any:
    return ExecuteProcess(cmd=command, env=dict(environment), output="screen", **options)


def monitor(
    given: plan.Given,
    environment: Mapping[str, str],
    *,
    once_ready: Sequence[Any] = (),
    once_ended: Sequence[Any] = (),
) -> list[Any]:
    """The node, and what is to follow it. rqt_plot too must wait until the topics exist."""
    folder = TemporaryDirectory(prefix="ros_adds-")
    ready_file, given = Path(folder.name, "ready"), dict(given)
    environment = dict(environment)  # a group that includes us has ended before the plots start

    def end(*_: Any) -> list[Any]:
        folder.cleanup()
        return list(once_ended)

    def poll(context: Any) -> list[Any]:
        if (places := plan.ready_places(ready_file)) is not None:
            plots = plan.plot_commands(given, places)
            return [*once_ready, *(process(each, environment) for each in plots)]
        if context.is_shutdown or not ready_file.parent.exists():
            return []
        return [TimerAction(period=_POLL, actions=[OpaqueFunction(function=poll)])]

    node = Node(
        package="ros_adds",
        executable="monitor",
        name=given["name"],
        namespace=given["namespace"] or None,
        arguments=plan.monitor_flags(given, ready_file),
        ros_arguments=plan.monitor_ros_arguments(given) or None,
        env=environment,
        output="screen",
        on_exit=end,
    )
    return [node, OpaqueFunction(function=poll)]
