"""Tests that share a costly run sit in one class, and take it from a fixture of class scope."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the commands do; idle threads would spin

import numpy as np
import pytest

from rig.geometry import DATA, blob
from rig.results import Results, run, write_settings

# Humble always checks the type and range of each field, and later releases only with this.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
pytest.register_assert_rewrite("rig.live")


def pytest_sessionfinish(session):
    """In CI nothing may be skipped for want of data or a package."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real data is not in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "object.xyz"
    np.savetxt(path, blob())
    return path


@pytest.fixture(scope="class")
def folder(tmp_path_factory):
    """As `tmp_path`, for the run that a class shares."""
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="class")
def peer():
    """One for a class, or for a test outside any."""
    from rig.live import Peer

    with Peer() as own:
        yield own


@pytest.fixture(scope="session")
def evaluate(tmp_path_factory, model_file):
    """`ros-adds eval` with arguments and settings; gives the results, or the refusal's text."""

    def evaluate(*arguments, status=None, **settings):
        own = tmp_path_factory.mktemp("eval")
        config = write_settings(own / "eval.yaml", {"model": model_file, **settings})
        outcome = run("eval", *arguments, "--config", config, "--out", own / own.name)
        if status is None:  # no check fails, though a test may provoke an error notice
            status = 1 if outcome.out.startswith("error: ") else 0
        assert outcome.status == status, outcome
        return outcome.err if status == 2 else Results(own / own.name)

    return evaluate


@pytest.fixture(scope="session")
def monitor(tmp_path_factory, model_file):
    """Plays messages to a new node and stops it; gives what it recorded."""
    from rig.live import Peer

    def monitor(sent, rate=1.0, **settings):
        own = tmp_path_factory.mktemp("monitor")
        given = {"model": model_file, "record": own / "live", **settings}
        with Peer() as peer:
            peer.start("--ros-args", "--params-file", write_settings(own / "live.yaml", given))
            peer.connect(sent)
            peer.play(sent, rate)
            peer.settle()
            assert peer.stop() == 0, peer.log
        return Results(own / "live")

    return monitor


@pytest.fixture(scope="class", params=["bag", "live"])
def either(request, tmp_path_factory, evaluate):
    """Scores the same messages from a bag, and live over DDS."""
    if request.param == "live":
        return request.getfixturevalue("monitor")
    from rig.bags import write_mcap

    def from_bag(sent, rate=1.0, **settings):
        return evaluate(write_mcap(tmp_path_factory.mktemp("bag") / "a.mcap", sent), **settings)

    return from_bag
