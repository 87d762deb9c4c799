"""ADD-S and related pose errors against motion-capture ground truth."""

from typing import TYPE_CHECKING, Any

from ros_adds.version import __version__ as __version__

if TYPE_CHECKING:
    from ros_adds.errors import InputError
    from ros_adds.formats.meshes.models import Model
    from ros_adds.metrics.model import compute_add_s
    from ros_adds.workflows.api import Results, evaluate, load_results

__all__ = ["InputError", "Model", "Results", "compute_add_s", "evaluate", "load_results"]

_HOMES = {
    "InputError": "errors",
    "Model": "formats.meshes.models",
    "compute_add_s": "metrics.model",
    **dict.fromkeys(["Results", "evaluate", "load_results"], "workflows.api"),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ros-adds --help` does not wait for numpy.
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'ros_adds' has no attribute {name!r}")
    return getattr(import_module(f"ros_adds.{_HOMES[name]}"), name)
