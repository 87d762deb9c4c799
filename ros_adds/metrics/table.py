"""Every metric that a user can ask for. Its setting, column, topic, recall and plot follow.

`--help` reads this table, so numpy is imported only inside a function that needs it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ros_adds.geometry.matrices import Floats
    from ros_adds.metrics.model import Model, PoseStack

AUC_RANGE = 0.1  # metres
VSD_TAU = 0.02  # metres
_MSPD_WIDTH = 640  # MSPD is scaled to an image of this width, as in the BOP challenge


class Needs(IntEnum):
    """Each includes the one before it."""

    POSES = 0
    CAMERA = 1
    DEPTH = 2


class Pairs(NamedTuple):
    """Two Kx4x4 stacks of poses in metres. With a camera, they are in its optical frame."""

    truths: "PoseStack"
    estimates: "PoseStack"
    K: Any = None  # the 3x3 camera matrix
    width: int = 0  # of the image, in pixels
    depth: Any = None  # an HxW image, as `Model.vsd` takes it


class Label(NamedTuple):
    """How a column of frames.csv is shown: its values times `factor` are in `unit`."""

    title: str
    unit: str
    factor: float = 1


@dataclass(frozen=True)
class Metric:
    column: str
    label: Label
    compute: Callable[["Model", Pairs], "Floats"]
    needs: Needs = Needs.POSES
    threshold: float | None = None  # None for one in metres, which takes the object's threshold


METRICS = {
    "adds": Metric(
        "adds_m", Label("ADD-S", "mm", 1000), lambda model, p: model.adds(p.truths, p.estimates)
    ),
    "add": Metric(
        "add_m", Label("ADD", "mm", 1000), lambda model, p: model.add(p.truths, p.estimates)
    ),
    "mssd": Metric(
        "mssd_m", Label("MSSD", "mm", 1000), lambda model, p: model.mssd(p.truths, p.estimates)
    ),
    "mspd": Metric(
        "mspd_px",
        Label("MSPD", "px"),
        lambda model, p: model.mspd(p.truths, p.estimates, p.K) * _MSPD_WIDTH / p.width,
        Needs.CAMERA,
        threshold=5.0,
    ),
    "projection": Metric(
        "projection_px",
        Label("2D projection error", "px"),
        lambda model, p: model.projection(p.truths, p.estimates, p.K),
        Needs.CAMERA,
        threshold=5.0,
    ),
    "vsd": Metric(
        "vsd",
        Label("VSD", "share of pixels"),
        lambda model, p: model.vsd(p.truths, p.estimates, p.K, p.depth),
        Needs.DEPTH,
        threshold=0.3,
    ),
}
