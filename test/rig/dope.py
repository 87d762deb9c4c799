"""DOPE's estimates of the cracker box, and the figures that others have computed for them."""

import numpy as np

from rig.geometry import DATA, SECOND
from rig.messages import merged, plain
from rig.results import Counts

MODEL = DATA / "models" / "ycb_cracker_box.xyz"
ESTIMATE = DATA / "sequences" / "cracker_box_dope.txt"
TRUTH = DATA / "sequences" / "cracker_box_truth.txt"

FRAMES = 1111
COUNTS = Counts(scored=622, correct=242, missed=489)
FIGURES = {"recall": 0.217822, "mean_adds": 0.160754, "auc": 0.282459, "auc_posecnn": 0.283352}
THRESHOLD = 0.02688


def messages():
    def read(topic, path):
        poses = {round(row[0] * 10) * SECOND // 10: row[1:] for row in np.loadtxt(path)}
        return plain(topic, poses, poses.get)

    return merged(read("/ground_truth", TRUTH), read("/estimate", ESTIMATE))


def figures_of(results):
    """What to compare with `FIGURES`."""
    overall = {**results.overall, "mean_adds": results.overall["adds_m"]["mean"]}
    return {name: overall[name] for name in FIGURES}
