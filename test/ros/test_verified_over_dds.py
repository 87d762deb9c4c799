"""Turned, moved and unwatched objects, each beside its healthy twin, on the wall clock."""

import time

import numpy as np
import pytest

from rig.geometry import SECOND
from rig.live import DIAGNOSTICS
from rig.messages import Sent, merged, pose_stamped
from rig.results import write_settings
from rig.witnesses import CASES, FRAMES, SAMPLES, misjudged, points_of

POSE = "geometry_msgs/msg/PoseStamped"
# An estimate that has to wait for a busy computer is rightly judged against a later truth.
MARGIN = 0.6


def messages(start):
    """The late streams are stamped earlier, so that all cases play at once."""
    for name, case in CASES.items():
        sides = [(f"/{name}/estimate", FRAMES, case.estimate, case.latency - case.truth_latency)]
        if not isinstance(case.truth, str):
            sides.append((f"/{name}/truth", SAMPLES, case.truth, 0))
        for topic, times, make, latency in sides:
            for t in times.tolist():
                stamp = start + round((t - case.truth_latency) * SECOND)
                yield Sent(round((t + latency) * SECOND), topic, *pose_stamped(stamp, make(t)))


@pytest.fixture(scope="class")
def heard(peer, data, folder):
    given = {"objects": list(CASES)}
    for name, case in CASES.items():
        np.savetxt(folder / f"{case.model}.xyz", points_of(case, data))
        truth = case.truth if isinstance(case.truth, str) else f"/{name}/truth"
        given[name] = {"model": f"{case.model}.xyz", "estimate": f"/{name}/estimate"}
        given[name] |= {"ground_truth": truth, **dict(case.settings)}
    poses = {name: peer.listen(f"/adds_monitor/{name}/verified_pose", POSE) for name in CASES}
    diagnostics = peer.listen("/diagnostics", DIAGNOSTICS)
    peer.start("--config", write_settings(folder / "lab.yaml", given))
    peer.connect(list(messages(0)))
    start = time.time_ns() + 4 * SECOND  # which leaves the time to serialise them
    peer.play(merged(messages(start)), at=start)
    peer.settle()
    stamps = {
        name: [
            each.header.stamp.sec
            - start // SECOND
            + (each.header.stamp.nanosec - start % SECOND) / SECOND
            + CASES[name].truth_latency
            for each in own
        ]
        for name, own in poses.items()
    }
    held_back = [
        (status.name.rpartition(" ")[2], pair.value)
        for array in diagnostics
        for status in array.status
        for pair in status.values
        if pair.key == "held_back"
    ]
    return stamps, held_back, peer.log


class TestEveryCaseAtOnce:
    @pytest.mark.parametrize("name", CASES)
    def test_no_wrong_pose_is_verified(self, heard, name):
        assert misjudged(CASES[name], heard[0][name])[1] == []

    @pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.good_until])
    def test_most_right_poses_are(self, heard, name):
        case = CASES[name]._replace(good_until=CASES[name].good_until - MARGIN)
        assert len(misjudged(case, heard[0][name])[0]) < np.sum(case.good_until > FRAMES) / 2

    @pytest.mark.parametrize(
        "name", ["turned", "frozen_from_the_start", "fixed_and_stuck", "both_late"]
    )
    def test_the_diagnostics_say_why(self, heard, name):
        assert CASES[name].reason in " ".join(text for own, text in heard[1] if own == name)

    def test_the_log_says_why(self, heard):
        assert "held back" in heard[2]
        assert "turned by 174°" in heard[2]
