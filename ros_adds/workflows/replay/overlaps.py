"""Two inputs that hold one source at the same stamps: copies of one run, or two different runs."""

from collections.abc import Sequence

from ros_adds.errors import InputError
from ros_adds.geometry.pose import Pose
from ros_adds.geometry.stacks import listed
from ros_adds.streams.deliveries import Address
from ros_adds.streams.plan import BodyPlan, EstimatePlan
from ros_adds.streams.samples import Samples
from ros_adds.timing import SECOND, stamp_of
from ros_adds.workflows.replay.parts import Part
from ros_adds.workflows.replay.spool import Block

_BLOCKS_COMPARED = 20
_POSES_NEEDED = 3


def copied_estimates(part: Part, earlier: Sequence[Part]) -> Part:
    """The part, with its copies marked. Different runs are refused, as one would hide the other.

    The buffers drop copies of ground truth by themselves.
    """
    copies: dict[Address, range] = {}
    for other in earlier:
        for source, blocks in other.blocks.items():
            if source not in part.blocks or not isinstance(source, BodyPlan | EstimatePlan):
                continue
            same, different = _compare(other, part, source)
            if different >= max(same, _POSES_NEEDED) or _answer_differently(other, part, source):
                start = stamp_of(max(blocks[0].first, part.blocks[source][0].first)) / SECOND
                raise InputError(
                    f"{other.name} and {part.name} both hold {source.source} from the stamp "
                    f"{start:.1f} s on, with different poses, as two runs of a simulator do. "
                    "Score each by itself, and compare the folders with `ros-adds report`."
                )
            if same and isinstance(source, EstimatePlan):
                copies[source] = range(blocks[0].first, blocks[-1].last + 1)
    return part._replace(copies=copies)


def _poses(part: Part, block: Block) -> list[tuple[int, Pose]]:
    if isinstance(block.address, EstimatePlan):
        return [(e.time, e.detections[0].pose) for e in part.items(block) if e.detections]
    samples: Samples = part.items(block)
    seen = samples.without(samples.hidden())
    return list(zip(seen.times(), listed(seen.poses, len(seen)), strict=True))


def _answer_differently(one: Part, other: Part, source: Address) -> bool:
    """Runs of a deterministic simulator share their poses, and would fill each other's misses."""
    if not isinstance(source, EstimatePlan):
        return False
    own, others = (_at_shared_times(*pair, source) for pair in ((one, other), (other, one)))
    if sum(own[time] != others[time] for time in own.keys() & others.keys()) >= _POSES_NEEDED:
        return True
    if not all(source.truth in p.blocks for p in (one, other)):
        return False
    truths = [part.blocks[source.truth] for part in (one, other)]
    # When both hold the ground truth, less an estimator's latency.
    shared = range(
        max(t[0].first for t in truths) + SECOND, min(t[-1].last for t in truths) - SECOND
    )
    if not shared:
        return False
    a, b = (
        {time for block in part.blocks[source] for time, _ in _poses(part, block) if time in shared}
        for part in (one, other)
    )
    return min(len(a - b), len(b - a)) > max(_POSES_NEEDED, len(a & b) // 20)


def _at_shared_times(part: Part, other: Part, source: Address) -> dict[int, Pose]:
    first, last = other.blocks[source][0].first, other.blocks[source][-1].last
    blocks = (each for each in part.blocks[source] if each.first <= last and each.last >= first)
    return dict(sample for block in blocks for sample in _poses(part, block))


def _compare(one: Part, other: Part, source: Address) -> tuple[int, int]:
    """How many of the other's poses the one has too, and how many not, where both have some."""
    blocks = one.blocks[source]
    first, last = min(b.first for b in blocks), max(b.last for b in blocks)
    shared = [
        block for block in other.blocks[source] if block.first <= last and block.last >= first
    ]
    same = different = 0
    for block in shared[:: len(shared) // _BLOCKS_COMPARED + 1]:
        near = [b for b in blocks if b.first <= block.last and b.last >= block.first]
        if known := [sample for each in near for sample in _poses(one, each)]:
            poses, start, end = {pose for _, pose in known}, known[0][0], known[-1][0]
            found = [pose in poses for time, pose in _poses(other, block) if start <= time <= end]
            same, different = same + sum(found), different + len(found) - sum(found)
    return same, different
