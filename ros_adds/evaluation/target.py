"""One object under evaluation."""

from ros_adds.geometry.pose import Pose, compose, normalised
from ros_adds.metrics.model import Model
from ros_adds.metrics.table import METRICS
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import Camera
from ros_adds.streams.lookup import TruthLookup
from ros_adds.streams.messages import Detection


class Target:
    def __init__(
        self, name: str, settings: Settings, model: Model, truth: TruthLookup, camera: Camera | None
    ) -> None:
        self.name, self.model, self.truth, self.camera = name, model, truth, camera
        self.keeps_rows = False  # in a file, so more is noted of each
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.settings, self.needs = settings, settings.needs
        self.threshold_m = settings.threshold_m or settings.threshold_ratio * self.model.diameter
        # Each metric's threshold in its own unit, by its column.
        self.thresholds = {
            METRICS[metric].column: METRICS[metric].threshold or self.threshold_m
            for metric in (*settings.metrics, "adds")
        }
        self.further_metrics = [METRICS[name] for name in settings.metrics if name != "adds"]
        self.deciding = METRICS[settings.metrics[0]].column
        self.threshold = self.thresholds[self.deciding]

    def placed_by(self, detection: Detection) -> Pose:
        """The model's estimated pose."""
        return compose(normalised(detection.pose), self.settings.estimate_offset)
