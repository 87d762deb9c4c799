"""A bag's messages that are read as columns are those that were written."""

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap, write_ros1
from rig.geometry import EPOCH, pose_at, stamps
from ros_adds.formats.bags.bag import Bag
from ros_adds.geometry.pose import IDENTITY

NAMES = ["mug", "can", "bowl"]


def in_order(bag, topics):
    """The messages, and how many of them came as rows of a table."""
    found, rows = [], 0
    for batch in bag.batches(topics):
        sources = [iter(batch.singles)] + [
            iter([(topic, row, time) for row, time in zip(table, table.arrivals, strict=True)])
            for topic, table in batch.tables
        ]
        found += [next(sources[turn]) for turn in batch.turns]
        rows += len(batch.turns) - len(batch.singles)
    return found, rows


def irregular(rng):
    """Names of equal length, hidden bodies, zero stamps, NaN and changing frames."""

    def some():
        return rng.choice(NAMES, rng.integers(3), replace=False).tolist()

    def pose(t):
        return [pose_at(t), IDENTITY, (m.NAN,) * 7][rng.choice(3, p=[0.8, 0.15, 0.05])]

    def stamp(t):
        return t * (rng.random() > 0.1)

    makers = {
        "/plain": lambda t: m.pose_stamped(stamp(t), pose(t), str(rng.choice(["left", "west"]))),
        "/bodies": lambda t: m.rigid_bodies(stamp(t), {name: pose(t) for name in some()}),
        "/found": lambda t: m.detections(t, [(name, rng.random(), pose(t)) for name in some()]),
        "/tf": lambda t: m.tf(*(m.link(t - len(n), "world", n, pose(t)) for n in some())),
    }
    return m.merged(*(m.stream(topic, stamps(100, 0, 8), make) for topic, make in makers.items()))


@pytest.mark.parametrize("seed", range(3))
def test_columns_hold_what_the_messages_do_one_by_one(tmp_path, seed):
    with Bag(write_mcap(tmp_path / "a.mcap", irregular(np.random.default_rng(seed)))) as bag:
        found, rows = in_order(bag, bag.channels)
        assert repr(found) == repr(list(bag.messages(bag.channels)))
    assert rows > len(found) / 2


@pytest.mark.parametrize("encoding", ["little", "big", "ros1"])
def test_columns_hold_what_was_sent(tmp_path, encoding):
    sent = m.plain("/pose", times := stamps(100, 0, 1), pose_at)
    if encoding == "big":
        sent = [each._replace(fields=m.serialised(*each[2:], little_endian=False)) for each in sent]
    with Bag((write_ros1 if encoding == "ros1" else write_mcap)(tmp_path / "a.bag", sent)) as bag:
        found, rows = in_order(bag, {"/pose"})
    assert rows == 100
    assert [(row.stamp, row.detections[0].pose) for _, row, _ in found] == [
        (t, tuple(pose_at(t))) for t in times
    ]


def test_many_messages_that_are_cut_alike_are_damage(tmp_path):
    type_name, fields = m.pose_stamped(EPOCH, IDENTITY)
    whole = m.serialised(type_name, fields)
    sent = [
        m.Sent(EPOCH + k, "/pose", type_name, whole[: -8 * (k % 2) or None]) for k in range(100)
    ]
    with Bag(write_mcap(tmp_path / "a.mcap", sent)) as bag:
        found, _ = in_order(bag, {"/pose"})
        assert "not valid" in bag.damage["/pose"]
    assert [time - EPOCH for _, _, time in found] == list(range(0, 100, 2))


def test_two_bodies_that_take_turns_on_a_topic_need_a_name(evaluate, tmp_path):
    def body(t):
        name = NAMES[round((t - EPOCH) / 10**7) % 2]
        return "geometry_msgs/msg/TransformStamped", m.link(t, "world", name, pose_at(t))

    truths = m.stream("/ground_truth", stamps(100, 0, 3), body)
    sent = m.merged(truths, m.plain("/estimate", stamps(10, 0.5, 2.5), pose_at))
    assert "holds several poses" in evaluate(write_mcap(tmp_path / "a.mcap", sent), status=2)
