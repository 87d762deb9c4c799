"""Settings as flags, and which of several wins."""

import pytest

from rig.bags import write_mcap
from rig.messages import healthy
from rig.results import Results, run, write_settings


@pytest.fixture(scope="class")
def in_force(folder, model_file):
    first = {"objects": ["a"], "window": 1, "max_gap": 1, "max_age": 1}
    second = {"window": 2, "max_gap": 2, "use_sim_time": True}
    files = ["--config", write_settings(folder / "1.yaml", first)]
    files += ["--config", write_settings(folder / "2.yaml", second, "adds_monitor")]
    flags = ["--max-gap", 3, "--a.model", model_file, "--object-offset", "-1e-3", 0, 0, 0, 0, 0, 1]
    run("eval", write_mcap(folder / "a.mcap", healthy(1)), *flags, *files, "--out", folder)
    return Results(folder).summary["config"]["a"]


class TestFilesAndFlagsTogether:
    def test_an_earlier_file_still_applies(self, in_force):
        assert in_force["max_age"] == 1

    def test_a_later_file_wins(self, in_force):
        assert in_force["window"] == 2

    def test_a_flag_wins_even_before_the_files(self, in_force):
        assert in_force["max_gap"] == 3

    def test_a_negative_number_is_no_flag(self, in_force):
        assert in_force["object_offset"][0] == -0.001


def test_an_unknown_flag_suggests_the_nearest():
    assert "'--max-gap'" in run("eval", "--out", "x", "--max_gap", 1).err


def test_an_unknown_command_suggests_the_nearest():
    assert "Did you mean 'eval'" in run("evl").err
