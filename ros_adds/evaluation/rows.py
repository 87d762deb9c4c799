"""One frame's outcome: a row of frames.csv."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.streams.camera import View
from ros_adds.streams.messages import Detection


class Status(str, Enum):
    """docs/time.md says when each is given."""

    SCORED = "scored"
    MISSED = "missed"
    NO_GROUND_TRUTH = "no_ground_truth"
    NO_TRANSFORM = "no_transform"
    UNMATCHED = "unmatched"
    OVERLOAD = "overload"
    OUT_OF_VIEW = "out_of_view"


JUDGED = (Status.SCORED, Status.MISSED)
SKIPPED = tuple(status for status in Status if status not in JUDGED)


@dataclass(slots=True, eq=False)
class Row:
    stamp: int  # nanoseconds on the estimator's clock
    segment: int
    name: str  # of the object
    status: Status
    latency: float | None = None  # seconds
    silent: bool = False  # missed without any message from the estimator
    is_surplus: bool = False  # unmatched as a further instance, which is no loss of coverage
    frame: str = ""  # of the two poses
    truth: Pose = IDENTITY  # of a scored or a missed row
    estimate: Pose = IDENTITY
    detection: Detection | None = None  # the estimate as it was sent
    received: int = 0  # when its message came, on the evaluator's own clock
    view: View | None = None
    camera: View | None = None  # these two are noted only where rows are kept
    motion: tuple[float, float] | None = None  # metres and degrees a second, as the camera sees it
    lacks_camera: bool = False  # `camera_info` names one, whose place is not known
    errors: dict[str, float] = field(default_factory=dict)  # by column of frames.csv
    correct: bool = False


class Withdrawal(NamedTuple):
    """A frame that was counted missed has come after all, or turns out not to have been due."""

    row: Row


Outcome = Row | Withdrawal
