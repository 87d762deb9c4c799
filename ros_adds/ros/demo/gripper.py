"""A simulated gripper, which tries grasps on the demo's estimates."""

import math
import random
from collections.abc import Iterable

from ros_adds.geometry.pose import Pose, relative

# Half-widths in metres and degrees. The fingers leave little room along x.
_TOLERANCE = (0.003, 0.012, 0.012, 10.0, 10.0, 10.0)
_STEEPNESS = 10


def outcomes_table(tried: Iterable[tuple[int, Pose, Pose]], luck: random.Random) -> str:
    """From each grasp's stamp, true pose and estimate."""
    rows = [f"{stamp},{luck.random() < _chance(truth, seen):d}\n" for stamp, truth, seen in tried]
    return "".join(["stamp,success\n", *rows])


def _chance(truth: Pose, estimate: Pose) -> float:
    offset = relative(truth, estimate)
    errors = [*offset[:3], *(math.degrees(2 * part) for part in offset[3:6])]  # the turns are small
    size = math.hypot(*(error / width for error, width in zip(errors, _TOLERANCE, strict=True)))
    return 1 / (1 + size**_STEEPNESS)
