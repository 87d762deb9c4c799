"""The grasp trials of Joyce et al. (IROS 2025): learn on two estimators, and judge the third."""

import numpy as np
import trimesh

from rig.geometry import DATA, matrix_of
from ros_adds.errors import InputError
from ros_adds.evaluation.tolerance.grasps import Grasps, Tally
from ros_adds.evaluation.tolerance.learning import learn
from ros_adds.geometry.pose import IDENTITY
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.tolerance import grasp_offsets

METHODS = ("epos", "gdrnpp", "zebrapose")
OBJECTS = ("01", "05", "06", "08", "09", "10", "11", "12")


def trials(name):
    """An object's grasps, and the method of each."""
    truths, estimates, outcomes = (
        [
            np.loadtxt(DATA / "grasps" / method / f"{name}_{kind}.csv", delimiter=",", skiprows=1)
            for method in METHODS
        ]
        for kind in ("truth", "estimate", "outcomes")
    )
    methods = np.repeat(METHODS, list(map(len, outcomes)))
    truths, estimates = (
        np.array([matrix_of(row[1:]) for row in np.vstack(each)]) for each in (truths, estimates)
    )
    mesh = trimesh.load(DATA / f"bop_lmo/models_eval/obj_0000{name}.ply", process=False)
    model = PointModel(np.array(mesh.vertices) / 1000)
    nearest = model.nearest_distances(np.linalg.solve(estimates, truths))
    correct, is_near = (nearest < 0.1 * model.diameter).T
    offsets = grasp_offsets(truths, estimates, IDENTITY, Symmetry())
    worked = np.vstack(outcomes)[:, 1] == 1
    return Grasps(
        offsets, worked, correct, correct, is_near, model.diameter, np.zeros(6, bool)
    ), methods


def learned_tallies(objects, count, seed):
    """One for each object and method. Where learning is refused, nothing is accepted."""
    rng = np.random.default_rng(seed)
    for grasps, methods in objects:
        for method in METHODS:
            judged = grasps.part(methods == method)
            tried = grasps.part(rng.choice(np.flatnonzero(methods != method), count, replace=False))
            try:
                accepted = learn(tried, 0.8).tolerance.accepts(judged)
            except InputError:
                accepted = np.zeros(len(judged), bool)
            yield Tally.of(accepted, judged.worked)


def shares(tallies):
    """Of the accepted poses that work, and of the working ones that are kept."""
    accepted, both, working = np.sum(list(tallies), axis=0).tolist()
    return both / accepted, both / working
