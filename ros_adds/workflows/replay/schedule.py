"""Decides when each block of a recording is replayed: by epoch, then by header stamp."""

from bisect import bisect_left
from operator import attrgetter

from ros_adds.geometry.pose import SECOND
from ros_adds.workflows.replay.spool import Block, Lane

_NEIGHBOURS = 12  # blocks, so about as many seconds


def tame_wild_blocks(lane: Lane, rewind: int) -> None:
    """A block whose stamps fit neither neighbour is replayed where it was recorded."""
    blocks = lane.blocks
    if len(blocks) > 1 and blocks[0].count == 1 and blocks[0].key > blocks[1].key + rewind:
        blocks[0].key = blocks[0].last_key = blocks[1].key
    for before, block, after in zip(blocks, blocks[1:], [*blocks[2:], None], strict=False):
        if after is None:
            is_wild = block.count == 1 and block.key < before.key
        else:
            is_wild = before.key <= after.key and not before.key <= block.key <= after.key
        if is_wild:
            block.key = block.last_key = before.key


def count_epochs(lane: Lane, rewind: int, most: float = float("inf")) -> None:
    for before, block in zip(lane.blocks, lane.blocks[1:], strict=False):
        fell = block.key < before.last_key - rewind
        block.epoch = before.epoch + (fell and before.epoch < most)


def follow(lane: Lane, reference: Lane, rewind: int) -> None:
    """Give a lane the epochs of the ground truth: only that can tell that time started anew."""
    last_epoch = reference.blocks[-1].epoch
    if lane.origin != reference.origin:
        count_epochs(lane, rewind, last_epoch)
    elif last_epoch:
        for block in lane.blocks:
            block.epoch = _recorded_beside(block, reference.blocks).epoch


def follow_static(lane: Lane, reference: Lane) -> None:
    """Static transforms have no stamps that matter: they take effect where recorded."""
    for block in lane.blocks:
        beside = reference.blocks[0]
        if lane.origin == reference.origin:
            beside = reference.blocks[max(_position(block, reference.blocks) - 1, 0)]
        known = block.arrival is not None and beside.arrival is not None
        later = (block.arrival or 0) - (beside.arrival or 0) if known else 0
        block.epoch, block.key = beside.epoch, beside.key + later


def _position(block: Block, reference: list[Block]) -> int:
    return bisect_left(reference, block.serial, key=attrgetter("serial"))


def _recorded_beside(block: Block, reference: list[Block]) -> Block:
    at = _position(block, reference)
    near = range(max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS, len(reference)))
    return reference[
        min(near, key=lambda i: abs(reference[i].key - block.key) + abs(i - at) * SECOND)
    ]
