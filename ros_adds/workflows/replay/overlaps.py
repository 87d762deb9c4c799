"""Two inputs that hold one source at the same stamps: copies of one run, or two different runs."""

from collections.abc import Sequence
from itertools import combinations

from ros_adds.errors import InputError
from ros_adds.timing import SECOND, stamp_of
from ros_adds.workflows.replay.parts import Part
from ros_adds.workflows.replay.spool import EstimateLane, Lane

_BLOCKS_COMPARED = 20
_POSES_NEEDED = 3


def resolve_overlaps(parts: Sequence[Part]) -> None:
    """A copy is left out. Different runs are refused, as one would hide the other."""
    for one, other in combinations(parts, 2):
        shared = _shared_truth(one, other)
        for lane in (each for each in one.lanes if each.source and each.blocks):
            for twin in (
                each for each in other.lanes if each.receiver is lane.receiver and each.blocks
            ):
                same, different = _compare(lane, twin)
                if different >= max(same, _POSES_NEEDED) or (
                    isinstance(twin, EstimateLane) and _answer_differently(lane, twin, shared)
                ):
                    start = stamp_of(max(lane.blocks[0].first, twin.blocks[0].first)) / SECOND
                    raise InputError(
                        f"{one.name} and {other.name} both hold {lane.source} from the stamp "
                        f"{start:.1f} s on, with different poses, as two runs of a simulator do. "
                        "Score each by itself, and compare the folders with `ros-adds report`."
                    )
                if same and isinstance(
                    twin, EstimateLane
                ):  # the buffer drops copies of ground truth
                    twin.copies = lane.blocks[0].first, lane.blocks[-1].last


def _shared_truth(one: Part, other: Part) -> range:
    """When both hold the same source of ground truth, less an estimator's latency."""
    for lane in (each for each in one.lanes if each.source and each.blocks):
        for twin in (
            each for each in other.lanes if each.receiver is lane.receiver and each.blocks
        ):
            if not isinstance(lane, EstimateLane):
                first = max(lane.blocks[0].first, twin.blocks[0].first)
                return range(
                    first + SECOND, min(lane.blocks[-1].last, twin.blocks[-1].last) - SECOND
                )
    return range(0)


def _answer_differently(lane: Lane, twin: Lane, shared: range) -> bool:
    """Runs of a deterministic simulator share their poses, and would fill each other's misses."""
    if not shared:
        return False
    own, others = (
        {t for block in each.blocks for t, _ in each.poses(block) if t in shared}
        for each in (lane, twin)
    )
    return min(len(own - others), len(others - own)) > max(_POSES_NEEDED, len(own & others) // 20)


def _compare(lane: Lane, twin: Lane) -> tuple[int, int]:
    """How many of the twin's poses the lane has too, and how many not, where both have some."""
    first, last = min(b.first for b in lane.blocks), max(b.last for b in lane.blocks)
    shared = [block for block in twin.blocks if block.first <= last and block.last >= first]
    same = different = 0
    for block in shared[:: len(shared) // _BLOCKS_COMPARED + 1]:
        near = [b for b in lane.blocks if b.first <= block.last and b.last >= block.first]
        if known := [sample for each in near for sample in lane.poses(each)]:
            poses, start, end = {pose for _, pose in known}, known[0][0], known[-1][0]
            found = [pose in poses for time, pose in twin.poses(block) if start <= time <= end]
            same, different = same + sum(found), different + len(found) - sum(found)
    return same, different
