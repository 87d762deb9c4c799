"""A flag or a later file outranks everything before it."""

import json
import shutil

import pytest

from rig.bags import write_mcap
from rig.messages import healthy
from rig.results import Results, run, write_settings
from ros_adds.settings.config import Config, layered

FIRST = {"model": "m", "objects": ["a", "b"], "a.estimate": "/a", "b.estimate": "/b"}
FIRST |= {"a.time_offset": 1, "threshold_m": 0.02, "b.window": 2}


@pytest.mark.parametrize(
    ("later", "setting", "values"),
    [
        ({"estimate": "/c"}, "estimate", ["/c", "/c"]),
        ({"time_offset": 3}, "time_offset", [3, 3]),
        ({"time_offset": 3, "b.time_offset": 4}, "time_offset", [3, 4]),
        ({"b.time_offset": 4}, "time_offset", [1, 4]),
        ({"threshold_ratio": 0.2}, "threshold_m", [None, None]),
        ({"window_frames": 9}, "window_frames", [9, 9]),
        ({"window_frames": ""}, "window", [5, 2]),
    ],
    ids=str,
)
def test_a_later_layer_outranks_an_objects_own_entry(later, setting, values):
    objects = Config(layered(FIRST, later)).objects.values()
    assert [getattr(each, setting) for each in objects] == values


def test_a_flag_outranks_an_objects_own_entry_in_a_file(tmp_path, model_file):
    file = write_settings(tmp_path / "a.yaml", {"objects": ["a"], "a": {"estimate": "/absent"}})
    bag = write_mcap(tmp_path / "a.mcap", healthy(1))
    flags = ["--model", model_file, "--estimate", "/estimate", "--out", tmp_path / "out"]
    assert run("eval", bag, "--config", file, *flags).status == 0


class TestASummaryOfARunWithRelativePaths:
    @pytest.fixture
    def first(self, tmp_path, model_file, monkeypatch):
        monkeypatch.chdir(tmp_path)
        shutil.copy(model_file, "mug.xyz")
        write_mcap(tmp_path / "a.mcap", healthy(2))
        run("eval", "a.mcap", "--model", "mug.xyz", "--start", 1, "--out", "runs/first")
        monkeypatch.chdir("/")
        return Results(tmp_path / "runs" / "first")

    def test_it_repeats_the_run_from_any_folder(self, first, tmp_path):
        run("eval", "--config", first.folder / "summary.json", "--out", tmp_path / "again")
        assert Results(tmp_path / "again").summary == first.summary

    def test_one_that_kept_them_as_typed_serves_too(self, first, tmp_path):
        first.summary["config"]["model"] = "mug.xyz"
        (file := first.folder / "summary.json").write_text(json.dumps(first.summary))
        assert (
            run("eval", tmp_path / "a.mcap", "--config", file, "--out", tmp_path / "b").status == 0
        )
