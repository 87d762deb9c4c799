"""A marker swap or a tag's flip: the pose jumps in one sample, and back within a second."""

import math

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose, apart, compose, normalised, relative
from ros_adds.streams.pose_buffer import SampleSink
from ros_adds.timing import NEVER, SECOND

_LONGEST = 11 * SECOND // 10
_METRES, _RADIANS = 0.1, math.radians(15)  # a jump goes this far beyond what motion explains
_SPEED, _SPIN = 1.0, math.radians(90)  # a second: what a body may gain from one sample to the next
SQUARED_METRES, SQUARED_COSINE = _METRES**2, math.cos(_RADIANS / 2) ** 2


class SwapFilter:
    """Holds back what follows a jump, until the pose has either returned or stayed."""

    def __init__(self, sink: SampleSink) -> None:
        self.swaps = 0
        self.restart(sink)

    def restart(self, sink: SampleSink) -> None:
        """Another input begins, at whatever time."""
        self._sink = sink
        self._time, self._pose = NEVER, IDENTITY  # of the newest valid sample
        self._calm = (NEVER, IDENTITY, 0, IDENTITY)  # both ends of the latest step that was no jump
        self._held: list[tuple[int, Pose | None, str]] = []
        self._origin = self._first_jump = self._last_jump = self._jumps = IDENTITY
        self._jumped_at = NEVER

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def add(self, time: int, pose: Pose | None, frame: str) -> None:
        held = self._held
        if held and (time - held[0][0] > _LONGEST or len(held) > 2 * limits.MESSAGE_RATE):
            self.flush()
        if pose is not None and time > self._time:
            x, y, z, qx, qy, qz, qw = pose
            px, py, pz, rx, ry, rz, rw = self._pose
            cosine = qx * rx + qy * ry + qz * rz + qw * rw
            # Most samples pass this test, which takes the quaternions to be of length 1.
            x, y, z = x - px, y - py, z - pz
            is_near = x * x + y * y + z * z < SQUARED_METRES
            if not (is_near and SQUARED_COSINE < cosine * cosine < 1.01) and self._jumps_to(
                time, pose
            ):
                self._note_jump(time, pose, frame)
                self._time, self._pose = time, pose
                return
            self._calm = self._time, self._pose, time, pose
            self._time, self._pose = time, pose
        if self._held:
            self._held.append((time, pose, frame))
        else:
            self._sink(time, pose, frame)

    def flush(self, *, as_hidden: bool = False) -> None:
        held, self._held = self._held, []
        for time, pose, frame in held:
            self._sink(time, None if as_hidden else pose, frame)

    def _jumps_to(self, time: int, pose: Pose) -> bool:
        start, start_pose, end, end_pose = self._calm
        usual, step = apart(start_pose, end_pose), apart(self._pose, pose)
        seconds = (time - self._time) / SECOND
        likely = 3 * (time - self._time) / (end - start)
        return (
            step.metres > _METRES + likely * usual.metres + _SPEED * seconds
            or step.radians > _RADIANS + likely * usual.radians + _SPIN * seconds
        )

    def _note_jump(self, time: int, pose: Pose, frame: str) -> None:
        jump = relative(normalised(self._pose), normalised(pose))
        previous, self._last_jump = self._last_jump, jump
        if not self._held:
            self._origin, self._first_jump, self._jumps = self._pose, jump, jump
        else:
            # The body may have moved meanwhile, and then only the jumps cancel.
            self._jumps = compose(self._jumps, jump)
            left = min(_size(IDENTITY, self._jumps), _size(self._origin, pose))
            if left < _size(IDENTITY, self._first_jump) / 2:
                self.swaps += 1
                self.flush(as_hidden=True)
                self._sink(time, pose, frame)
                return
            if self._jumped_at == self._time and _size(previous, jump) < 1:  # fast, steady motion
                self._calm = self._time, self._pose, time, pose
                self.flush()
                self._sink(time, pose, frame)
                return
        self._jumped_at = time
        self._held.append((time, pose, frame))


def _size(a: Pose, b: Pose) -> float:
    step = apart(a, b)
    return max(step.metres / _METRES, step.radians / _RADIANS)
