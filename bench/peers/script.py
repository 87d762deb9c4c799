"""python -m bench.peers.script BAG MODEL.xyz: rosbags and a tree a frame."""

import sys
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader

from bench.peers.formula import adds, matrix_of, stamp_of

points, found = np.loadtxt(sys.argv[2]), {"/ground_truth": [], "/estimate": []}
with AnyReader([Path(sys.argv[1])]) as reader:
    for connection, _, raw in reader.messages([c for c in reader.connections if c.topic in found]):
        found[connection.topic].append(reader.deserialize(raw, connection.msgtype))
truths, estimates = found.values()
nearest = np.searchsorted(
    list(map(stamp_of, truths)), np.array(list(map(stamp_of, estimates))) - 1e-3
)
errors = [
    adds(matrix_of(truths[i]), matrix_of(each), points)
    for i, each in zip(nearest, estimates, strict=True)
]
print(np.mean(errors))
