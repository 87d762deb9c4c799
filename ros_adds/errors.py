"""The one exception that users are meant to see, and the parts of its texts."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

from ros_adds.libraries import ENVIRONMENT

LIBRARY_REMEDY = (
    f"In a ROS workspace, make {ENVIRONMENT} as docs/installation.md shows. Otherwise run "
    "`pip install --upgrade` on ros_adds in a virtual environment."
)


class InputError(ValueError):
    """Bad input or settings. The text names the cause and the remedy."""


def load_library(module: str, library: str | None = None) -> ModuleType:
    """Import a library, or a `module` of ours that needs one."""
    try:
        return import_module(module)
    except Exception as error:  # one that is too old, or built for another numpy, fails in any way
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(
            f"The Python library {library or module} does not load ({cause:.200}). {LIBRARY_REMEDY}"
        ) from error


def listing(names: Iterable[str]) -> str:
    """Names for a message, in order."""
    return ", ".join(sorted(names)) or "none"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name, or nothing."""
    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
