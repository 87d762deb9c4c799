"""Open3D, imported on first use because it takes seconds to load."""

from importlib.util import find_spec
from typing import Any

from ros_adds.errors import InputError


def load_open3d(purpose: str) -> Any:
    """`purpose` names what needs it, for the error."""
    try:
        import open3d
    except Exception as error:  # one that was built for another numpy fails in any way
        remedy = (
            "Run `apt install libegl1 libgfortran5 libgl1 libidn2-0 libudev1 libusb-1.0-0 "
            "libx11-6` for its system libraries, or install ros_adds again."
            if find_spec("open3d")
            else "It has builds for Python 3.10 to 3.14, so install ros_adds in one of those."
        )
        raise InputError(
            f"{purpose} needs Open3D, which does not load ({error}). {remedy}"
        ) from error
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d
