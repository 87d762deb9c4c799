"""One object under evaluation."""

from dataclasses import dataclass

from ros_adds.core.camera import Camera
from ros_adds.core.model import Model
from ros_adds.core.settings import Settings
from ros_adds.core.truth import Truth

_FIXED_THRESHOLDS = {"mspd": 5.0, "projection": 5.0, "vsd": 0.3}


@dataclass(eq=False)
class Target:
    name: str
    settings: Settings
    model: Model
    truth: Truth
    camera: Camera | None

    @property
    def threshold_m(self) -> float:
        return self.settings.threshold_m or self.settings.threshold_ratio * self.model.diameter

    def threshold(self, metric: str | None = None) -> float:
        """A metric's threshold in its own unit; by default that of the deciding metric."""
        return _FIXED_THRESHOLDS.get(metric or self.settings.metrics[0], self.threshold_m)
