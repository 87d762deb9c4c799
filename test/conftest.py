import os
from itertools import count

import numpy as np
import pytest

from rig.geometry import DATA, blob
from rig.results import Results, run, write_settings


def pytest_sessionfinish(session):
    """In CI nothing may be skipped for want of data or a package."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real data is not in {DATA}")
    return DATA


@pytest.fixture
def model_file(tmp_path):
    np.savetxt(tmp_path / "object.xyz", blob())
    return tmp_path / "object.xyz"


@pytest.fixture
def peer():
    from rig.live import Peer

    with Peer() as own:
        yield own


@pytest.fixture
def evaluate(tmp_path, model_file):
    """`ros-adds eval` with arguments and settings; gives the results."""
    numbers = count()

    def evaluate(*arguments, status=0, **settings):
        out = tmp_path / f"out{next(numbers)}"
        config = write_settings(tmp_path / "eval.yaml", {"model": model_file, **settings})
        outcome = run("eval", *arguments, "--config", config, "--out", out)
        assert outcome.status == status, outcome
        return outcome.err if status == 2 else Results(out)

    return evaluate


@pytest.fixture
def monitor(tmp_path, model_file, peer):
    """Plays messages to the node and stops it; gives what it recorded."""

    def monitor(sent, rate=1.0, **settings):
        given = {"model": model_file, "record": tmp_path / "live", **settings}
        peer.start("--ros-args", "--params-file", write_settings(tmp_path / "live.yaml", given))
        peer.connect(sent)
        peer.play(sent, rate)
        peer.settle()
        assert peer.stop() == 0, peer.log
        return Results(tmp_path / "live")

    return monitor


@pytest.fixture(params=["bag", "live"])
def either(request, tmp_path):
    """Scores the same messages from a bag, and live over DDS."""
    if request.param == "live":
        return request.getfixturevalue("monitor")
    from rig.bags import write_mcap

    evaluate = request.getfixturevalue("evaluate")
    return lambda sent, rate=1.0, **given: evaluate(write_mcap(tmp_path / "a.mcap", sent), **given)
