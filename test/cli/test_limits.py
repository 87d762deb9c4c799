"""Input past a limit is refused, in little time and memory."""

import resource
import subprocess
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH
from rig.messages import OTHER, healthy, merged, stream
from rig.results import COMMAND

PLY = "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


class Excess(NamedTuple):
    flag: str
    value: str
    cause: str
    content: str = ""  # of the file that `value` names


OBJECTS = f"/**: {{ros__parameters: {{objects: {list(range(101))}}}}}"
EXCESSES = {
    "points": Excess("--model", "a.ply", cause="5,000,000", content=PLY),
    "size": Excess("--config", "a.yaml", cause="1,000,000 bytes", content="#" * 2_000_000),
    "nesting": Excess("--config", "a.yaml", cause="20 levels", content="[" * 100_000),
    "objects": Excess("--config", "a.yaml", cause="limit is 100", content=OBJECTS),
    "detections": Excess("--estimate", "/many", cause="limit is 1,000"),
    "samples": Excess("--model-samples", "1e9", cause="5,000,000"),
}


@pytest.fixture(scope="class", params=EXCESSES)
def refusal(request, folder, model_file):
    flag, value, cause, content = EXCESSES[request.param]
    if content:
        (folder / value).write_text(content)
    many = stream("/many", [EPOCH], lambda t: m.detections(t, [("", 1, OTHER)] * 1001))
    bag = write_mcap(folder / "a.mcap", merged(healthy(1), many))
    command = [*COMMAND, "eval", bag, "--model", model_file, "--out", "out", flag, value]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=capped)
    return SimpleNamespace(status=done.returncode, message=done.stderr, cause=cause)


class TestPastALimit:
    def test_the_status_is_2(self, refusal):
        assert refusal.status == 2

    def test_the_limit_is_named(self, refusal):
        assert refusal.cause in refusal.message

    def test_there_is_one_message(self, refusal):
        assert refusal.message.count("\n") == 1
