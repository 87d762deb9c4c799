"""A damaged text file never gets a traceback."""

import json

import numpy as np
import pytest

from ros_adds import InputError, Model
from ros_adds.formats.bop.estimates import read_estimates
from ros_adds.formats.meshes.models_info import read_symmetry
from ros_adds.formats.settings_files import read_settings
from ros_adds.formats.trajectories.sources import read_trajectory
from ros_adds.settings.config import Config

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
    (text, parse), rng, outcomes = PARSERS[name], np.random.default_rng(0), set()
    for _ in range(500):
        content = text.encode()
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            content = (
                content[:at] + PIECES[rng.integers(len(PIECES))] + content[at + rng.integers(3) :]
            )
        (tmp_path / name).write_bytes(content)
        try:
            parse(tmp_path / name)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
