"""The data of one object's calibration, and the errors that a candidate solution leaves."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ros_adds.calibration.trajectory import Track, Trajectory
from ros_adds.geometry.matrices import Floats, angle_between, inverse, lengths
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.timing import SECOND

TRANSFORMS = ("camera_offset", "world_offset", "object_offset")
SOUND_SHARE = 0.35  # of the estimates, which must be neither outliers nor flipped


class Solution(NamedTuple):
    shift: float  # from the estimates' `times` to the body's, at the problem's `reference`
    camera_offset: Floats
    world_offset: Floats
    object_offset: Floats
    drift: float = 0.0
    scale: tuple[float, float] = (0.0, 0.0)  # the estimator's error, across the view and in depth
    tf_shift: float | None = None  # as `shift`, to the times of TF if that has a clock of its own


class Tracked(NamedTuple):
    """What was tracked at the estimates' times."""

    bodies: Floats
    T_camera_root: Floats | None

    def predict(self, solution: Solution) -> Floats:
        before = inverse(solution.camera_offset)
        if self.T_camera_root is not None:
            before = before @ self.T_camera_root @ solution.world_offset
        truths = np.asarray(before @ self.bodies @ solution.object_offset)
        across, depth = solution.scale
        truths[:, :3, 3] *= (1 + across, 1 + across, 1 + depth)
        return truths


@dataclass(frozen=True, eq=False)
class Problem:
    """`given` holds the values of the unknowns that are not `free`.

    `body` is relative to the camera's carrier, unless only `world_offset` joins the two. Then
    `carrier` is in the root of its tree. `arm` is the carrier in either case, if TF moves it.
    """

    name: str
    body: Track
    estimates: Trajectory
    max_gap: float
    given: Solution
    free: tuple[str, ...]
    carrier: Track | None = None
    mount: str | None = None  # the source of the camera's own link, where TF places the camera
    symmetry: Symmetry = field(default_factory=Symmetry)
    reference: float = 0.0  # among the estimates' times
    arm: Track | None = None
    has_clock: bool = True  # not so if the poses pair by index
    start: int = 0  # the stamp from which --start and --end count

    def shift_of(self, time_offset: float) -> float:
        return time_offset - (self.body.origin - self.estimates.origin) / SECOND

    @cached_property
    def T_model_pivot(self) -> Floats:
        """A frame whose origin no symmetry moves, with z along a continuous one's axis."""
        pivot = np.eye(4)
        pivot[:3, 3] = self.symmetry.transforms[:, :3, 3].mean(axis=0)
        if self.symmetry.continuous:
            z, _ = self.symmetry.continuous[0]
            x = np.linalg.svd(z[None])[2][1]
            pivot[:3, :3] = np.column_stack([x, np.cross(z, x), z])
        return pivot

    @cached_property
    def T_pivot_model(self) -> Floats:
        return inverse(self.T_model_pivot)

    def truth_times(self, estimates: Trajectory, solution: Solution) -> Floats:
        return (
            estimates.times + solution.shift + solution.drift * (estimates.times - self.reference)
        )

    def tf_times(self, estimates: Trajectory, solution: Solution) -> Floats:
        if solution.tf_shift is None:
            return self.truth_times(estimates, solution)
        # With a given `tf_time_offset`, the streams have put the given drift into TF's times.
        drift = 0.0 if self.given.tf_shift is None else self.given.drift
        return estimates.times + solution.tf_shift + drift * (estimates.times - self.reference)

    def recording_times(self, estimates: Trajectory, solution: Solution) -> Floats:
        return self.truth_times(estimates, solution) + (self.body.origin - self.start) / SECOND

    def covered(self, estimates: Trajectory, solution: Solution) -> Trajectory:
        """The estimates that have ground truth."""
        has_truth = self.body.covers(self.truth_times(estimates, solution), self.max_gap)
        if self.arm and solution.tf_shift is not None:
            has_truth &= self.arm.covers(self.tf_times(estimates, solution), self.max_gap)
        return estimates.part(has_truth)

    def tracked(self, estimates: Trajectory, solution: Solution) -> Tracked:
        times = self.truth_times(estimates, solution)
        bodies = self.body.at(times)
        if self.arm and solution.tf_shift is not None:
            inverses = inverse(self.arm.at(self.tf_times(estimates, solution)))
            if self.carrier:
                return Tracked(bodies, inverses)
            return Tracked(inverses @ self.arm.at(times) @ bodies, None)
        return Tracked(bodies, inverse(self.carrier.at(times)) if self.carrier else None)

    def truths(self, estimates: Trajectory, solution: Solution) -> Floats:
        return self.tracked(estimates, solution).predict(solution)

    def errors(self, estimates: Trajectory, solution: Solution) -> tuple[Floats, Floats]:
        """Metres and radians."""
        truths = self.truths(estimates, solution)
        moved = lengths(((truths - estimates.poses) @ self.T_model_pivot)[:, :3, 3])
        return moved, self.symmetry.rotation_errors(truths, estimates.poses)

    def unflipped(self, estimates: Trajectory, solution: Solution) -> Trajectory:
        """Each estimate as the one of its discrete equivalents that is nearest to the truth."""
        if len(self.symmetry.discrete) == 1:
            return estimates
        truths = self.truths(estimates, solution)[:, None]
        equivalents = estimates.poses[:, None] @ self.symmetry.discrete
        apart = angle_between(truths, equivalents)
        if self.symmetry.continuous:
            apart = lengths(((truths - equivalents) @ self.T_model_pivot)[..., :3, 2])
        nearest = equivalents[np.arange(len(estimates)), apart.argmin(axis=1)]
        return Trajectory(estimates.origin, estimates.times, nearest)
