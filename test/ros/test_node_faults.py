"""The node under signals, failing storage and more messages than it can read."""

import os
import resource
import signal
import sys
from types import SimpleNamespace

import pytest

from rig.geometry import stamps
from rig.live import DIAGNOSTICS, texts
from rig.messages import healthy, merged, stream
from rig.results import Results, run

BETWEEN_SIGNALS = 0.005  # seconds, as from a key that is held down


def started(peer, model_file, folder, **options):
    adds = peer.listen("/adds_monitor/adds")
    peer.start("--model", model_file, "--record", folder, **options)
    peer.connect(healthy(1))
    return adds


def opens(folder):
    return run("report", folder, "--out", folder / "report.html").status == 0


@pytest.fixture(scope="class")
def interrupted(peer, model_file, folder):
    (folder / "frames.csv").write_text("earlier")
    started(peer, model_file, folder)
    peer.play(healthy(1))
    peer.settle()
    while peer.process.poll() is None:
        peer.process.send_signal(signal.SIGINT)
        peer.pause(BETWEEN_SIGNALS)
    results = Results(folder / "run_2")
    return SimpleNamespace(status=peer.process.returncode, log=peer.log, results=results)


class TestManySigintsBesideAnEarlierRecord:
    def test_the_status_is_0(self, interrupted):
        assert interrupted.status == 0

    def test_there_is_no_traceback(self, interrupted):
        assert "Traceback" not in interrupted.log

    def test_the_earlier_record_is_kept(self, interrupted, folder):
        assert (folder / "frames.csv").read_text() == "earlier"

    def test_the_new_record_is_closed(self, interrupted):
        assert interrupted.results.summary["complete"]

    def test_the_new_record_has_every_frame(self, interrupted):
        assert len(interrupted.results.rows) == 20

    def test_eval_does_not_replace_the_record(self, interrupted, model_file):
        refused = run("eval", "x.mcap", "--model", model_file, "--out", interrupted.results.folder)
        assert "recording of the node" in refused.err


@pytest.fixture(scope="class")
def killed(peer, model_file, folder):
    """A second after its last frame."""
    adds = started(peer, model_file, folder)
    peer.play(healthy(1))
    peer.until(lambda: len(adds) == 20)
    peer.pause(1)
    peer.await_turn()
    peer.stop(signal.SIGKILL)
    peer.close()  # Fast DDS may crash in closing, if a killed neighbour has been gone for a while
    return Results(folder)


class TestAKilledNode:
    def test_it_loses_at_most_its_last_second(self, killed):
        assert len(killed.rows) == 20

    def test_its_record_is_marked_incomplete(self, killed):
        assert not killed.summary["complete"]

    def test_its_record_opens(self, killed):
        assert opens(killed.folder)


@pytest.fixture(scope="class")
def full_disk(peer, model_file, folder):
    adds = started(peer, model_file, folder)
    resource.prlimit(peer.process.pid, resource.RLIMIT_FSIZE, (5000, 5000))
    peer.play(healthy(4))
    peer.until(lambda: len(adds) >= 80 and "Monitoring goes on" in peer.log)
    return SimpleNamespace(status=peer.stop(), adds=adds)


class TestAFullDisk:
    def test_monitoring_goes_on(self, full_disk):
        assert len(full_disk.adds) == 80

    def test_the_status_is_0(self, full_disk):
        assert full_disk.status == 0

    def test_no_half_row_is_left(self, full_disk, folder):
        assert (folder / "frames.csv").read_text().endswith("\n")

    def test_the_record_is_marked_incomplete(self, full_disk, folder):
        assert not Results(folder).summary["complete"]

    def test_the_record_opens(self, full_disk, folder):
        assert opens(folder)


@pytest.fixture(scope="class")
def nowhere_to_write(peer, model_file):
    reader, writer = os.pipe()
    diagnostics = peer.listen("/diagnostics", DIAGNOSTICS)
    adds = started(peer, model_file, model_file / "below", stdout=writer, stderr=writer)
    os.close(reader)
    os.close(writer)
    peer.play(healthy(1))
    peer.until(lambda: len(adds) >= 20 and "Monitoring goes on" in texts(diagnostics))
    return SimpleNamespace(status=peer.stop(), adds=adds)


class TestAnUnwritableFolderAndAClosedPipe:
    def test_monitoring_goes_on(self, nowhere_to_write):
        assert len(nowhere_to_write.adds) == 20

    def test_the_status_is_0(self, nowhere_to_write):
        assert nowhere_to_write.status == 0


# The node looks at the clock for each message, so on any computer it then reads under 500 a second.
SLOWED = """import runpy, time
read = time.monotonic_ns
time.monotonic_ns = lambda: time.sleep(0.002) or read()
runpy.run_module("ros_adds", run_name="__main__")"""
FLOOD = stamps(500, 0, 4)


@pytest.fixture(scope="class")
def flooded(peer, model_file, folder):
    """A perfect estimator. Its last frames come after a drop, so a gap lies before them."""
    adds = started(peer, model_file, folder, command=(sys.executable, "-c", SLOWED, "monitor"))
    sent = merged(stream("/ground_truth", FLOOD), stream("/estimate", FLOOD))
    peer.play(sent[:-40])
    peer.until(lambda: "some are dropped" in peer.log and adds)
    peer.settle()
    peer.play(sent[-40:])
    peer.settle()
    assert peer.stop() == 0, peer.log
    return Results(folder)


class TestMoreMessagesThanCanBeRead:
    def test_some_estimates_are_dropped_unread(self, flooded):
        assert 0 < flooded.counts.scored < len(FLOOD)

    def test_none_of_them_counts_as_missed(self, flooded):
        assert flooded.counts.missed == 0
