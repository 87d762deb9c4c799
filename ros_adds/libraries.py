"""Where the Python libraries come from, and what to say when one does not load."""

import os
import sys
import traceback
from pathlib import Path

ENVIRONMENT = ".ros_adds_env"
# Messages are many small objects without cycles, so collecting often finds nothing.
ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000
_PACKAGE = Path(__file__).parent
_REMEDY = (
    f"In a ROS workspace, make {ENVIRONMENT} as docs/installation.md shows. Otherwise run "
    "`pip install --upgrade` on ros_adds in a virtual environment."
)


def workspace_python(package: Path = _PACKAGE) -> str:
    """The Python of the environment in the workspace that holds the package, or else this one."""
    if sys.prefix == sys.base_prefix:  # someone who runs in another environment has chosen it
        for folder in package.absolute().parents:
            environment = folder / ENVIRONMENT
            # One that a stranger left in a shared folder further up must not be run.
            is_own = environment.is_dir() and environment.stat().st_uid == package.stat().st_uid
            if is_own and (python := environment / "bin" / "python").exists():
                return str(python)
    return sys.executable


def enter_workspace_environment() -> None:
    """Start this program again in that Python, since colcon installs it for the system's."""
    if (python := workspace_python()) != sys.executable:
        os.execv(python, [python, *sys.orig_argv[1:]])
    # With this, importing pkg_resources would refuse to run for want of any optional library.
    vars(sys.modules["__main__"]).pop("__requires__", None)


def library_fault(error: BaseException, suspect: str | None = None) -> str | None:
    """The cause and the remedy, if the error came from importing a library, or from `suspect`."""
    imported = [
        frame.f_globals.get("__name__", "").partition(".")[0]
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ImportError) and error.name:
        imported.append(error.name.partition(".")[0])
    name = next((each for each in imported if each not in ("ros_adds", "__main__")), suspect)
    if name is None:
        return None
    return not_loading(name, error)


def not_loading(name: str, error: BaseException) -> str:
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"The Python library {name} does not load ({cause:.200}). {_REMEDY}"
