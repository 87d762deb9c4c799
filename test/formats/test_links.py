"""Of a busy /tf, `eval` reads only the links that it needs."""

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap, write_ros1
from rig.geometry import EPOCH, matrix_of, motion, pose_at, seconds, seven, stamps
from ros_adds.formats.messages.links import LinkReader
from ros_adds.formats.messages.readers import MessageType, reader_for
from ros_adds.streams.messages import Detection

TF = "tf2_msgs/msg/TFMessage"
SHIFT = (0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 1.0)


@pytest.mark.parametrize("encoding", ["little", "big", "ros1"])
def test_the_wanted_links_of_messages_of_many_shapes(encoding):
    rng, store, is_ros1 = np.random.default_rng(0), m.ros1_types(), encoding == "ros1"
    definition = store.generate_msgdef(TF)[0] if is_ros1 else ""
    whole = reader_for(MessageType(TF, definition, "ros1" if is_ros1 else "cdr")).read
    names = ["a" * length + letter for length in range(9) for letter in "xy"]
    shapes = [rng.choice(names, (rng.integers(4), 2)).tolist() for _ in range(60)]
    wanted = set(names[::2])
    reader = LinkReader(whole, wanted, set(), is_ros1=is_ros1)
    for turn in range(3):
        for shape in shapes:
            links = [
                Detection(child, parent, EPOCH + int(rng.integers(10**12)), tuple(rng.random(7)))
                for child, parent in shape
            ]
            _, fields = m.tf(*(m.link(d.stamp, d.frame, d.name, d.pose) for d in links))
            data = (
                bytes(store.serialize_ros1(m.build(store, TF, fields), TF))
                if is_ros1
                else m.serialised(TF, fields, little_endian=encoding == "little")
            )
            found = reader.read(data).detections
            assert not turn or found == [each for each in links if each.name in wanted]


def lab(late_frame_from):
    """The camera hangs below a chain whose links come in messages of their own, child first."""
    chain = [("wrist", "camera"), ("arm", "wrist"), ("world", "arm"), ("world", "second")]
    others = [("world", f"other{k}") for k in range(20)]
    times, frames = stamps(200, 0, 12), stamps(10, 0.5, 11.5)
    sent = [
        m.stream("/tf", times, lambda t, own=own: m.tf(m.link(t, *own, SHIFT))) for own in chain
    ]
    sent.append(
        m.stream("/tf", times[::10], lambda t: m.tf(*(m.link(t, *o, SHIFT) for o in others)))
    )

    def estimate(t):
        frame, links = ("second", 1) if seconds(t) > late_frame_from else ("camera", 3)
        seen = np.linalg.matrix_power(matrix_of(SHIFT), -links) @ motion(seconds(t))
        return m.pose_stamped(t, seven(seen), frame)

    truths = m.plain("/ground_truth", times, pose_at)
    return m.merged(*sent, truths, m.stream("/estimate", frames, estimate))


@pytest.mark.parametrize(("write", "late"), [(write_mcap, 99), (write_mcap, 11), (write_ros1, 11)])
def test_a_link_counts_however_late_it_turns_out_to_be_needed(evaluate, tmp_path, write, late):
    overall = evaluate(write(tmp_path / "a.bag", lab(late))).overall
    assert (overall["scored"], overall["adds_m"]["max"]) == (110, pytest.approx(0, abs=1e-6))
