"""A model's vertices and, where it has them, its triangles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats, lengths


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats
    faces: NDArray[np.intp]

    @classmethod
    def welded(cls, vertices: Floats, faces: NDArray[np.intp]) -> "Mesh":
        """With each distinct vertex once; formats such as STL repeat them for every triangle."""
        order = np.lexsort(vertices.T)
        ordered = vertices[order]
        is_new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
        renumbered = np.empty(len(order), np.intp)
        renumbered[order] = np.cumsum(is_new) - 1
        return cls(ordered[is_new], renumbered[faces])

    @cached_property
    def areas(self) -> Floats:
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return lengths(np.cross(b - a, c - a)) / 2

    def sample(self, count: int) -> Floats:
        """Points spread evenly by area. No random numbers, so they are the same everywhere."""
        steps = np.arange(count) + 0.5
        running = np.cumsum(self.areas)
        faces = self.faces[np.searchsorted(running, steps / count * running[-1])]
        # Multiples of these two irrationals fill a square evenly; folding it fills a triangle.
        weights = steps[:, None] * [0.7548776662466927, 0.5698402909980532] % 1
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        a, b, c = (self.vertices[corner] for corner in faces.T)
        return np.asarray(a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a))

    def share_in_large_faces(self, edge: float) -> float:
        """The share of the surface in triangles that have an edge longer than `edge`."""
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        longest = np.maximum(np.maximum(lengths(a - b), lengths(b - c)), lengths(c - a))
        return float(self.areas[longest > edge].sum() / self.areas.sum())
