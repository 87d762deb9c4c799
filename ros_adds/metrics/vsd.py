"""Visible Surface Discrepancy (Hodaň et al. 2018, in BOP's form of 2019), by ray casting."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.mesh import Mesh
from ros_adds.metrics.open3d_library import load_open3d

VSD_TAU = 0.02  # metres
Depths = NDArray[np.float32]


class SurfaceDiscrepancy:
    """The mesh stays in its own frame and the rays move, so the scene is built once."""

    def __init__(self, mesh: Mesh) -> None:
        open3d = load_open3d("The metric vsd")
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self._centre = (low + high) / 2
        corners = np.array(list(product(*zip(low, high, strict=True))))
        # The vertices give a tighter window of rays than the box, while there are few of them.
        self._outline = np.array(
            (mesh.vertices if len(mesh.vertices) < 50_000 else corners).T, order="C"
        )
        self._as_tensor = open3d.core.Tensor.from_numpy
        self._scene = open3d.t.geometry.RaycastingScene()
        self._scene.add_triangles(
            open3d.core.Tensor((mesh.vertices - self._centre).astype(np.float32)),
            open3d.core.Tensor(mesh.faces.astype(np.uint32)),
        )

    def errors(
        self,
        truth: Floats,
        estimate: Floats,
        K: Floats,
        depth: NDArray[Any],
        taus: Floats,
        tolerance: float,
    ) -> Floats:
        """One error for each τ. A 16-bit `depth` is in millimetres; 0 or NaN is no reading."""
        windows = [self._window(pose, K, depth.shape) for pose in (truth, estimate)]
        (left, top), (right, bottom) = np.min(windows, axis=0)[0], np.max(windows, axis=0)[1]
        true, estimated = np.zeros((2, bottom - top, right - left), np.float32)
        for image, pose, ((x0, y0), (x1, y1)) in zip(
            (true, estimated), (truth, estimate), windows, strict=True
        ):
            if x1 > x0 and y1 > y0:
                rendered = self._render(pose, K, np.arange(x0, x1), np.arange(y0, y1))
                image[y0 - top : y1 - top, x0 - left : x1 - left] = rendered
        measured = depth[top:bottom, left:right].astype(np.float32)
        if depth.dtype.kind in "iu":
            measured *= 0.001
        xs = ((np.arange(left, right) - K[0, 2]) / K[0, 0]).astype(np.float32)
        ys = ((np.arange(top, bottom) - K[1, 2]) / K[1, 1]).astype(np.float32)
        to_distance = np.sqrt(xs**2 + ys[:, None] ** 2 + 1)
        horizon = np.where(measured > 0, measured + tolerance / to_distance, np.inf)
        true_visible = (true > 0) & (true <= horizon)
        estimate_visible = (estimated > 0) & ((estimated <= horizon) | true_visible)
        either = int(np.count_nonzero(true_visible | estimate_visible))
        gaps = (np.abs(true - estimated) * to_distance)[true_visible & estimate_visible]
        return np.array([1 - np.count_nonzero(gaps < tau) / max(either, 1) for tau in taus])

    def _window(self, pose: Floats, K: Floats, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """The corners of a pixel rectangle that holds the object."""
        size = [shape[1], shape[0]]
        seen = K @ pose[:3, :3] @ self._outline + K @ pose[:3, 3:]
        if seen[2].min() <= 0:
            return np.array([[0, 0], size])
        pixels = seen[:2] / seen[2]
        return np.array(np.clip([pixels.min(axis=1) - 1, pixels.max(axis=1) + 1], 0, size), np.intp)

    def _render(self, pose: Floats, K: Floats, xs: NDArray[Any], ys: NDArray[Any]) -> Depths:
        """Depth along the optical axis, through pixel centres; 0 beside the object."""
        T_model_camera = np.linalg.inv(pose)
        right, down, ahead = (T_model_camera[:3, :3] @ np.linalg.inv(K)).T
        across, along = np.zeros((len(xs), 6), np.float32), np.zeros((len(ys), 1, 6), np.float32)
        across[:, :3] = T_model_camera[:3, 3] - self._centre
        across[:, 3:] = (xs[:, None] + 0.5) * right + ahead
        along[:, 0, 3:] = (ys[:, None] + 0.5) * down
        rays = along.repeat(len(xs), axis=1)
        rays += across
        hits = self._scene.cast_rays(self._as_tensor(rays))["t_hit"].numpy()
        return np.where(np.isfinite(hits), hits, np.float32(0))
