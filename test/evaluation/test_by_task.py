"""Results by label and by motion, losses, and occlusion."""

import fcntl
import os
import subprocess

import numpy as np
import pytest
import trimesh
from pytest import approx

import ros_adds
from rig import messages as m
from rig.feed import Feed, estimates, truth
from rig.geometry import EPOCH, SECOND, K, pose_at, seconds, stamps, transform
from rig.messages import OTHER, merged, plain, stream
from rig.replay import Replay
from rig.results import COMMAND, run
from ros_adds.formats.labels import read_labels
from ros_adds.metrics.visibility import visible_fraction
from ros_adds.report.wording import advised_once

# By trial: the losses of the drill, the can and the bowl, and recall at rest and in motion.
CELL = {
    1: ([2, 3, 1], 0.92, 0.10),
    2: ([1, 2, 3], 0.90, 0.08),
    3: ([2, 3, 2], 0.88, 0.05),
    4: ([2, 2, 1], 0.91, 0.08),
}
PHASES = {"idle": 0.986, "approach": 0.981, "grasp": 0.700, "carry": 0.710, "release": 0.723}


def in_cell(data, *bags, **settings):
    config = [data / "cell" / name for name in ("lab.yaml", "calibration.yaml")]
    return ros_adds.evaluate(
        [data / "cell" / f"{bag}.mcap" for bag in bags], config=config, **settings
    )


@pytest.mark.parametrize("trial", CELL)
def test_a_picking_cell(data, trial):
    summary = in_cell(data, f"trial_{trial}", labels="/task/phase").summary
    losses, resting, moving = CELL[trial]
    by_motion, by_label = (
        {name: own["recall"] for name, own in summary["overall"][key].items()}
        for key in ("by_motion", "by_label")
    )
    assert [own["losses"] for own in summary["objects"].values()] == losses
    assert by_motion == approx({"resting": resting, "moving": moving}, abs=0.03)
    assert trial != 2 or by_label == approx(PHASES, abs=0.015)
    assert summary["objects"]["drill"]["findings"][0]["condition"] == "motion"


def test_an_episode_names_its_own_bag_and_the_time_in_it(data):
    together = in_cell(data, "trial_2", "trial_4", objects="drill").summary
    alone = in_cell(data, "trial_4", objects="drill").summary["overall"]["episodes"][0]
    assert (list(together["objects"]), together["overall"]["episodes"][0]) == (["drill"], alone)
    assert [each for each in together["notices"] if each["level"] != "note"] == []
    assert alone["bag"].endswith("trial_4.mcap") and 0 < alone["start_s"] < 38


def test_occlusion_is_measured_and_blamed(data):
    results = in_cell(data, "occlusion", depth="/camera/depth/image_raw")
    known = np.genfromtxt(data / "cell" / "occlusion_visible.csv", delimiter=",", names=True)
    frames = results.frames
    for name in ("drill", "can", "bowl"):
        own = (frames["object"] == name) & np.isfinite(frames["correct"])
        true = np.interp(frames["stamp_ns"][own] / SECOND, known["stamp"], known[name])
        assert np.mean(abs(frames["visible_fraction"][own] - true) < 0.1) > 0.9
    causes = [each["condition"] for each in results.summary["objects"]["drill"]["findings"]]
    assert causes[0] == "visible_fraction" and not {"motion", "speed_m_s"} & set(causes)


@pytest.mark.parametrize("way", [Replay, Feed])
def test_losses_follow_their_definition(way):
    """A blip, a loss with a brief recovery and a hidden stretch inside, a silence, and an end."""
    wrong = [(1, 1.2), (3, 4), (4.2, 6), (13, 14)]

    def estimated(stamp):
        return OTHER if any(a <= round(seconds(stamp), 3) < b for a, b in wrong) else pose_at(stamp)

    sent = estimates(0, 9, make=estimated), estimates(10, 14, make=estimated)
    overall = way().play(truth(0, 4.5), truth(5.5, 14), *sent).finish().overall
    episodes = [(each["start_s"], each["duration_s"]) for each in overall["episodes"]]
    assert episodes == [approx(each) for each in ((3, 3), (9, 1), (13, 0.95))]
    assert (overall["losses"], overall["recovery_s"]) == (3, approx(2))
    assert overall["time_between_losses_s"] == approx(9 / 3)


