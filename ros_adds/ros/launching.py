"""What the launch files share."""

import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, RegisterEventHandler
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from ros_adds.settings import values
from ros_adds.settings.schema import RULES

_OWN_ARGUMENTS = {
    "params_file": ("", "A ROS parameters file. Other arguments override it."),
    "namespace": ("", "The node's namespace."),
    "name": ("adds_monitor", "The node's name."),
    "plot": ("false", "Show error, threshold and recall in rqt_plot."),
    "use_sim_time": ("", "Follow /clock."),
}
_WINDOWS = (("adds", "threshold"), ("recall",))  # on one axis, recall would squash the error flat
_READY = "Publishing under "  # the node logs this once its topics exist


def arguments() -> list[Any]:
    """Every setting is one. An argument that is not given overrides nothing."""
    described = _OWN_ARGUMENTS | {name: ("", rule.description) for name, rule in RULES.items()}
    return [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in described.items()
    ]


def monitor(given: dict[str, str], **options: Any) -> Any:
    """`given` holds the launch arguments. Their text goes to the node unparsed."""
    flags = [f"--{name.replace('_', '-')}={given[name]}" for name in RULES if given.get(name)]
    for_ros = []
    if given.get("params_file"):
        for_ros += ["--params-file", str(Path(given["params_file"]).expanduser())]
    if given.get("use_sim_time"):
        for_ros += ["-p", f"use_sim_time:={given['use_sim_time']}"]
    return Node(
        package="ros_adds",
        executable="monitor",
        name=given["name"],
        namespace=given["namespace"] or None,
        arguments=flags,
        ros_arguments=for_ros or None,
        output="screen",
        **options,
    )


def once_ready(node: Any, given: dict[str, str], *actions: Any) -> Any:
    """Starts the actions, and the plot if asked for: rqt_plot needs its topics to exist."""
    waiting = [True]

    def on_log(event: Any) -> list[Any] | None:
        _, found, places = event.text.decode(errors="replace").partition(_READY)
        if not (found and waiting):
            return None
        place = places.split()[0].rstrip(",")
        waiting.clear()
        plots = [_plot(place, topics) for topics in _WINDOWS if values.boolean(given["plot"])]
        return [*actions, *plots]

    return RegisterEventHandler(OnProcessIO(target_action=node, on_stdout=on_log, on_stderr=on_log))


def _plot(place: str, topics: tuple[str, ...]) -> Any:
    curves = [f"{place}/{topic}/data" for topic in topics]
    return ExecuteProcess(cmd=[sys.executable, "-m", "ros_adds.ros.plot", *curves], output="screen")
