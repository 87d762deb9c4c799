"""python -m bench [SECTION ...], each in a process of its own."""

import os
import subprocess
import sys

from rig.geometry import DATA

SECTIONS = [
    "search",
    "metrics",
    "node",
    "bags",
    "study",
    "large_inputs",
    "features",
    "tasks",
    "waits",
    "calibration",
    "lab_calibration",
    "grasps",
]

if not DATA.is_dir():
    sys.exit(f"The benchmarks need the real data in {DATA}; set ROS_ADDS_DATA to its folder.")
environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
for section in sys.argv[1:] or SECTIONS:
    subprocess.run([sys.executable, "-m", f"bench.{section}"], check=True, env=environment)
