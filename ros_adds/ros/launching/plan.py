"""What the launch files start, as plain commands: all of them that needs no `launch` to be run."""

import os
import subprocess
import sys
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole
from ros_adds.libraries import workspace_python
from ros_adds.settings import values
from ros_adds.settings.schema import RULES

Given = Mapping[str, str]  # launch arguments; one that is not given is empty

_OWN_ARGUMENTS = {
    "params_file": ("", "A ROS parameters file. Other arguments override it."),
    "namespace": ("", "The node's namespace."),
    "name": ("adds_monitor", "The node's name."),
    "plot": ("false", "Show error, threshold and recall in rqt_plot."),
    "use_sim_time": ("", "Follow /clock."),
}
# Each one's default and description. Every setting is one.
ARGUMENTS = _OWN_ARGUMENTS | {name: ("", rule.description) for name, rule in RULES.items()}
_WINDOWS = (("adds", "threshold"), ("recall",))  # on one axis, recall would squash the error flat
_WITHOUT_PROGRESS_BAR = ("humble", "iron", "jazzy")
_STAY_LOCAL = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
# Each may name other computers, whatever the discovery range is.
_REACH_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)
_BAG_CLOCK = "ros_adds.workflows.replay.bag_clock"


def monitor_flags(given: Given, ready_file: Path) -> list[str]:
    """The arguments' text goes to the node unparsed."""
    flags = [f"--{name.replace('_', '-')}={given[name]}" for name in RULES if given.get(name)]
    return [*flags, f"--ready-file={ready_file}"]


def monitor_ros_arguments(given: Given) -> list[str]:
    arguments = []
    if given.get("params_file"):
        arguments += ["--params-file", str(Path(given["params_file"]).expanduser())]
    if given.get("use_sim_time"):
        arguments += ["-p", f"use_sim_time:={given['use_sim_time']}"]
    return arguments


def announce_ready(file: Path, places: Sequence[str]) -> None:
    """The node's side: the file appears whole, with the namespace of each object's topics."""
    if file.exists():
        raise InputError(f"--ready-file {file} exists already. Name a new file.")
    write_whole(file, "".join(f"{place}\n" for place in places))


def ready_places(file: Path) -> list[str] | None:
    """None until the node is ready."""
    return file.read_text().split() if file.exists() else None


def plot_commands(given: Given, places: Sequence[str]) -> list[list[str]]:
    """For the first object."""
    plot = [sys.executable, "-m", "ros_adds.ros.launching.plot"]
    windows = _WINDOWS if values.boolean(given["plot"]) else ()
    return [[*plot, *(f"{places[0]}/{topic}/data" for topic in topics)] for topics in windows]


def player_command(given: Given, environment: Mapping[str, str]) -> list[str]:
    """A recorded /clock fits the stamps, and Humble would play it beside its own."""
    bag = os.path.expanduser(given["bag"])  # noqa: PTH111 (Path.expanduser raises for ~unknown)
    asked = subprocess.run(
        [workspace_python(), "-m", _BAG_CLOCK, bag], capture_output=True, text=True
    )
    # In the delay the node learns the topics' types. Fast DDS may take 3 s to tell it.
    command = ["ros2", "bag", "play", bag, "--delay", "4", "--rate", given["rate"]]
    command += ["--loop"] if values.boolean(given["loop"]) else []
    if environment.get("ROS_DISTRO") not in _WITHOUT_PROGRESS_BAR:
        command += ["--progress-bar-update-rate", "0"]  # the bar erases the monitor's lines
    return command if asked.stdout.strip() == "True" else [*command, "--clock", "100"]


def keep_on_this_computer(environment: MutableMapping[str, str]) -> None:
    """So that no robot takes a demo's gate for real. Call it before rclpy is imported."""
    for name in _REACH_OUT:
        environment.pop(name, None)
    # Zenoh ignores the discovery range, and its nodes meet only through the lab's router.
    if environment.get("RMW_IMPLEMENTATION") not in _STAY_LOCAL:
        environment["RMW_IMPLEMENTATION"] = _STAY_LOCAL[0]
    if environment.get("ROS_DISTRO") == "humble":  # which knows only this one, and later ones warn
        environment["ROS_LOCALHOST_ONLY"] = "1"
    else:
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
