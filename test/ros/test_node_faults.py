"""The node under signals and failing storage."""

import os
import resource
import signal

from rig.messages import healthy
from rig.results import Results, run


def started(peer, model_file, folder, **options):
    adds = peer.listen("/adds_monitor/adds")
    peer.start("--model", model_file, "--record", folder, **options)
    peer.connect(healthy(1))
    return adds


def opens(folder):
    return run("report", folder, "--out", folder / "report.html").status == 0


def test_many_sigints_and_an_earlier_recording(peer, model_file, tmp_path):
    (tmp_path / "frames.csv").write_text("earlier")
    started(peer, model_file, tmp_path)
    peer.play(healthy(1))
    peer.settle()
    while peer.process.poll() is None:
        peer.process.send_signal(signal.SIGINT)
        peer.pause(0.005)
    assert peer.process.returncode == 0 and "Traceback" not in peer.log
    assert (tmp_path / "frames.csv").read_text() == "earlier"
    results = Results(tmp_path / "run_2")
    assert results.summary["complete"] and len(results.rows) == 20
    refused = run("eval", "x.mcap", "--model", model_file, "--out", results.folder)
    assert "recording of the node" in refused.err


def test_a_killed_node_loses_at_most_its_last_second(peer, model_file, tmp_path):
    started(peer, model_file, tmp_path)
    peer.play(healthy(3))
    peer.stop(signal.SIGKILL)
    results = Results(tmp_path)
    assert len(results.rows) >= 40 and not results.summary["complete"] and opens(tmp_path)


def test_a_full_disk_stops_the_recording_but_not_the_monitor(peer, model_file, tmp_path):
    adds = started(peer, model_file, tmp_path)
    resource.prlimit(peer.process.pid, resource.RLIMIT_FSIZE, (5000, 5000))
    peer.play(healthy(4))
    peer.until(lambda: len(adds) == 80 and "Monitoring goes on" in peer.log)
    assert peer.stop() == 0
    assert (tmp_path / "frames.csv").read_text().endswith("\n") and opens(tmp_path)
    assert not Results(tmp_path).summary["complete"]


def test_an_unwritable_folder_and_a_closed_pipe(peer, model_file):
    reader, writer = os.pipe()
    diagnostics = peer.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    adds = started(peer, model_file, model_file / "below", stdout=writer, stderr=writer)
    os.close(reader)
    os.close(writer)
    peer.play(healthy(1))
    peer.until(lambda: len(adds) == 20 and "Monitoring goes on" in str(diagnostics))
    assert peer.stop() == 0
