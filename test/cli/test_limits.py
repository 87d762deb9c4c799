"""Input past a limit is refused quickly; damaged and disordered input never gets a traceback."""

import json
import resource
import subprocess
from collections import Counter

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.feed import Feed
from rig.geometry import EPOCH, SECOND, pose_at, stamps
from rig.messages import NAN, OTHER, ZEROS, healthy, merged, stream
from rig.results import COMMAND
from ros_adds import InputError, Model
from ros_adds.formats.bop.estimates import read_estimates
from ros_adds.formats.bop.models_info import read_symmetry
from ros_adds.formats.settings_files import read_settings
from ros_adds.formats.trajectories import read_trajectory
from ros_adds.settings.config import Config
from ros_adds.streams.messages import LINKS, POSES

PLY = "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    ("flag", "name", "content", "cause"),
    [
        ("--model", "a.ply", PLY, "5,000,000"),
        ("--config", "a.yaml", "#" * 2_000_000, "1,000,000 bytes"),
        ("--config", "a.yaml", "[" * 100_000, "20 levels"),
        (
            "--config",
            "a.yaml",
            f"/**: {{ros__parameters: {{objects: {list(range(101))}}}}}",
            "limit is 100",
        ),
        ("--estimate", "/many", None, "limit is 1,000"),
        ("--model-samples", "1e9", None, "5,000,000"),
    ],
    ids=["points", "size", "nesting", "objects", "detections", "samples"],
)
def test_past_a_limit(tmp_path, model_file, flag, name, content, cause):
    if content:
        (tmp_path / name).write_text(content)
    many = stream("/many", [EPOCH], lambda t: m.detections(t, [("", 1, OTHER)] * 1001))
    bag = write_mcap(tmp_path / "a.mcap", merged(healthy(1), many))
    command = [*COMMAND, "eval", bag, "--model", model_file, "--out", "out", flag, name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=capped)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_stream_past_the_rate_limit_is_named_and_its_memory_capped():
    feed = Feed(max_latency=0.1, miss_after=0.1)
    for stamp in range(EPOCH, EPOCH + 50_000):
        feed.evaluator.add("ground_truth", (POSES, stamp, [("", "", stamp, OTHER, 0)]), stamp)
    feed.evaluator.align(EPOCH)
    assert "too_fast" in feed.codes
    assert len(feed.evaluator.targets["object"].truth.body.history.stamps) == 20_000


PARSERS = {
    "a.txt": (
        "# t x y z qx qy qz qw\n" + "1.5 0 0 1e-2 0 0 0 1\n" * 3,
        lambda p: list(read_trajectory(p, [])),
    ),
    "a.xyz": ("x,y,z\n0,0,0\n0.1,0.2,0.3\n", Model.load),
    "a.csv": (
        "scene_id,im_id,obj_id,score,R,t,time\n1,2,3,0.5,1 0 0 0 1 0 0 0 1,1 2 3,-1\n",
        lambda p: read_estimates([p]),
    ),
    "a.yaml": (
        "/**:\n ros__parameters:\n  model: a.ply\n  objects: [a]\n  a: {window: 2, symmetry: [z]}\n"
        "  object_offset: [0, 0, 0, 0, 0, 0, 1]\n",
        lambda p: Config(read_settings(p)),
    ),
    "a.json": (
        json.dumps({"1": {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}]}}),
        lambda p: read_symmetry(p, "1"),
    ),
}
PIECES = [
    *(bytes([c]) for c in b" \n\t,;:#-.e09[]{}\"'*~?\0\xff"),
    b"nan",
    b"inf",
    b"1e999",
    b"_1",
    b"",
]


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    (text, parse), rng, outcomes = PARSERS[name], np.random.default_rng(0), Counter()
    for _ in range(500):
        content = text.encode()
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            content = (
                content[:at] + PIECES[rng.integers(len(PIECES))] + content[at + rng.integers(3) :]
            )
        (tmp_path / name).write_bytes(content)
        try:
            parse(tmp_path / name)
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
    assert outcomes["read"] and outcomes["refused"]


@pytest.mark.parametrize("seed", range(25))
def test_every_estimate_has_one_row_whatever_comes(seed):
    rng, events = np.random.default_rng(seed), []
    shifts = [0] * 60 + [-1e9, -30, -5, -0.05, 0.05, 5, 30, 1e8]
    for topic, rate in (("ground_truth", 50), ("estimate", 20), ("/tf", 10)):
        silent, jump = False, 0
        for arrival in stamps(rate, 0, 30):
            silent ^= rng.random() < 0.4 / rate
            jump += round(rng.choice([-40, 40]) * SECOND) if rng.random() < 0.02 / rate else 0
            stamp = (
                0 if rng.random() < 0.02 else arrival + jump + round(rng.choice(shifts) * SECOND)
            )
            pose = [pose_at(arrival), ZEROS, (NAN,) * 7, OTHER][
                rng.choice(4, p=[0.85, 0.05, 0.05, 0.05])
            ]
            frame = "camera" if rng.random() < 0.05 else "world"
            name, kind = ("camera", LINKS) if topic == "/tf" else ("", POSES)
            copies = 0 if silent else rng.choice([1, 1, 1, 2])
            events += [(arrival, topic, (kind, stamp, [(name, frame, stamp, pose, 0.0)]))] * copies
    feed = Feed(expected_rate=[None, 20][seed % 2]).play(events).finish()
    assert sum(not row.silent for row in feed.rows) == sum(
        event[1] == "estimate" for event in events
    )
    missed = Counter((row.segment, row.stamp) for row in feed.rows if row.silent)
    assert max(missed.values(), default=1) == 1 and json.dumps(feed.overall, allow_nan=False)
