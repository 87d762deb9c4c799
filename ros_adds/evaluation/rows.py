"""One judged frame: a row of frames.csv."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY, Pose

SCORED = "scored"
MISSED = "missed"
NO_GROUND_TRUTH = "no_ground_truth"
NO_TRANSFORM = "no_transform"
UNMATCHED = "unmatched"
OVERLOAD = "overload"
JUDGED = (SCORED, MISSED)
SKIPPED = (NO_GROUND_TRUTH, NO_TRANSFORM, UNMATCHED, OVERLOAD)


class View(NamedTuple):
    """What the image metrics need for one frame."""

    K: Floats
    width: int
    T_camera_frame: Pose
    depth: NDArray[Any] | None


@dataclass(slots=True)
class Row:
    stamp: int
    segment: int
    name: str
    status: str
    latency: float | None = None
    silent: bool = False  # missed without any message from the estimator
    frame: str = ""  # of the two poses
    truth: Pose = IDENTITY
    estimate: Pose = IDENTITY
    view: View | None = None
    errors: dict[str, float] = field(default_factory=dict)  # by column of frames.csv
    correct: bool = False
