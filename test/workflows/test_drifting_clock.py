"""Stored frames lie at the ground truth's time, though the estimator's clock drifts."""

import pytest
from mcap.reader import make_reader
from pytest import approx

import ros_adds
from rig.geometry import EPOCH, pose_at, seconds, stamps, write_trajectory
from rig.results import run
from ros_adds.formats.results.reading import Run

DRIFT, OFFSET = 0.001, 0.25
TIMES = stamps(10, 1, 9)  # on the ground truth's clock


@pytest.fixture(scope="class")
def results(folder, model_file):
    sent = [(EPOCH + round((t - EPOCH - OFFSET * 1e9) / (1 + DRIFT)), pose_at(t)) for t in TIMES]
    write_trajectory(folder / "estimate.txt", sent)
    write_trajectory(folder / "truth.txt", [(t, pose_at(t)) for t in stamps(50, 0, 10)])
    return ros_adds.evaluate(
        model=model_file,
        estimate=folder / "estimate.txt",
        ground_truth=folder / "truth.txt",
        time_offset=OFFSET,
        time_drift=DRIFT,
        time_reference=EPOCH / 1e9,
        expected_rate=0,
        out=folder / "out",
    )


class TestADriftingClock:
    def test_the_page_counts_the_ground_truths_seconds(self, results):
        found = Run("", results.folder).frames["object"].seconds
        assert found == approx([seconds(t) for t in TIMES], abs=1e-5)

    def test_the_export_is_at_the_ground_truths_time(self, results, folder):
        run("export", results.folder, "--out", folder / "a.mcap")
        with (folder / "a.mcap").open("rb") as file:
            found = [m.log_time for *_, m in make_reader(file).iter_messages("/adds_monitor/adds")]
        assert [seconds(t) for t in found] == approx([seconds(t) for t in TIMES], abs=1e-5)
