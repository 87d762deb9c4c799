"""Every command replaces only what an earlier run wrote, and leaves nothing half done."""

import signal
import subprocess
import time

import pytest

from rig.bags import write_mcap
from rig.geometry import pose_at, stamps, write_trajectory
from rig.messages import healthy
from rig.results import COMMAND, ROOT, Results, contents, run

NAMES = ["frames.csv", "summary.json", "drawing.json", "report.html"]


@pytest.fixture
def command(tmp_path, model_file):
    bag = write_mcap(tmp_path / "a.mcap", healthy(1))
    return ["eval", bag, "--model", model_file, "--out", tmp_path / "out"]


@pytest.mark.parametrize("beside_results", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_users_file_of_the_same_name_stays(command, name, beside_results):
    out = command[-1]
    run(*command) if beside_results else out.mkdir()
    (out / name).write_text('{"mine": 1}')
    before = contents(out)
    assert (run(*command).status, contents(out)) == (2, before)


def test_an_input_in_the_result_folder_stays(tmp_path, model_file):
    poses = [(stamp, pose_at(stamp)) for stamp in stamps(10, 0, 2)]
    sources = [write_trajectory(tmp_path / name, poses) for name in ("frames.csv", "truth.txt")]
    flags = ["--model", model_file, "--estimate", sources[0], "--ground-truth", sources[1]]
    assert "frames.csv was not written by ros-adds" in run("eval", *flags, "--out", tmp_path).err


def test_earlier_results_are_replaced(command):
    run(*command)
    run(*command, "--threshold-m", 7)
    assert Results(command[-1]).summary["config"]["threshold_m"] == 7


@pytest.mark.parametrize(("is_ours", "status"), [(True, 0), (False, 2)])
def test_report_replaces_only_its_own_page(tmp_path, is_ours, status):
    arguments = ["report", ROOT / "test" / "stored" / "format_1", "--out", tmp_path / "a.html"]
    run(*arguments) if is_ours else (tmp_path / "a.html").write_text("<h1>My thesis</h1>")
    assert run(*arguments).status == status


@pytest.mark.parametrize(
    "how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda s: s.name
)
def test_a_signal_leaves_nothing_behind(command, how):
    def by_default():
        signal.signal(how, signal.SIG_DFL)

    out = command[-1]
    with subprocess.Popen([*COMMAND, *map(str, command)], preexec_fn=by_default) as process:
        while not list(out.glob(".partial-*/frames.csv")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(how)
    assert (process.returncode, out.exists()) == (128 + how, False)


def test_runs_that_make_one_folder_at_once_all_succeed(command):
    runs = [subprocess.Popen([*COMMAND, *map(str, command)]) for _ in range(3)]
    assert ([each.wait() for each in runs], sorted(contents(command[-1]))) == (
        [0] * 3,
        sorted(NAMES),
    )


class TestAFailedDrawing:
    @pytest.fixture
    def outcome(self, command, monkeypatch):
        def fail(*_):
            raise RuntimeError("no font")

        run(*command)
        monkeypatch.setattr("ros_adds.report.page.write_page", fail)
        return run(*command, "--threshold-m", 7)

    def test_the_status_is_2(self, outcome):
        assert outcome.status == 2

    def test_the_scores_are_kept(self, outcome, command):
        assert Results(command[-1]).summary["config"]["threshold_m"] == 7

    def test_the_scores_are_printed(self, outcome):
        assert "recall 1.0000" in outcome.out

    def test_no_page_of_earlier_results_stands_beside_them(self, outcome, command):
        assert "report.html" not in contents(command[-1])

    def test_the_error_says_how_to_get_the_page(self, outcome):
        assert "`ros-adds report`" in outcome.err
