"""Nearest-point search: two engines behind one interface."""

from functools import cache
from typing import Protocol

from ros_adds.errors import InputError, load_library
from ros_adds.geometry.matrices import Floats


class Search(Protocol):
    def nearest_distances(self, transforms: Floats) -> Floats:
        """Kx2: by transform, the mean and the largest distance from a moved query to a target.

        Each query is measured to its nearest target.
        """


def check_engine(name: str) -> None:
    if name not in ("auto", "simd", "open3d"):
        raise InputError(f"search must be auto, open3d or simd, not {name!r}.")
    if name == "simd" and (fault := numba_fault()):
        raise InputError(f"search 'simd' needs numba. {fault} Or use 'open3d'.")


def choose_engine(name: str) -> str:
    return name if name != "auto" else "open3d" if numba_fault() else "simd"


@cache
def numba_fault() -> str | None:
    """Why the search 'simd' cannot run, if it cannot."""
    try:
        load_library("ros_adds.metrics.search.kernel", "numba")
    except InputError as error:
        return str(error)
    return None


def build_search(engine: str, targets: Floats, queries: Floats, *, once: bool = False) -> Search:
    """Both sets are Nx3 and hold the same model, point for point, perhaps placed differently.

    For a tree that is used `once`, building is the cost, so it has one precision and no rings.
    """
    if engine == "simd":
        from ros_adds.metrics.search.simd import SimdSearch

        return SimdSearch(targets, queries, once=once)
    from ros_adds.metrics.search.kdtree import Open3dSearch

    return Open3dSearch(targets, queries)
