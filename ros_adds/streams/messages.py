"""What the evaluator is fed: ROS messages and rows of files, reduced to plain records.

Every stamp here is in nanoseconds on its publisher's clock, and every position in metres.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ros_adds.geometry.pose import IDENTITY, Pose


class Kind(Enum):
    """What a topic carries."""

    POSES = auto()
    TRANSFORMS = auto()
    CAMERA_INFO = auto()
    DEPTH = auto()
    PICTURE = auto()
    CLOCK = auto()
    LABEL = auto()


POSE_KINDS = frozenset({Kind.POSES, Kind.TRANSFORMS})


@dataclass(slots=True)
class Detection:
    """One pose in a message. `name` is its class, body or child frame, and may be empty."""

    name: str
    frame: str
    stamp: int
    pose: Pose
    score: float = 0.0


@dataclass(slots=True)
class Poses:
    """An object that a list lacks was looked for and not found.

    Transforms differ: each has a stamp of its own, and one that is absent says nothing.
    """

    stamp: int
    detections: list[Detection]
    are_transforms: bool = False
    unit: float = 1.0  # the metres per unit by which its positions were converted
    index: str | None = None  # of a file's frame that has no stamp
    _by_name: dict[str, list[Detection]] | None = field(default=None, compare=False, repr=False)

    def named(self, name: str) -> list[Detection]:
        """Indexed once, since each of a hundred objects may ask the same long list."""
        if self._by_name is None:
            self._by_name = {}
            for each in self.detections:
                self._by_name.setdefault(each.name, []).append(each)
        return self._by_name.get(name, [])

    def in_unit(self, unit: float) -> "Poses":
        """The same, if its source's numbers are in that unit."""
        scale = unit / self.unit
        detections = [
            Detection(
                each.name,
                each.frame,
                each.stamp,
                (x * scale, y * scale, z * scale, qx, qy, qz, qw),
                each.score,
            )
            for each in self.detections
            for x, y, z, qx, qy, qz, qw in [each.pose]
        ]
        return Poses(self.stamp, detections, self.are_transforms, unit, self.index)


FISHEYES = ("equidistant", "fisheye")
NO_TURN: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


class Lens(NamedTuple):
    """Of the camera's image before it is rectified."""

    K: tuple[float, ...]
    model: str
    D: tuple[float, ...]
    R: tuple[float, ...] = NO_TURN  # from the camera as it is mounted to the rectified one


@dataclass(slots=True)
class CameraInfo:
    stamp: int
    frame: str
    width: int
    height: int
    K: list[float]  # the camera matrix, row by row, in pixels
    lens: Lens | None = None
    T_camera_frame: Pose = IDENTITY  # the second camera of a stereo pair names the first's frame


@dataclass(slots=True)
class DepthImage:
    stamp: int
    pixels: NDArray[Any]  # HxW, as integer millimetres or float metres


@dataclass(slots=True)
class Picture:
    """Not yet decoded. A compressed one has no size."""

    stamp: int
    data: memoryview
    encoding: str = ""
    height: int = 0
    width: int = 0
    step: int = 0
    is_bigendian: int = 0


@dataclass(slots=True)
class Clock:
    stamp: int


@dataclass(slots=True)
class Label:
    stamp: int  # 0 if its message has none
    text: str


LONGEST_LABEL = 100  # characters
Message = Poses | CameraInfo | DepthImage | Picture | Clock | Label


Origin = str | Path  # a topic with its leading slash, or a file
Arrived = tuple[Origin, Message, int | None]  # when, on the receiver's clock or in a bag's record


class Source(NamedTuple):
    """A topic or a file and, where its messages hold several poses, the name of one."""

    origin: Origin
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.origin}:{self.name}" if self.name else str(self.origin)


class FixedPose(NamedTuple):
    """The ground truth of an object that stands still."""

    pose: Pose
    file: Source | None = None  # whose only row it is


def split_name(text: str) -> tuple[str, str | None]:
    """TOPIC:NAME. A topic holds no colon, but a name such as tag36h11:0 may."""
    origin, _, name = text.partition(":")
    return origin.strip(), name.strip().lstrip("/") or None
