"""The node's parameters, names and services, and what it says of a wrong set-up."""

import shutil
import signal
from types import SimpleNamespace

import pytest
from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue

from rig.geometry import stamps
from rig.live import DIAGNOSTICS, PATIENCE, texts
from rig.messages import clock, healthy, merged, stream
from rig.results import Counts, Results, write_settings

BAD_CHANGES = {"window": 0.0, "min_recall": 2.0, "max_gap": 0.2}  # the last is fixed at the start


@pytest.fixture(scope="class")
def tuned(peer, model_file, folder):
    """A renamed node gets 20 frames that are 0.1 m off: at first, after a change, after a reset."""
    shutil.copy(model_file, folder)
    given = {"model": model_file.name, "record": "kept"}
    settings = write_settings(folder / "a.yaml", given, "/lab/check")
    overrides = ["-p", "threshold_m:=20", "-p", "object_offset:=[0.1,0,0,0,0,0,1]"]
    remaps = ["-r", "__ns:=/lab", "-r", "__node:=check", "-r", "ground_truth:=/mocap"]
    heard = {name: peer.listen(f"/lab/check/{name}") for name in ("threshold", "recall")}
    peer.start("--ros-args", "--params-file", settings, *overrides, *remaps)

    def play(lap):
        times = stamps(50, 0.4 * lap, 0.4 * (lap + 1))
        sent = merged(stream("/mocap", times), stream("/lab/estimate", times))
        peer.connect(sent)
        peer.play(sent)
        peer.until(lambda: all(len(values) >= 20 * (lap + 1) for values in heard.values()))
        return {name: values[-1] for name, values in heard.items()}

    def is_accepted(name, number):
        value = ParameterValue(type=ParameterType.PARAMETER_DOUBLE, double_value=number)
        service = "/lab/check/set_parameters", "rcl_interfaces/srv/SetParameters"
        answer = peer.call(*service, parameters=[Parameter(name=name, value=value)])
        return answer.results[0].successful

    run = SimpleNamespace(at_first=play(0))
    changes = {"threshold_m": 0.001, **BAD_CHANGES}
    run.accepted = {name: is_accepted(name, number) for name, number in changes.items()}
    run.after_change = play(1)
    service = "/lab/check/describe_parameters", "rcl_interfaces/srv/DescribeParameters"
    (run.min_recall,) = peer.call(*service, names=["min_recall"]).descriptors
    run.reset = peer.call("/lab/check/reset", "std_srvs/srv/Trigger")
    play(2)
    run.status = peer.stop(signal.SIGTERM)
    return run


class TestParametersAndReset:
    def test_the_file_overrides_namespace_and_remapping_all_apply(self, tuned):
        assert tuned.at_first == {"threshold": 20, "recall": 1}

    def test_a_change_of_threshold_is_accepted(self, tuned):
        assert tuned.accepted["threshold_m"]

    def test_a_new_threshold_applies_to_the_whole_window(self, tuned):
        assert tuned.after_change == {"threshold": 0.001, "recall": 0}

    @pytest.mark.parametrize("name", BAD_CHANGES)
    def test_a_bad_change_is_refused(self, tuned, name):
        assert not tuned.accepted[name]

    def test_a_parameter_has_its_description(self, tuned):
        assert "recall" in tuned.min_recall.description

    def test_a_parameter_has_its_range(self, tuned):
        assert tuned.min_recall.floating_point_range[0].to_value == 1

    def test_a_reset_is_confirmed(self, tuned):
        assert tuned.reset.success

    def test_the_record_keeps_each_frame_as_it_was_judged(self, tuned, folder):
        assert Results(folder / "kept").counts == Counts(scored=40, correct=20, missed=0)

    def test_a_reset_begins_a_new_record(self, tuned, folder):
        assert Results(folder / "kept" / "run_2").counts == Counts(scored=20, correct=0, missed=0)

    def test_sigterm_ends_the_node_cleanly(self, tuned):
        assert tuned.status == 0


ONLY_THE_NODE_SEES = {
    "a misspelt topic": "Nothing publishes /ground_truth. Did you mean '/ground_truht'?",
    "a missing package": "package vision_msgs",
    "no clock": "clock stands at zero",
}


@pytest.fixture(scope="class")
def complaints(peer, model_file, folder):
    # A package that the publisher has and the node lacks.
    (folder / "vision_msgs.py").write_text("raise ImportError('not installed')")
    peer.environment["PYTHONPATH"] = f"{folder}:{peer.environment.get('PYTHONPATH', '')}"
    diagnostics = peer.listen("/diagnostics", DIAGNOSTICS)
    peer.advertise("/ground_truht", "geometry_msgs/msg/PoseStamped")
    peer.advertise("/estimate", "vision_msgs/msg/Detection3DArray")
    peer.start("--model", model_file, "--ros-args", "-p", "use_sim_time:=true")
    peer.until(lambda: all(text in texts(diagnostics) for text in ONLY_THE_NODE_SEES.values()))
    return SimpleNamespace(diagnostics=texts(diagnostics), log=peer.log)


@pytest.mark.parametrize("fault", ONLY_THE_NODE_SEES)
class TestWhatOnlyTheNodeCanNotice:
    def test_it_is_in_the_diagnostics(self, complaints, fault):
        assert ONLY_THE_NODE_SEES[fault] in complaints.diagnostics

    def test_it_is_logged_once(self, complaints, fault):
        assert complaints.log.count(ONLY_THE_NODE_SEES[fault]) == 1


def test_a_player_that_is_slow_to_start_gets_no_warning(peer, model_file):
    peer.start("--model", model_file, "--ros-args", "-p", "use_sim_time:=true")
    peer.connect([])
    peer.pause(5.5)
    sent = merged(healthy(1), stream("/clock", stamps(100, 0, 1), clock))
    peer.connect(sent)
    peer.play(sent)
    assert peer.stop() == 0
    assert "recall 1.0000" in peer.log
    assert "WARN" not in peer.log


BAD_STARTS = {
    "no model file": (["--ros-args", "-p", "model:=absent.ply"], "does not exist"),
    "a misspelt parameter": (["--ros-args", "-p", "max_gapp:=1"], "Did you mean 'max_gap'"),
    "out of range": (["--ros-args", "-p", "window:=-1"], "above 0"),
    "an unknown ROS flag": (["--ros-args", "--no-such-flag"], "--ros-args"),
    "a file as a source": (["--estimate", "poses.txt"], "not a valid topic"),
    "names that collide": (["--objects", "a-b", "a_b"], "Rename one"),
}


@pytest.fixture(scope="class", params=BAD_STARTS)
def bad_start(request, peer, model_file):
    arguments, cause = BAD_STARTS[request.param]
    own = [] if "model:=" in arguments[-1] else ["--model", model_file]
    status = peer.start(*own, *arguments).wait(PATIENCE)
    return SimpleNamespace(status=status, log=peer.log, cause=cause)


class TestABadStart:
    def test_the_status_is_2(self, bad_start):
        assert bad_start.status == 2

    def test_the_cause_is_named(self, bad_start):
        assert bad_start.cause in bad_start.log

    def test_there_is_one_message(self, bad_start):
        assert bad_start.log.count("ros-adds: error") == 1

    def test_there_is_no_traceback(self, bad_start):
        assert "Traceback" not in bad_start.log
