"""Benchmarks. Each figure is a ratio against a peer in the same run."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))  # for `rig`
