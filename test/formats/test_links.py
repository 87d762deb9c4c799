"""Of a busy /tf, `eval` reads only the links that it needs."""

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap, write_ros1
from rig.geometry import matrix_of, motion, pose_at, seconds, seven, stamps

SHIFT = (0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 1.0)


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
