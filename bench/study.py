"""A study of 60 runs of 1,600 frames, against a script with a scipy tree for each frame."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from scipy.spatial import cKDTree

from bench.measure import process, table
from bench.traffic import estimate_at, truth_at
from rig.geometry import DATA, matrix_of, place, stamps, write_trajectory
from rig.results import COMMAND

MODEL = DATA / "models" / "ycb_mug.xyz"
METHODS, RECORDINGS = "abc", [f"r{k}" for k in range(20)]
SCRIPT_RUNS = 3  # of the 60, which take equally long


def script(folder, method, recording):
    points, errors = np.loadtxt(MODEL), []
    truths, found = (np.loadtxt(folder / f"{name}-{recording}.txt") for name in ("truth", method))
    for truth, estimate in zip(truths, found, strict=True):
        tree = cKDTree(place(matrix_of(estimate[1:]), points))
        errors.append(tree.query(place(matrix_of(truth[1:]), points))[0].mean())
    return errors


with TemporaryDirectory() as scratch:
    folder = Path(scratch)
    for k, recording in enumerate(RECORDINGS):
        times = stamps(20, 100 * k, 100 * k + 80)
        for name, make in {"truth": truth_at, **dict.fromkeys(METHODS, estimate_at)}.items():
            write_trajectory(folder / f"{name}-{recording}.txt", [(t, make(t)) for t in times])
    settings = {"model": str(MODEL), "ground_truth": "truth-{recording}.txt"}
    settings["estimate"] = "{method}-{recording}.txt"
    study = {"settings": settings, "methods": dict.fromkeys(METHODS, ""), "recordings": RECORDINGS}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    first, again = (
        process(*COMMAND, "study", folder / "study.yaml", "--out", folder / "out")[0]
        for _ in range(2)
    )
    began = time.perf_counter()
    for recording in RECORDINGS[:SCRIPT_RUNS]:
        script(folder, "a", recording)
    theirs = (time.perf_counter() - began) * len(METHODS) * len(RECORDINGS) / SCRIPT_RUNS
table(
    "A study of 60 runs of 1,600 frames",
    ["script (s)", "study (s)", "script / study", "study with nothing to repeat (s)"],
    [[theirs, first, theirs / first, again]],
)
