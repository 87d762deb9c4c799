"""Where the Python libraries come from."""

import os
import sys
from pathlib import Path

ENVIRONMENT = ".ros_adds_env"
# Messages are many small objects without cycles, so collecting often finds nothing.
ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000
_PACKAGE = Path(__file__).parent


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
