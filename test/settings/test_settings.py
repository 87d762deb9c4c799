"""Settings as flags and in files."""

from pathlib import Path

import pytest

from rig.bags import write_mcap
from rig.messages import healthy
from rig.results import Results, run, write_settings
from ros_adds import InputError
from ros_adds.formats.settings_files import is_ros_parameter, read_settings
from ros_adds.settings.config import Config
from ros_adds.settings.schema import RULES

ROOT = Path(__file__).parents[1]


def from_text(tmp_path, text, node=None):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    return read_settings(tmp_path / "a.yaml", node)


def test_values_as_people_type_them(tmp_path):
    text = """\ufeff/**:\r
      ros__parameters:
        model: meshes/mug.ply
        max_gap: 1e-3
        window: 3
        symmetry: y
        drop_repeats: No
        threshold_m: ""
        expected_rate: null
        model_units: MM
        metrics: add, ADDS
        object_offset: [0.1, 0, 0, 0, 0, 0, 1]
        camera_offset: "0 0 -1e-1 0 0 0.707 0.707"
    """
    s = Config(from_text(tmp_path, text)).objects["mug"]
    assert (s.model, s.max_gap, s.window) == (str(tmp_path / "meshes" / "mug.ply"), 0.001, 3.0)
    assert (s.symmetry, s.drop_repeats, s.threshold_m, s.expected_rate) == (
        ("y",),
        False,
        None,
        None,
    )
    assert (s.model_units, s.metrics, s.object_offset) == (
        "mm",
        ("add", "adds"),
        (0.1, 0, 0, 0, 0, 0, 1),
    )
    assert s.camera_offset == pytest.approx((0, 0, -0.1, 0, 0, 0.5**0.5, 0.5**0.5))


def test_other_nodes_sections_are_left_alone(tmp_path):
    text = """
    /**: {ros__parameters: {window: 1, max_gap: 1}}
    detector: {ros__parameters: {model: net.onnx, gain: 2}}
    lab: {cup_check: {ros__parameters: {window: 2, ground_truth: /cup}}}
    """
    ours = {"window": "2", "max_gap": "1", "ground_truth": "/cup"}
    assert from_text(tmp_path, text) == from_text(tmp_path, text, "/lab/cup_check") == ours
    assert from_text(tmp_path, text, "/cup_check") == {"window": "1", "max_gap": "1"}


def test_an_objects_own_setting_outranks_the_shared_one():
    given = {"objects": ["a", "b"], "model": "m", "threshold_m": 0.01, "b.threshold_ratio": 0.2}
    a, b = Config(given).objects.values()
    assert (a.threshold_m, b.threshold_m, b.threshold_ratio) == (0.01, None, 0.2)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"max_gapp": 1}, "Did you mean 'max_gap'"),
        ({"model": ""}, "No model"),
        ({"window": 0}, "above 0"),
        ({"window": "nan"}, "number"),
        ({"max_gap": "0,2"}, "number"),
        ({"min_frames": 2.5}, "whole"),
        ({"min_recall": True}, "number"),
        ({"object_offset": [0, 0, 0, 0, 0, 0]}, "seven"),
        ({"object_offset": [0, 0, 0, 0, 0, 0, 0]}, "length 1"),
        ({"metrics": ["mspd"]}, "camera_info"),
        ({"estimate": "/ground_truth"}, "two sources"),
        ({"objects": ["mug"], "mugg.window": 1}, "Did you mean 'mug'"),
        ({"objects": ["a", "a"]}, "twice"),
    ],
)
def test_a_bad_setting_is_named(given, cause):
    with pytest.raises(InputError, match=cause):
        Config({"model": "m", **given})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: mug.ply", "ros__parameters"),
        ("/**: {ros_parameters: {window: 1}}", "two underscores"),
        ("/**:\n\tros__parameters: {}", "not valid YAML"),
        ("/**: {ros__parameters: {windw: 1}}", "a.yaml: Unknown setting"),
        ("a: &x {ros__parameters: {}}\nb: *x", "alias"),
        ("a/adds_monitor: {ros__parameters: {}}\nb/adds_monitor: {ros__parameters: {}}", "several"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        from_text(tmp_path, text)


def test_later_files_and_flags_win(tmp_path, model_file):
    first = write_settings(
        tmp_path / "1.yaml", {"objects": ["a"], "window": 1, "max_gap": 1, "max_age": 1}
    )
    second = write_settings(
        tmp_path / "2.yaml", {"window": 2, "max_gap": 2, "use_sim_time": True}, "adds_monitor"
    )
    flags = ["--max-gap", 3, "--a.model", model_file, "--object-offset", "-1e-3", 0, 0, 0, 0, 0, 1]
    run(
        "eval",
        write_mcap(tmp_path / "a.mcap", healthy(1)),
        *flags,
        "--config",
        first,
        "--config",
        second,
        "--out",
        tmp_path,
    )
    own = Results(tmp_path).summary["config"]["a"]
    assert (own["max_age"], own["window"], own["max_gap"], own["object_offset"][0]) == (
        1,
        2,
        3,
        -0.001,
    )


def test_an_unknown_flag_or_command_suggests_the_nearest():
    assert "'--max-gap'" in run("eval", "--out", "x", "--max_gap", 1).err
    assert "Did you mean 'eval'" in run("evl").err


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.name
)
def test_the_ready_files_only_lack_a_model(path):
    given = {key: value for key, value in read_settings(path).items() if not is_ros_parameter(key)}
    assert Config({**given, "model": "mug.ply"}).objects["mug"].estimate == given["estimate"]


def test_the_manual_describes_each_setting_as_the_code_does():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    for name, rule in RULES.items():
        (line,) = (line for line in manual.splitlines() if line.startswith(f"| `{name}` |"))
        assert rule.description in line
