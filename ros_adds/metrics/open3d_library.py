"""Open3D, imported on first use because it takes seconds to load."""

from typing import Any

from ros_adds.errors import InputError
from ros_adds.libraries import library_fault


def load_open3d() -> Any:
    try:
        import open3d
    except Exception as error:  # one that was built for another numpy fails in any way
        raise InputError(
            f"{library_fault(error)} On a bare system, Open3D also needs `apt install libgl1 "
            "libegl1 libx11-6 libgomp1 libusb-1.0-0`."
        ) from error
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d
