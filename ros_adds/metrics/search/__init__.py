"""Nearest-point search: two engines behind one interface."""

from functools import cache
from typing import Protocol

from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats
from ros_adds.libraries import library_fault


class Search(Protocol):
    def mean_distances(self, transforms: Floats) -> Floats:
        """For each of K transforms, the mean distance from a moved query to its nearest target."""


def check_engine(name: str) -> None:
    if name not in ("auto", "simd", "open3d"):
        raise InputError(f"search must be auto, open3d or simd, not {name!r}.")
    if name == "simd" and (fault := numba_fault()):
        raise InputError(f"search 'simd' needs numba. {fault} Or use 'open3d'.")


def choose_engine(name: str) -> str:
    return name if name != "auto" else "open3d" if numba_fault() else "simd"


def fallback_warning() -> str | None:
    if fault := numba_fault():
        return f"The search falls back on Open3D, which is many times slower. {fault}"
    return None


@cache
def numba_fault() -> str | None:
    try:
        from ros_adds.metrics.search.machine_code import kernels

        kernels()
    except Exception as error:  # one that is too old, or built for another numpy, fails in any way
        return library_fault(error, "numba")
    return None


def build_search(engine: str, targets: Floats, queries: Floats, *, once: bool = False) -> Search:
    """Both sets are Nx3 and hold the same model, point for point, perhaps placed differently.

    For a tree that is used `once`, building is the cost, so the search takes full precision.
    """
    if engine == "simd":
        from ros_adds.metrics.search.simd import SimdSearch

        return SimdSearch(targets, queries, always_double=once)
    from ros_adds.metrics.search.kdtree import Open3dSearch

    return Open3dSearch(targets, queries)
