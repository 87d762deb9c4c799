"""Open3D, imported on first use because it takes seconds to load."""

from typing import Any

from ros_adds.errors import InputError


def load_open3d() -> Any:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise InputError(
            f"Open3D does not load: {error}. Run `pip install open3d-cpu`, and on a bare system "
            "`apt install libgl1 libx11-6 libgomp1`."
        ) from error
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d
