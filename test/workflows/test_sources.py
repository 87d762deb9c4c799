"""What a source's text means, and recordings that are too long for memory."""

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import pose_at, stamps, write_trajectory
from rig.lab import Lab
from rig.replay import Replay
from rig.results import Results, run, write_settings
from ros_adds import evaluate
from ros_adds.workflows.replay import spool


def with_a_wrong_pose(folder):
    folder.mkdir()
    np.savetxt(folder / "0.txt", np.eye(4))


@pytest.mark.parametrize("is_in_file", [False, True], ids=["by default", "in a settings file"])
def test_a_bags_topic_wins_over_a_folder_of_its_name(tmp_path, monkeypatch, model_file, is_in_file):
    monkeypatch.chdir(tmp_path)
    with_a_wrong_pose(tmp_path / "ground_truth")
    given = {"model": model_file} | ({"ground_truth": "ground_truth"} if is_in_file else {})
    bag, config = write_mcap(tmp_path / "a.mcap", m.healthy(2)), tmp_path / "lab.yaml"
    assert run("eval", bag, "--config", write_settings(config, given), "--out", "r").status == 0
    assert Results(tmp_path / "r").overall["recall"] == 1
    assert evaluate(bag, config="r/summary.json").summary["overall"]["recall"] == 1


def test_the_node_takes_no_folder_for_its_topic(tmp_path, monkeypatch, monitor):
    monkeypatch.chdir(tmp_path)
    with_a_wrong_pose(tmp_path / "ground_truth")
    assert monitor(m.healthy(1)).overall["recall"] == 1


def test_without_such_a_topic_a_bare_name_is_a_file_beside_the_settings(tmp_path, model_file):
    for name in ("seen", "true"):
        write_trajectory(tmp_path / name, [(t, pose_at(t)) for t in stamps(10, 0, 2)])
    given = {"model": model_file, "estimate": "seen", "ground_truth": "./true"}
    summary = evaluate(config=write_settings(tmp_path / "lab.yaml", given)).summary
    assert (summary["overall"]["correct"], summary["config"]["estimate"]) == (
        20,
        f"{tmp_path}/seen",
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_recording_that_is_parked_on_disk_gives_the_same_rows(monkeypatch, seed):
    events, recall = Lab.random(seed).run()
    in_memory = Replay(**Lab.random(seed).settings).play(events).finish()
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 50_000)
    on_disk = Replay(**Lab.random(seed).settings).play(events).finish()
    assert on_disk.rows == in_memory.rows
    assert on_disk.overall["recall"] == pytest.approx(recall, abs=0.02)
