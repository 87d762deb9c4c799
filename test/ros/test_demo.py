"""`ros-adds demo`."""

import os
import subprocess
from itertools import pairwise

from rig.results import COMMAND


def test_the_demo_closes_and_opens_the_gate_twice_also_in_a_lab_that_uses_zenoh():
    environment = {**os.environ, "RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}
    shown = subprocess.check_output([*COMMAND, "demo"], env=environment, text=True, timeout=200)
    states = [line.split()[-1] for line in shown.splitlines() if line.endswith(("open", "CLOSED"))]
    changes = [after for before, after in pairwise(["CLOSED", *states]) if before != after]
    assert changes == ["open", "CLOSED", "open", "CLOSED", "open"]
