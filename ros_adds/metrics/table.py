"""Every metric that a user can ask for. Its setting, column, topic, recall and plot follow.

`--help` reads this table, so numpy is imported only inside a function that needs it.
"""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from ros_adds.geometry.pose import Pose

if TYPE_CHECKING:
    from ros_adds.geometry.matrices import Floats
    from ros_adds.metrics.model import PointModel, PoseStack

AUC_RANGE = 0.1  # metres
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
    depth: Any = None  # an HxW image, as `PointModel.vsd` takes it
    nearest: "Floats | None" = None  # Kx2, where the search is done: mean and largest distance


class Label(NamedTuple):
    """How a column of frames.csv is shown: its values times `factor` are in `unit`."""

    title: str
    unit: str
    factor: float = 1


class MetricSettings(Protocol):
    """Those of an object's settings that bear on a metric."""

    @property
    def threshold_m(self) -> float | None: ...

    @property
    def threshold_ratio(self) -> float: ...

    @property
    def tolerance(self) -> tuple[float, ...] | None: ...

    @property
    def tolerance_centre(self) -> tuple[float, ...]: ...

    @property
    def grasp_pose(self) -> Pose: ...


class Metric(ABC):
    """One object's metric. A frame passes it if its error is below `threshold`."""

    column: ClassVar[str]
    label: ClassVar[Label]
    needs: ClassVar[Needs] = Needs.POSES
    own_threshold: ClassVar[float | None] = None  # one in metres takes the object's instead

    def __init__(self, model: "PointModel", settings: MetricSettings) -> None:
        self.model, self.settings = model, settings
        self.threshold_m = settings.threshold_m or settings.threshold_ratio * model.diameter
        self.threshold = self.own_threshold or self.threshold_m

    @abstractmethod
    def errors(self, pairs: Pairs) -> "Floats": ...


class AddS(Metric):
    column, label = "adds_m", Label("ADD-S", "mm", 1000)

    def errors(self, pairs: Pairs) -> "Floats":
        if pairs.nearest is None:
            return self.model.adds(pairs.truths, pairs.estimates)
        return pairs.nearest[:, 0]


class Add(Metric):
    column, label = "add_m", Label("ADD", "mm", 1000)

    def errors(self, pairs: Pairs) -> "Floats":
        return self.model.add(pairs.truths, pairs.estimates)


class Mssd(Metric):
    column, label = "mssd_m", Label("MSSD", "mm", 1000)

    def errors(self, pairs: Pairs) -> "Floats":
        return self.model.mssd(pairs.truths, pairs.estimates)


class Mspd(Metric):
    column, label = "mspd_px", Label("MSPD", "px")
    needs, own_threshold = Needs.CAMERA, 5.0

    def errors(self, pairs: Pairs) -> "Floats":
        return self.model.mspd(pairs.truths, pairs.estimates, pairs.K) * _MSPD_WIDTH / pairs.width


class Projection(Metric):
    column, label = "projection_px", Label("2D projection error", "px")
    needs, own_threshold = Needs.CAMERA, 5.0

    def errors(self, pairs: Pairs) -> "Floats":
        return self.model.projection(pairs.truths, pairs.estimates, pairs.K)


class Vsd(Metric):
    column, label = "vsd", Label("VSD", "share of pixels")
    needs, own_threshold = Needs.DEPTH, 0.3

    def errors(self, pairs: Pairs) -> "Floats":
        return self.model.vsd(pairs.truths, pairs.estimates, pairs.K, pairs.depth)


class Grasp(Metric):
    """Without a `tolerance`, the farthest point as a share of the threshold."""

    column, label = "grasp_error", Label("Grasp error", "share of tolerance")
    own_threshold = 1.0

    def errors(self, pairs: Pairs) -> "Floats":
        import numpy as np

        from ros_adds.metrics.tolerance import grasp_offsets, in_pieces, tolerance_errors

        truths, estimates = pairs.truths, pairs.estimates
        own, symmetry = self.settings, self.model.symmetry
        if own.tolerance is None:
            nearest = pairs.nearest
            if nearest is None:
                nearest = self.model.nearest_distances(np.linalg.solve(estimates, truths))
            return nearest[:, 1] / self.threshold_m
        errors = np.empty(len(truths))
        for piece in in_pieces(len(truths), symmetry):
            offsets = grasp_offsets(truths[piece], estimates[piece], own.grasp_pose, symmetry)
            errors[piece] = tolerance_errors(offsets, own.tolerance, own.tolerance_centre)
        return errors


METRICS: dict[str, type[Metric]] = {
    "adds": AddS,
    "add": Add,
    "mssd": Mssd,
    "mspd": Mspd,
    "projection": Projection,
    "vsd": Vsd,
    "grasp": Grasp,
}
