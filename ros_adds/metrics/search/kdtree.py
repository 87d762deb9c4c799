"""The Open3D KD-tree, built once and queried in one call a frame."""

import numpy as np

from ros_adds.geometry.matrices import Floats, placed
from ros_adds.metrics.open3d_library import load_open3d


class Open3dSearch:
    def __init__(self, targets: Floats, queries: Floats) -> None:
        core = load_open3d("The search 'open3d'").core
        self._as_tensor = core.Tensor.from_numpy
        self._queries = queries
        self._tree = core.nns.NearestNeighborSearch(core.Tensor(targets))
        self._tree.knn_index()

    def nearest_distances(self, transforms: Floats) -> Floats:
        found = np.empty((len(transforms), 2))
        for k, transform in enumerate(transforms):
            moved = self._as_tensor(placed(transform, self._queries))
            _, squared = self._tree.knn_search(moved, 1)
            distances = np.sqrt(squared.numpy())
            found[k] = distances.mean(), distances.max()
        return found
