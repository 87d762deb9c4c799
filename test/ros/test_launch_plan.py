"""All of the launch files that runs without `launch`."""

import subprocess
import sys

import pytest

from rig import messages as m
from rig.bags import write_folder
from rig.geometry import stamps
from rig.results import ROOT
from ros_adds.ros.launching import plan


def test_a_ready_file_replaces_nothing(tmp_path):
    (taken := tmp_path / "notes").write_text("mine")
    with pytest.raises(Exception, match="exists already"):
        plan.announce_ready(taken, ["/a"])
    assert taken.read_text() == "mine"


@pytest.mark.parametrize("has_clock", [True, False])
def test_the_player_adds_a_clock_only_to_a_bag_without_one(tmp_path, has_clock):
    clock = m.stream("/clock", stamps(10, 0, 1), m.clock) if has_clock else []
    bag = write_folder(tmp_path / "bag", m.merged(m.healthy(1), clock))
    command = plan.player_command({"bag": str(bag), "rate": "1.0", "loop": "false"}, {})
    assert ("--clock" in command) != has_clock


@pytest.mark.parametrize(
    ("distro", "has_bar"),
    [("humble", False), ("jazzy", False), ("kilted", True), ("lyrical", True)],
)
def test_the_players_progress_bar_is_turned_off_where_there_is_one(distro, has_bar):
    given = {"bag": "absent", "rate": "1.0", "loop": "false"}
    command = " ".join(plan.player_command(given, {"ROS_DISTRO": distro}))
    assert ("--progress-bar-update-rate 0" in command) == has_bar


@pytest.mark.parametrize(
    ("distro", "name", "value"),
    [
        ("humble", "ROS_LOCALHOST_ONLY", "1"),
        ("jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
    ],
)
def test_the_demo_stays_on_this_computer(distro, name, value):
    environment = {"ROS_DISTRO": distro, "ROS_STATIC_PEERS": "robot", "CYCLONEDDS_URI": "lab.xml"}
    plan.keep_on_this_computer(environment)
    assert environment.keys() == {"ROS_DISTRO", "RMW_IMPLEMENTATION", name}
    assert environment[name] == value


def test_launch_needs_no_library_that_the_systems_python_lacks():
    code = (
        "import sys, ros_adds.ros.launching.plan, ros_adds.ros.demo.scenario; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"numba", "open3d", "trimesh", "rosbags", "scipy", "transforms3d"} & set(loaded)
