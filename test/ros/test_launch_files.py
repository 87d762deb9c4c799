"""What the launch files start, and when, under a stand-in for `launch`."""

from pathlib import Path

import pytest

from rig.launch import Launch, Shutdown
from rig.messages import healthy


def flag(process, name):
    (value,) = (each.partition("=")[2] for each in process.cmd if each.startswith(f"--{name}="))
    return value


def make_ready(launch, place="/adds_monitor"):
    Path(flag(launch.processes[0], "ready-file")).write_text(f"{place}\n")
    launch.fire_timers()


@pytest.fixture
def launched():
    """Starts a launch file, and at the end lets its node exit."""
    runs = []

    def start(*arguments, **given):
        runs.append(Launch(*arguments, **given))
        return runs[-1]

    yield start
    for each in runs:
        each.end(each.processes[0])


@pytest.fixture
def replay(launched):
    return launched("replay.launch.py", bag="my_bag", rate=2)


class TestMonitor:
    def test_the_real_node_takes_its_command(self, launched, peer, model_file):
        given = {"model": model_file, "threshold_m": 0.5, "namespace": "lab", "name": "judge"}
        launch = launched("monitor.launch.py", **given)
        threshold = peer.listen("/lab/judge/threshold")
        peer.start(*launch.processes[0].cmd[1:])
        peer.until(lambda: launch.fire_timers() or not launch.timers)
        sent = [each._replace(topic="/lab" + each.topic) for each in healthy(0.5)]
        peer.connect(sent)
        peer.play(sent)
        assert peer.until(lambda: threshold)[0] == 0.5

    def test_an_argument_that_is_not_given_leaves_the_parameters_file_in_force(self, launched):
        (node,) = launched("monitor.launch.py", params_file="lab.yaml").processes
        assert node.cmd[2:] == [
            *("--ros-args", "--params-file", "lab.yaml"),
            *("-r", "__node:=adds_monitor"),
        ]

    def test_the_plots_show_the_topics_that_the_node_names(self, launched):
        launch = launched("monitor.launch.py", plot="true")
        make_ready(launch, "/lab/mug")
        assert [each.cmd[3:] for each in launch.processes[1:]] == [
            ["/lab/mug/adds/data", "/lab/mug/threshold/data"],
            ["/lab/mug/recall/data"],
        ]

    def test_the_plots_keep_the_environment_of_a_group_that_has_ended(self, launched):
        launch = launched("monitor.launch.py", {"ROS_DOMAIN_ID": "7"}, plot="true")
        launch.environment.clear()
        make_ready(launch)
        assert [each.env for each in launch.processes] == [{"ROS_DOMAIN_ID": "7"}] * 3

    def test_a_node_that_fails_to_start_leaves_nothing_to_wait_for(self, launched):
        launch = launched("monitor.launch.py")
        launch.end(launch.processes[0])
        launch.fire_timers()
        assert not launch.timers

    def test_its_end_does_not_shut_down_a_launch_file_that_includes_it(self, launched):
        launch = launched("monitor.launch.py")
        launch.end(launch.processes[0])
        assert not launch.is_shutdown


class TestReplay:
    def test_it_needs_a_bag(self):
        with pytest.raises(RuntimeError, match='"bag" was not provided'):
            Launch("replay.launch.py")

    def test_the_node_is_on_simulated_time(self, replay):
        assert "use_sim_time:=true" in replay.processes[0].cmd

    def test_the_player_starts_once_and_only_when_the_node_is_ready(self, replay):
        replay.fire_timers()
        assert len(replay.processes) == 1
        make_ready(replay)
        replay.fire_timers()
        assert [each.cmd[:4] for each in replay.processes[1:]] == [
            ["ros2", "bag", "play", "my_bag"]
        ]

    def test_it_ends_a_moment_after_the_bag(self, replay):
        make_ready(replay)
        replay.end(replay.processes[1])
        assert not replay.is_shutdown
        replay.fire_timers()
        assert replay.is_shutdown

    def test_it_ends_with_the_node(self, replay):
        replay.end(replay.processes[0])
        assert replay.is_shutdown

    def test_no_bag_is_played_after_an_interrupt(self, replay):
        replay.visit([Shutdown(reason="ctrl-c")])
        make_ready(replay)
        assert len(replay.processes) == 1


class TestDemo:
    @pytest.fixture
    def demo(self, launched):
        launch = launched("demo.launch.py", {"ROS_STATIC_PEERS": "robot"})
        make_ready(launch)
        return launch

    def test_node_and_simulator_share_the_demos_namespace(self, demo):
        assert ["__ns:=/adds_demo" in each.cmd for each in demo.processes] == [True, True]

    def test_both_stay_on_this_computer(self, demo):
        for each in demo.processes:
            assert "ROS_STATIC_PEERS" not in each.env
            assert each.env["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"

    def test_its_files_last_until_the_node_ends(self, demo):
        node = demo.processes[0]
        files = [Path(flag(node, name)) for name in ("model", "ready-file")]
        assert all(each.exists() for each in files)
        demo.end(node)
        assert not any(each.parent.exists() for each in files)
