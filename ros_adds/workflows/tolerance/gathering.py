"""Takes one object's grasps out of the result folders, which must agree on what it is."""

from collections.abc import Mapping, Sequence
from math import isclose

import numpy as np

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.tolerance.grasps import Grasps
from ros_adds.formats.meshes.models import Model, locate
from ros_adds.formats.results.reading import Run
from ros_adds.geometry.matrices import Floats, inverse, matrices, matrix
from ros_adds.geometry.pose import Pose, normalised
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.tolerance import grasp_offsets
from ros_adds.workflows.tolerance.matching import Place


def gather(name: str, runs: Sequence[Run], worked: Mapping[Place, bool]) -> tuple[Grasps, Pose]:
    """The grasps, and the `grasp_pose` from which their errors are seen."""
    own = {k: run for k, run in enumerate(runs) if name in run.frames}
    first, *others = own.values()
    for other in others:
        _check_alike(name, first, other)
    places = sorted(place for place in worked if place.name == name)

    def column(key: str) -> Floats:
        return np.array([runs[k].frames[name].columns[key][row] for _, k, row in places])

    truths, estimates = (
        matrices(map(normalised, zip(*map(column, keys), strict=True)))
        for keys in (TRUTH, ESTIMATE)
    )
    thresholds = np.array([runs[p.run].summary["objects"][name]["threshold_m"] for p in places])
    farthest, symmetry = column("grasp_error"), Symmetry()
    lacks_default = np.isnan(farthest).any() or any(run.grasp_rule(name) for run in own.values())
    if lacks_default or first.settings(name)["symmetry"]:
        model = _model(name, first)
        symmetry = model.symmetry
        if lacks_default:
            farthest = model.nearest_distances(inverse(estimates) @ truths)[:, 1] / thresholds
    pose, correct = _grasp_pose(name, first), column("correct") == 1
    is_free = np.zeros(6, bool)
    for axis, _ in symmetry.continuous:
        is_free[3:] |= np.abs(axis @ matrix(pose)[:3, :3]) > 0.99
    grasps = Grasps(
        offsets=grasp_offsets(truths, estimates, pose, symmetry),
        worked=np.array([worked[place] for place in places]),
        correct=correct,
        by_adds=column("adds_m") < thresholds,
        by_default=correct & (farthest < 1),
        diameter=_diameter(name, first),
        is_free=is_free,
    )
    return grasps, pose


def _grasp_pose(name: str, run: Run) -> Pose:
    return normalised(run.settings(name)["grasp_pose"])


def _diameter(name: str, run: Run) -> float:
    return run.summary["objects"][name]["diameter_m"]


def _check_alike(name: str, a: Run, b: Run) -> None:
    # A model may have been moved since, so its path says nothing.
    files = {locate(run.settings(name)["model"]) for run in (a, b)}
    contents = {file.read_bytes() for file in files if file.is_file()}
    poses = matrices(_grasp_pose(name, run) for run in (a, b))
    symmetries = [set(run.settings(name)["symmetry"] or ()) for run in (a, b)]
    is_same_size = isclose(_diameter(name, a), _diameter(name, b), rel_tol=1e-6)
    agreements = {
        "model": len(contents) < 2 and is_same_size,
        "symmetry": symmetries[0] == symmetries[1],
        "grasp_pose": np.allclose(poses[0], poses[1], atol=1e-6),
    }
    for setting, agree in agreements.items():
        if not agree:
            raise InputError(
                f"{a.folder} and {b.folder} differ in the {setting} of '{name}', so their errors "
                "cannot be pooled. Score both with the same settings, or learn from one."
            )


def _model(name: str, run: Run) -> Model:
    own = run.settings(name)
    keys = ("model", "model_units", "model_samples", "search", "symmetry", "model_up")
    try:
        model = Model.load(*(own[key] for key in keys))
    except (InputError, OSError) as error:
        raise InputError(
            f"The model that {run.folder} was scored with is needed. {error}"
        ) from None
    if not isclose(model.diameter, _diameter(name, run), rel_tol=1e-6):
        raise InputError(
            f"{own['model']} has changed since {run.folder} was scored. Restore it, or score again."
        )
    return model
