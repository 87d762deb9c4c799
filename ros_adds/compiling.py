"""Loops over arrays that numba compiles, so that they cost little for one row and for a million.

numba renews its cache only when the file of a loop changes. So a loop, and all that it calls,
stand in one file.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from threading import Lock
from typing import Any, Generic, ParamSpec, TypeVar

from ros_adds.errors import InputError, load_library

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_LOOPS: list["Loop[..., Any]"] = []
_LOADING = Lock()


class Helpers:
    """The plain functions that some loops call."""

    def __init__(self, *functions: Callable[..., Any]) -> None:
        self.unregistered = list(functions)


class Loop(Generic[Arguments, Result]):
    """Compiled on first use, since numba takes half a second to load. Without it, it is slow."""

    def __init__(
        self, plain: Callable[Arguments, Result], signature: str, helpers: Helpers | None = None
    ) -> None:
        self._plain, self._signature, self._helpers = plain, signature, helpers or Helpers()
        _LOOPS.append(self)

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return self.function(*arguments, **named)

    @cached_property
    def function(self) -> Callable[Arguments, Result]:
        if _numba() is None:
            return self._plain
        with _LOADING:
            while helpers := self._helpers.unregistered:
                _numba().register_jitable(error_model="numpy")(helpers.pop())
            return machine_code(self._plain, [self._signature])


def compiled(
    signature: str,
) -> Callable[[Callable[Arguments, Result]], Loop[Arguments, Result]]:
    return lambda plain: Loop(plain, signature)


def load_loops() -> list[Callable[..., Any]]:
    """Now, so that the node never stops for that while it runs."""
    return [each.function for each in _LOOPS]


def machine_code(
    plain: Callable[Arguments, Result], signatures: list[str], **options: bool
) -> Callable[Arguments, Result]:
    from numba import njit

    found: Callable[Arguments, Result]
    try:
        found = njit(signatures, error_model="numpy", cache=True, **options)(plain)
    except Exception:  # no folder is writable, the disk is full, or the cache is damaged
        found = njit(signatures, error_model="numpy", **options)(plain)
    return found


@cache
def _numba() -> Any:
    with suppress(InputError):  # the search tells the user
        return load_library("numba.extending")
