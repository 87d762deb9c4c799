"""A frame, and the row of frames.csv that it becomes with its scores."""

from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.streams.camera import View
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.messages import Detection
from ros_adds.timing import segment_of


class Status(str, Enum):
    """docs/time.md says when each is given."""

    SCORED = "scored"
    MISSED = "missed"
    NO_GROUND_TRUTH = "no_ground_truth"
    NO_TRANSFORM = "no_transform"
    UNMATCHED = "unmatched"
    OVERLOAD = "overload"
    OUT_OF_VIEW = "out_of_view"


MOVING = (0.02, 10.0)  # metres and degrees a second, over which an object does not rest
JUDGED = (Status.SCORED, Status.MISSED)
SKIPPED = tuple(status for status in Status if status not in JUDGED)


def is_moving(speed: Any, turning: Any) -> Any:
    """Of two numbers, or of two arrays."""
    return (speed > MOVING[0]) | (turning > MOVING[1])


class Sight(NamedTuple):
    """The true pose at one frame, and the conditions that follow from it."""

    frame_id: str = ""  # of both poses
    truth: Pose = IDENTITY
    camera: View | None = None
    lacks_camera: bool = False  # `camera_info` names one, whose place is not known
    motion: tuple[float, float] | None = None  # metres and degrees a second, as the camera sees it
    visible: float | None = None  # the share of the silhouette that nothing hides

    @property
    def motion_group(self) -> str | None:
        if self.motion is None:
            return None
        return "moving" if is_moving(*self.motion) else "resting"


NO_SIGHT = Sight()


class Frame(NamedTuple):
    """One object at one moment for which an estimate came, or was due."""

    name: str
    time: int  # on the timeline
    stamp: int  # on the estimator's clock
    status: Status
    latency: float | None = None  # seconds
    received: int | None = None  # its message, on the evaluator's own clock; None if none came
    sight: Sight = NO_SIGHT  # of a scored or a missed frame
    detection: Detection | None = None  # the estimate as it was sent
    estimate: Pose = IDENTITY  # of the model
    depth: NDArray[Any] | None = None
    nearest: tuple[float, float] | None = None  # mean and largest distance, if matching searched
    # How the object had moved within its own frame when the estimate came; see `TruthLookup.moves`.
    move: Pose | LookupFailure | None = None  # None without a time of arrival
    is_surplus: bool = False  # unmatched as a further instance, which is no loss of coverage
    lacks_pose: bool = False  # without ground truth, and the estimator gave nothing for it either

    @property
    def segment(self) -> int:
        return segment_of(self.time)

    @property
    def is_silent(self) -> bool:
        return self.received is None

    @property
    def is_provisional(self) -> bool:
        """Whether a late estimate may still take its place, or its object turn out to be away."""
        return (
            self.is_silent or self.lacks_pose or self.status in (Status.MISSED, Status.OUT_OF_VIEW)
        )


class Row(NamedTuple):
    frame: Frame
    errors: Mapping[str, float] = MappingProxyType({})  # by column
    correct: bool = False
    thresholds: Mapping[str, float] = MappingProxyType({})  # by column, when it was judged
    graspable_on_arrival: bool | None = None  # of a scored frame whose time of arrival is known
    label: str = ""

    @property
    def is_graspable(self) -> bool:
        return self.correct and self.errors["grasp_error"] < 1


class Withdrawal(NamedTuple):
    """A frame without an estimate has got one after all, or turns out not to have been due."""

    frame: Frame

    @property
    def time(self) -> int:
        return self.frame.time
