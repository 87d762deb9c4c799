"""Ground truth that is looked up for many times at once, against matrices for each."""

import numpy as np
import pytest

from rig.geometry import EPOCH, SECOND, matrix_of, motion, seconds, seven, stamps, transform
from ros_adds.formats.sources import plan_for
from ros_adds.settings.config import Config
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.inputs import Streams
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.messages import Detection, Poses

MOUNTS = transform((0.1, 0, 0)), transform((0, 0.2, 0), (0, 0, 1))
BASE = transform((1, 0, 0), (0.3, 0, 0))


def message(topic, child, parent, stamp, pose):
    return topic, Poses(stamp, [Detection(child, parent, stamp, seven(pose))], bool(child)), stamp


@pytest.mark.parametrize("seed", range(5))
def test_each_time_gets_its_own_links_and_failures(seed):
    """The arm changes its parent, the camera is mounted anew, and both streams lose samples."""
    rng, times = np.random.default_rng(seed), stamps(50, 0, 8)
    has_body, has_arm, is_on_base = rng.random((3, len(times))) > [[0.1], [0.1], [0.9]]
    has_body[:2] = has_body[200] = has_arm[:2] = True
    sent = [message("/tf_static", "base", "world", 0, BASE)]
    sent += [message("/tf_static", "camera", "arm", 0, MOUNTS[0])]
    for k, t in enumerate(times):
        parent = "base" if is_on_base[k] else "world"
        sent += [message("ground_truth", "", "world", t, motion(seconds(t)))] * int(has_body[k])
        sent += [message("/tf", "arm", parent, t, motion(seconds(t) / 2))] * int(has_arm[k])
        if k == 200:
            sent.append(message("/tf_static", "camera", "arm", t + 1, MOUNTS[1]))
    plan = plan_for(Config({"model": "object", "max_gap": 0.03}), str, bool)
    (buffers := Buffers(plan, 0)).add(Streams(plan).add(sent, final=True))
    found = buffers.truth(plan.objects["object"]).at(times, "camera")
    for k, (t, pose) in enumerate(zip(times, found, strict=True)):
        if not (has_body[k] and has_arm[k]):
            assert isinstance(pose, LookupFailure)
            continue
        arm = (BASE if is_on_base[k] else np.eye(4)) @ motion(seconds(t) / 2)
        camera = arm @ MOUNTS[t > EPOCH + 4 * SECOND]
        np.testing.assert_allclose(camera @ matrix_of(pose), motion(seconds(t)), atol=1e-9)
