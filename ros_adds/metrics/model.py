"""An object's points and the pose errors over them.

A pose is a 4x4 matrix that takes model points to the camera or world. Each metric takes two poses
and gives a float, or takes two Kx4x4 stacks and gives K floats.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NoReturn, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.geometry.diameter import diameter
from ros_adds.geometry.matrices import Floats, lengths, placed
from ros_adds.geometry.mesh import Mesh
from ros_adds.geometry.pose import Pose
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.point_errors import Correspondences
from ros_adds.metrics.pose_pairs import checked_pairs, seen_from
from ros_adds.metrics.search import Search, build_search, check_engine, choose_engine, numba_fault
from ros_adds.metrics.vsd import VSD_TAU, SurfaceDiscrepancy

_ROUNDING = 1e-6  # of the search
_QUERIES_WORTH_A_THREAD = 100_000
_IDENTITY = np.eye(4)
_NO_SYMMETRY = Symmetry()

# A type checker that knows an array's shape knows whether one error comes back or several.
OnePose: TypeAlias = "np.ndarray[tuple[int, int], np.dtype[Any]]"
Unshaped: TypeAlias = "np.ndarray[tuple[NoReturn], np.dtype[Any]] | Sequence[Any]"
PoseStack: TypeAlias = "np.ndarray[tuple[int, int, int], np.dtype[Any]]"


class PointModel:
    """Nx3 points, used as given and in their own unit. `mesh` gives the diameter and VSD."""

    def __init__(
        self,
        points: ArrayLike,
        search: str = "auto",
        symmetry: Symmetry | str | Sequence[str] | None = None,
        mesh: Mesh | None = None,
    ) -> None:
        self.points = checked_points(points)
        check_engine(search)
        self._engine = search
        self.mesh = mesh
        self.notes: list[str] = []
        self.warnings: list[str] = []
        if not isinstance(symmetry, Symmetry):
            symmetry = self._fitted([symmetry] if isinstance(symmetry, str) else symmetry or [])
        self.symmetry = symmetry

    @cached_property
    def search(self) -> str:
        """The engine in use: simd or open3d."""
        if self._engine == "auto" and (fault := numba_fault()):
            self.warnings.append(
                f"The search falls back on Open3D, which is many times slower. {fault}"
            )
        return choose_engine(self._engine)

    @cached_property
    def diameter(self) -> float:
        """The largest distance between two vertices."""
        return diameter(self.points if self.mesh is None else self.mesh.vertices)

    @cached_property
    def ball(self) -> tuple[Pose, float]:
        """The centre, as a pose, and the radius of a ball that holds all points."""
        centre = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        x, y, z = centre.tolist()
        return (x, y, z, 0.0, 0.0, 0.0, 1.0), float(lengths(self.points - centre).max())

    @cached_property
    def reach(self) -> float:
        """The largest distance of a point from the model's origin."""
        return float(lengths(self.points).max())

    @overload
    def adds(
        self, truth: Unshaped, estimate: Unshaped, jobs: int | None = None
    ) -> float | Floats: ...

    @overload
    def adds(self, truth: OnePose, estimate: OnePose, jobs: int | None = None) -> float: ...

    @overload
    def adds(self, truth: PoseStack, estimate: PoseStack, jobs: int | None = None) -> Floats: ...

    def adds(
        self, truth: ArrayLike, estimate: ArrayLike, jobs: int | None = None
    ) -> float | Floats:
        """ADD-S (Hinterstoisser et al. 2012), on `jobs` threads or all cores.

        The mean, over the points placed by the truth, of the distance to the nearest point placed
        by the estimate.
        """
        truths, estimates, single = checked_pairs(truth, estimate)
        T_estimate_truth, skewed = seen_from(estimates, truths)
        errors = self.nearest_distances(T_estimate_truth, jobs)[:, 0]
        for k in skewed:
            errors[k] = _adds_as_given(truths[k], estimates[k], self.points, self.search)
        return float(errors[0]) if single else errors

    def nearest_distances(self, T_estimate_truth: Floats, jobs: int | None = 1) -> Floats:
        """Kx2, of truths as seen from rigid estimates: the mean distance, and the largest."""
        search, count = self._search, len(T_estimate_truth)
        pieces = min(count, count * len(self.points) // _QUERIES_WORTH_A_THREAD)
        if pieces < 2 or jobs == 1:
            return search.nearest_distances(T_estimate_truth)
        threads = jobs or os.cpu_count() or 1
        with ThreadPoolExecutor(threads) as pool:
            parts = np.array_split(T_estimate_truth, min(pieces, 8 * threads))
            return np.concatenate(list(pool.map(search.nearest_distances, parts)))

    def adds_bounds(self, truths: Floats, estimates: Floats) -> Floats:
        """The least and the most that ADD-S can be, as 2 x truths x estimates, without a search.

        It is at least the distance from the true centroid to the box around the estimated points,
        and at most the root mean square of the distances between corresponding points.
        """
        centroid, low, high, spread = self._outline
        true = truths[:, :3] @ centroid
        # By estimate, axis and truth: the true centroid in the estimate's frame.
        seen = estimates[:, :3, :3].swapaxes(1, 2) @ (true.T - estimates[:, :3, 3:])
        outside = np.maximum(np.maximum(low - seen, seen - high), 0)
        seen -= centroid[:3, None]
        agreement = (truths[:, :3, :3] @ spread).reshape(-1, 9) @ estimates[:, :3, :3].reshape(
            -1, 9
        ).T
        squares = np.einsum("eit,eit->te", seen, seen) + 2 * (spread.trace() - agreement)
        least = np.sqrt(np.einsum("eit,eit->te", outside, outside)) - _ROUNDING
        return np.array([least, np.sqrt(squares.clip(0)) + _ROUNDING])

    @overload
    def add(self, truth: Unshaped, estimate: Unshaped) -> float | Floats: ...

    @overload
    def add(self, truth: OnePose, estimate: OnePose) -> float: ...

    @overload
    def add(self, truth: PoseStack, estimate: PoseStack) -> Floats: ...

    def add(self, truth: ArrayLike, estimate: ArrayLike) -> float | Floats:
        """ADD (Hinterstoisser et al. 2012): the mean distance between corresponding points."""
        return self._compare(Correspondences.means, _NO_SYMMETRY, truth, estimate, None)

    @overload
    def mssd(self, truth: Unshaped, estimate: Unshaped) -> float | Floats: ...

    @overload
    def mssd(self, truth: OnePose, estimate: OnePose) -> float: ...

    @overload
    def mssd(self, truth: PoseStack, estimate: PoseStack) -> Floats: ...

    def mssd(self, truth: ArrayLike, estimate: ArrayLike) -> float | Floats:
        """MSSD (Hodaň et al. 2020): the largest such distance, least over the symmetries."""
        return self._compare(Correspondences.maxima, self.symmetry, truth, estimate, None)

    @overload
    def projection(self, truth: Unshaped, estimate: Unshaped, K: ArrayLike) -> float | Floats: ...

    @overload
    def projection(self, truth: OnePose, estimate: OnePose, K: ArrayLike) -> float: ...

    @overload
    def projection(self, truth: PoseStack, estimate: PoseStack, K: ArrayLike) -> Floats: ...

    def projection(self, truth: ArrayLike, estimate: ArrayLike, K: ArrayLike) -> float | Floats:
        """Mean distance in pixels (Brachmann et al. 2016), least over the symmetries.

        Infinite if a point lies behind the camera.
        """
        return self._compare(Correspondences.means, self.symmetry, truth, estimate, _camera(K))

    @overload
    def mspd(self, truth: Unshaped, estimate: Unshaped, K: ArrayLike) -> float | Floats: ...

    @overload
    def mspd(self, truth: OnePose, estimate: OnePose, K: ArrayLike) -> float: ...

    @overload
    def mspd(self, truth: PoseStack, estimate: PoseStack, K: ArrayLike) -> Floats: ...

    def mspd(self, truth: ArrayLike, estimate: ArrayLike, K: ArrayLike) -> float | Floats:
        """MSPD (Hodaň et al. 2020): as `projection`, but the largest distance."""
        return self._compare(Correspondences.maxima, self.symmetry, truth, estimate, _camera(K))

    @overload
    def vsd(
        self,
        truth: Unshaped,
        estimate: Unshaped,
        K: ArrayLike,
        depth: ArrayLike,
        tau: ArrayLike = ...,
        tolerance: float = ...,
    ) -> float | Floats: ...

    @overload
    def vsd(
        self,
        truth: OnePose,
        estimate: OnePose,
        K: ArrayLike,
        depth: ArrayLike,
        tau: float = ...,
        tolerance: float = ...,
    ) -> float: ...

    @overload
    def vsd(
        self,
        truth: PoseStack,
        estimate: PoseStack,
        K: ArrayLike,
        depth: ArrayLike,
        tau: float = ...,
        tolerance: float = ...,
    ) -> Floats: ...

    def vsd(
        self,
        truth: ArrayLike,
        estimate: ArrayLike,
        K: ArrayLike,
        depth: ArrayLike,
        tau: ArrayLike = VSD_TAU,
        tolerance: float = 0.015,
    ) -> float | Floats:
        """VSD (Hodaň et al. 2018): the share of visible pixels whose surfaces differ by `tau`.

        `depth` is one HxW image or one for each pose, as floats in metres or integers in
        millimetres. Several values of `tau` add a last axis to the result.
        """
        truths, estimates, single = checked_pairs(truth, estimate)
        images, camera = np.asarray(depth), _camera(K)
        if images.ndim < 2 or images.shape[:-2] not in ((), (len(truths),)):
            raise InputError(f"depth must be HxW, or KxHxW for K poses, not {images.shape}.")
        images = np.broadcast_to(images, (len(truths), *images.shape[-2:]))
        taus = np.asarray(tau, float)
        errors = np.array(
            [
                self._discrepancy.errors(t, e, camera, image, taus.ravel(), tolerance)
                for t, e, image in zip(truths, estimates, images, strict=True)
            ]
        ).reshape(len(truths), *taus.shape)
        return errors[0] if single else errors

    @overload
    def rotation_error(self, truth: Unshaped, estimate: Unshaped) -> float | Floats: ...

    @overload
    def rotation_error(self, truth: OnePose, estimate: OnePose) -> float: ...

    @overload
    def rotation_error(self, truth: PoseStack, estimate: PoseStack) -> Floats: ...

    def rotation_error(self, truth: ArrayLike, estimate: ArrayLike) -> float | Floats:
        """Degrees from the estimate to the nearest rotation that the symmetry allows."""
        truths, estimates, single = checked_pairs(truth, estimate)
        errors = np.degrees(self.symmetry.rotation_errors(truths, estimates))
        return float(errors[0]) if single else errors

    def _compare(
        self,
        reduce: Callable[[Correspondences, Floats, Floats], Floats],
        symmetry: Symmetry,
        truth: ArrayLike,
        estimate: ArrayLike,
        K: Floats | None,
    ) -> float | Floats:
        truths, estimates, single = checked_pairs(truth, estimate)
        errors = reduce(Correspondences(self._shuffled, symmetry, K), truths, estimates)
        return float(errors[0]) if single else errors

    def _fitted(self, forms: Sequence[str]) -> Symmetry:
        """Axes through the origin, or through the box centre if only that fits the shape."""
        symmetry = Symmetry.parse(forms)
        if not forms:
            return symmetry
        centre = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        centred = Symmetry.parse(forms, centre)
        misfit, centred_misfit = (
            self.nearest_distances(each.transforms[:: len(each.transforms) // 8 + 1])[:, 0].max()
            for each in (symmetry, centred)
        )
        if misfit > 0.02 * self.diameter and centred_misfit < misfit / 2:
            self.notes.append(f"Symmetry axes go through the box centre, {centre.round(4)}.")
            return centred
        return symmetry

    @cached_property
    def _search(self) -> Search:
        return build_search(self.search, self.points, self.points)

    @cached_property
    def _outline(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The homogeneous centroid, the box's corners as columns, and the covariance."""
        points, centroid = self.points, self.points.mean(axis=0)
        spread = (points - centroid).T @ (points - centroid) / len(points)
        return (
            np.append(centroid, 1),
            points.min(axis=0)[:, None],
            points.max(axis=0)[:, None],
            spread,
        )

    @cached_property
    def _shuffled(self) -> Floats:
        points = np.random.default_rng(0).permutation(self.points)
        return np.vstack([points.T, np.ones(len(points))])

    @cached_property
    def _discrepancy(self) -> SurfaceDiscrepancy:
        if self.mesh is None or not len(self.mesh.faces):
            raise InputError("VSD renders a surface, and this model has no faces. Load a mesh.")
        return SurfaceDiscrepancy(self.mesh)


def compute_add_s(
    ground_truth_pose: ArrayLike, predicted_pose: ArrayLike, model_points: ArrayLike
) -> float:
    """ADD-S of one 4x4 pose over Nx3 points. For many poses, build a `Model` once."""
    truths, estimates, single = checked_pairs(ground_truth_pose, predicted_pose)
    if not single:
        raise InputError("compute_add_s takes two 4x4 poses; Model.adds takes stacks.")
    points = checked_points(model_points)
    return _adds_as_given(truths[0], estimates[0], points, choose_engine("auto"))


def _adds_as_given(truth: Floats, estimate: Floats, points: Floats, engine: str) -> float:
    """For any matrices, with a tree over the points as the estimate places them."""
    search = build_search(engine, placed(estimate, points), placed(truth, points), once=True)
    return float(search.nearest_distances(_IDENTITY[None])[0, 0])


def checked_points(points: ArrayLike) -> Floats:
    shape = np.shape(points)
    if len(shape) != 2 or shape[1] != 3 or not shape[0]:
        raise InputError(f"Model points must be Nx3 with at least one point, not {shape}.")
    if shape[0] > limits.MODEL_POINTS:
        raise InputError(
            f"The model has {shape[0]:,} points; the limit is {limits.MODEL_POINTS:,}. Decimate it."
        )
    copy = np.array(points, dtype=float, order="C")
    if not lengths(copy).max() < 1e15:
        raise InputError("The model has points that are NaN or infinite. Remove them.")
    copy.setflags(write=False)  # the search tree would not follow a change
    return copy


def _camera(K: ArrayLike) -> Floats:
    camera = np.asarray(K, float)
    if camera.shape != (3, 3) or not np.isfinite(camera).all() or camera.diagonal().min() <= 0:
        raise InputError("K must be a 3x3 camera matrix with positive focal lengths.")
    if camera[2].tolist() != [0, 0, 1]:
        raise InputError("The last row of K must be 0 0 1. Is the matrix transposed?")
    return camera
