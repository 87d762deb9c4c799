"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

from ros_adds.libraries import library_fault, not_loading


class InputError(ValueError):
    """Bad input or settings. The text names the cause and the remedy."""


def raise_if_of_library(error: Exception) -> None:
    """Where any error would be blamed on a user's file, first rule out a broken library."""
    if fault := library_fault(error):
        raise InputError(fault) from error


def load_library(module: str, library: str | None = None) -> ModuleType:
    """Import a library, or a `module` of ours that needs one."""
    try:
        return import_module(module)
    except Exception as error:  # one that is too old, or built for another numpy, fails in any way
        raise InputError(not_loading(library or module, error)) from error


def listing(names: Iterable[str]) -> str:
    """Names for a message, in order."""
    return ", ".join(sorted(names)) or "none"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name, or nothing."""
    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
