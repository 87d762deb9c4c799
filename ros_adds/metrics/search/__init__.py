"""Nearest-point search: two engines behind one interface."""

from importlib.util import find_spec
from typing import Protocol

from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats


class Search(Protocol):
    def mean_distances(self, transforms: Floats) -> Floats:
        """For each of K transforms, the mean distance from a moved query to its nearest target."""


def choose_engine(name: str) -> str:
    has_numba = find_spec("numba") is not None
    if name == "auto":
        return "simd" if has_numba else "open3d"
    if name not in ("simd", "open3d"):
        raise InputError(f"search must be auto, open3d or simd, not {name!r}.")
    if name == "simd" and not has_numba:
        raise InputError("search 'simd' needs numba: run `pip install numba`, or use 'open3d'.")
    return name


def build_search(engine: str, targets: Floats, queries: Floats, *, once: bool = False) -> Search:
    """Both sets are Nx3 and hold the same model, point for point, perhaps placed differently.

    For a tree that is used `once`, building is the cost, so the search takes full precision.
    """
    if engine == "simd":
        from ros_adds.metrics.search.simd import SimdSearch

        return SimdSearch(targets, queries, always_double=once)
    from ros_adds.metrics.search.kdtree import Open3dSearch

    return Open3dSearch(targets, queries)