@pytest.fixture(scope="class")
def labelled(either, folder):
    """Wrong from 1 s to 2 s."""
    (folder / "phases.csv").write_text(
        "Stamp;Label\n1700000000;idle\n1700000000,99;=pick, up\n1700000001,99;idle\n"
    )
    changes = [EPOCH + round(time * SECOND) for time in (0.21, 0.98, 1.98)]

    sent = merged(
        stream("/ground_truth", stamps(100, 0, 3.1)),
        plain(
            "/estimate",
            stamps(10, 0.5, 3),
            lambda t: OTHER if 1 <= seconds(t) < 2 else pose_at(t),
            latency=0.05,
        ),
        stream(
            "/phase",
            changes,
            lambda t: m.labelled("String", ["idle", "pick", "idle"][changes.index(t)]),
        ),
        stream("/holds", changes, lambda t: m.labelled("Bool", changes.index(t) == 1)),
    )
    objects = {
        "text": {"labels": "/phase"},
        "flag": {"labels": "/holds"},
        "table": {"labels": folder / "phases.csv"},
    }
    return either(sent, objects=list(objects), **objects)


class TestLabels:
    @pytest.mark.parametrize(
        ("name", "good", "bad"),
        [("text", "idle", "pick"), ("flag", "false", "true"), ("table", "idle", "=pick, up")],
    )
    def test_each_holds_until_the_next(self, labelled, name, good, bad):
        groups = labelled.objects[name]["by_label"]
        assert list(groups) == [good, bad]
        # Live, a label without a stamp is placed by its arrival, which may be a frame late.
        assert [own["recall"] for own in groups.values()] == approx([1, 0], abs=0.21)

    def test_a_label_stays_text_in_a_spreadsheet(self, labelled):
        assert {row["label"] for row in labelled.rows if row["object"] == "table"} == {
            "idle",
            "'=pick, up",
        }


def test_advice_is_given_once():
    notices = [{"code": "a", "text": f"{name}: It is off. Run calibrate."} for name in "xy"]
    texts = [each["text"] for each in advised_once(notices)]
    assert texts == ["x: It is off. Run calibrate.", "y: It is off."]


@pytest.mark.parametrize(("command", "flag"), [("eval", "--max-age"), ("calibrate", "--metrics")])
def test_help_lists_only_the_settings_that_a_command_uses(command, flag):
    text = subprocess.run([*COMMAND, command, "--help"], capture_output=True, text=True).stdout
    assert ("--time-offset" in text, flag in text) == (True, False)


def test_what_a_killed_run_left_is_cleared_and_a_running_ones_is_not(data, tmp_path):
    for name in (".partial-killed", ".partial-running"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "frames.csv").touch()
    fcntl.flock(held := os.open(tmp_path / ".partial-running", os.O_RDONLY), fcntl.LOCK_EX)
    files = [
        "--estimate",
        data / "cases" / "estimate.txt",
        "--ground-truth",
        data / "cases" / "truth.txt",
    ]
    run("eval", *files, "--model", data / "models" / "ycb_mug.xyz", "--out", tmp_path)
    os.close(held)
    assert [each.name for each in tmp_path.glob(".partial-*")] == [".partial-running"]


def test_a_cube_does_not_hide_itself():
    points = trimesh.sample.sample_surface(trimesh.creation.box((0.1, 0.1, 0.1)), 3000, seed=0)[0]
    depth = np.full((480, 640), 3000, np.uint16)
    reach = round(K[0, 0] * 0.05 / 0.95)
    x, y = round(K[0, 2]), round(K[1, 2])
    depth[y - reach : y + reach + 1, x - reach : x + reach + 1] = 950
    assert visible_fraction(points, transform((0, 0, 1)), K, depth) == 1


def test_a_comma_in_a_label_stays(tmp_path):
    (tmp_path / "a.csv").write_text("stamp;label\n1,5;bins 3,4\n2,5;bin3,4\n")
    assert read_labels(tmp_path / "a.csv") == (
        (1_500_000_000, "bins 3,4"),
        (2_500_000_000, "bin3,4"),
    )
