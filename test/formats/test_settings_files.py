"""Parameters files."""

from dataclasses import asdict

import pytest

from rig.results import ROOT, picked
from ros_adds import InputError
from ros_adds.formats.settings_files import is_ros_parameter, read_settings
from ros_adds.settings.config import Config


def from_text(tmp_path, text, node=None):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    return read_settings(tmp_path / "a.yaml", node)


def test_values_are_read_as_people_type_them(tmp_path):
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
    expected = {
        "model": str(tmp_path / "meshes" / "mug.ply"),
        "max_gap": 0.001,
        "window": 3.0,
        "symmetry": ("y",),
        "drop_repeats": False,
        "threshold_m": None,
        "expected_rate": None,
        "model_units": "mm",
        "metrics": ("add", "adds"),
        "object_offset": (0.1, 0, 0, 0, 0, 0, 1),
        "camera_offset": pytest.approx((0, 0, -0.1, 0, 0, 0.5**0.5, 0.5**0.5)),
    }
    settings = Config(from_text(tmp_path, text)).objects["mug"]
    assert picked(asdict(settings), expected) == expected


SEVERAL_NODES = """
/**: {ros__parameters: {window: 1, max_gap: 1}}
detector: {ros__parameters: {model: net.onnx, gain: 2}}
lab: {cup_check: {ros__parameters: {window: 2, ground_truth: /cup}}}
"""


@pytest.mark.parametrize("node", [None, "/lab/cup_check"], ids=["found", "named"])
def test_other_nodes_sections_are_left_alone(tmp_path, node):
    ours = {"window": "2", "max_gap": "1", "ground_truth": "/cup"}
    assert from_text(tmp_path, SEVERAL_NODES, node) == ours


def test_a_node_in_another_namespace_gets_only_the_wildcards(tmp_path):
    assert from_text(tmp_path, SEVERAL_NODES, "/cup_check") == {"window": "1", "max_gap": "1"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("model: mug.ply", "ros__parameters", id="no section"),
        pytest.param("/**: {ros_parameters: {window: 1}}", "two underscores", id="one underscore"),
        pytest.param("/**:\n\tros__parameters: {}", "not valid YAML", id="a tab"),
        pytest.param(
            "/**: {ros__parameters: {windw: 1}}", "a.yaml: Unknown setting", id="misspelt"
        ),
        pytest.param("a: &x {ros__parameters: {}}\nb: *x", "alias", id="an alias"),
        pytest.param(
            "a/adds_monitor: {ros__parameters: {}}\nb/adds_monitor: {ros__parameters: {}}",
            "several",
            id="two monitors",
        ),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        from_text(tmp_path, text)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.name
)
def test_the_ready_files_only_lack_a_model(path):
    given = {key: value for key, value in read_settings(path).items() if not is_ros_parameter(key)}
    assert Config({**given, "model": "mug.ply"}).objects["mug"].estimate == given["estimate"]
