"""What the settings may be, and how they resolve for each object."""

from dataclasses import asdict

import pytest

from rig.results import ROOT, picked
from ros_adds import InputError
from ros_adds.settings.config import Config
from ros_adds.settings.schema import RULES

SHARED_AND_OWN = {
    "objects": ["a", "b"],
    "model": "m",
    "threshold_m": 0.01,
    "b.threshold_ratio": 0.2,
}


def test_an_object_takes_the_shared_setting():
    assert Config(SHARED_AND_OWN).objects["a"].threshold_m == 0.01


def test_an_objects_own_setting_outranks_the_shared_one():
    expected = {"threshold_m": None, "threshold_ratio": 0.2}
    assert picked(asdict(Config(SHARED_AND_OWN).objects["b"]), expected) == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        pytest.param({"max_gapp": 1}, "Did you mean 'max_gap'", id="misspelt"),
        pytest.param({"model": ""}, "No model", id="no model"),
        pytest.param({"tolerance": "0.01 0.01 5"}, "six numbers", id="three widths"),
        pytest.param({"tolerance": "0 5"}, "above 0", id="no width"),
        pytest.param({"tolerance": "10 5"}, "in metres", id="millimetres"),
        pytest.param(
            {"tolerance_centre": "0.01 0 0 0 0 0"}, "needs `tolerance`", id="a lone centre"
        ),
        pytest.param({"window": 0}, "above 0", id="out of range"),
        pytest.param({"window": "nan"}, "number", id="NaN"),
        pytest.param({"max_gap": "0,2"}, "number", id="a decimal comma"),
        pytest.param({"min_frames": 2.5}, "whole", id="a fraction"),
        pytest.param({"min_recall": True}, "number", id="a boolean"),
        pytest.param({"object_offset": [0, 0, 0, 0, 0, 0]}, "seven", id="six numbers"),
        pytest.param({"object_offset": [0, 0, 0, 0, 0, 0, 0]}, "length 1", id="a zero quaternion"),
        pytest.param({"metrics": ["mspd"], "camera_info": ""}, "camera_info", id="no camera"),
        pytest.param({"estimate": "/ground_truth"}, "two sources", id="one source twice"),
        pytest.param(
            {"objects": ["mug"], "mugg.window": 1}, "Did you mean 'mug'", id="a misspelt object"
        ),
        pytest.param({"objects": ["a", "a"]}, "twice", id="an object twice"),
    ],
)
def test_a_bad_setting_is_named(given, cause):
    with pytest.raises(InputError, match=cause):
        Config({"model": "m", **given})


def test_the_manual_describes_each_setting_as_the_code_does():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    for name, rule in RULES.items():
        (line,) = (line for line in manual.splitlines() if line.startswith(f"| `{name}` |"))
        assert f"| {rule.range} | {rule.description} |" in line
