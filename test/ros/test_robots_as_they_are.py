"""TF under a namespace, mixed publishers and simulated clocks: live over DDS, and from bags."""

import pytest
from rclpy.qos import QoSProfile
from rosbags.typesys import get_types_from_msg

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, SECOND, pose_at, stamps
from rig.live import DIAGNOSTICS, message_class, texts
from rig.results import ROOT
from ros_adds.formats.messages.structure import known_types

MOUNT = (0.5, 0, 0, 0, 0, 0, 1)
TF = "tf2_msgs/msg/TFMessage"


def in_camera(stamp):
    x, *others = pose_at(stamp)
    return (x - MOUNT[0], *others)


def mount(stamp):
    return m.tf(m.link(stamp, "world", "camera", MOUNT))


def seen_from_the_camera(topic="/estimate"):
    return m.merged(
        m.stream("/ground_truth", stamps(100, 0, 2)),
        m.plain(topic, stamps(20, 1, 1.9), in_camera, "camera", latency=0.05),
    )


def test_the_frame_tree_may_be_on_other_topics(either):
    sent = m.merged(seen_from_the_camera(), m.stream("/robot/tf", stamps(50, 0, 2), mount))
    assert either(sent, tf_topics=["/robot/tf"]).counts.correct == 18


def test_eval_takes_the_tree_of_the_estimates_own_robot(tmp_path, evaluate):
    wrong = m.stream(
        "/a/tf", stamps(50, 0, 2), lambda t: m.tf(m.link(t, "world", "camera", m.OTHER))
    )
    sent = m.merged(
        seen_from_the_camera("/b/pose"), wrong, m.stream("/b/tf", stamps(50, 0, 2), mount)
    )
    assert evaluate(write_mcap(tmp_path / "a.mcap", sent), estimate="/b/pose").counts.correct == 18


def test_a_volatile_publisher_on_tf_static_does_not_hide_the_latched_ones(peer, model_file):
    peer.node.create_publisher(message_class(TF), "/tf_static", QoSProfile(depth=1))
    peer.advertise("/tf_static", TF)
    peer.publish("/tf_static", *mount(EPOCH))
    errors = peer.listen("/adds_monitor/adds")
    peer.start("--model", model_file)
    peer.connect(sent := seen_from_the_camera())
    peer.play(sent)
    peer.until(lambda: len(errors) == 18)
    assert max(errors) < 1e-4


def test_of_two_clocks_the_recorded_one_is_followed(peer, model_file):
    """Humble's player publishes its own beside the bag's."""
    errors, said = peer.listen("/adds_monitor/adds"), peer.listen("/diagnostics", DIAGNOSTICS)
    peer.advertise("/clock", "rosgraph_msgs/msg/Clock")
    peer.node.create_publisher(message_class("rosgraph_msgs/msg/Clock"), "/clock", 1)
    recorded = m.stream("/clock", stamps(100, 0, 2), m.clock)
    players = m.stream("/clock", stamps(40, 0.1, 2), lambda t: m.clock(t + 10**6 * SECOND))
    peer.start("--model", model_file, "--ros-args", "-p", "use_sim_time:=true")
    peer.connect(sent := m.merged(m.healthy(2), recorded, players))
    peer.play(sent)
    peer.until(lambda: len(errors) == 40 and "several publishers" in texts(said))
    assert max(errors) < 1e-4


def test_unstamped_poses_of_a_simulator_get_the_bags_own_clock(tmp_path, evaluate):
    def simulated(stamp):
        return stamp - EPOCH + 10 * SECOND

    sent = m.merged(
        m.stream("/clock", stamps(100, 0, 5), lambda t: m.clock(simulated(t))),
        m.stream("/ground_truth", stamps(100, 0, 5), lambda t: m.pose_stamped(0, pose_at(t))),
        m.stream(
            "/estimate", stamps(20, 0.5, 4.5), lambda t: m.pose_stamped(simulated(t), pose_at(t))
        ),
    )
    at_half_speed = [each._replace(arrival=2 * each.arrival - EPOCH) for each in sent]
    overall = evaluate(write_mcap(tmp_path / "a.mcap", at_half_speed)).overall
    assert (overall["correct"], overall["adds_m"]["max"]) == (80, pytest.approx(0, abs=1e-4))


@pytest.mark.parametrize("frame", [None, "world"])
def test_an_object_that_stands_still_needs_no_mocap(either, frame):
    """Its pose is in the estimates' frame, unless another is named."""
    still, given = pose_at(EPOCH), {"ground_truth_frame": frame} if frame else {}
    seen = m.plain("/estimate", stamps(20, 1, 2), lambda _: in_camera(EPOCH), "camera")
    sent = m.merged(seen, m.stream("/tf", stamps(50, 0, 2.1), mount) if frame else [])
    pose = " ".join(map(str, still if frame else in_camera(EPOCH)))
    assert either(sent, ground_truth=pose, **given).counts.correct == 20


def test_a_labs_own_message_needs_no_code(either):
    for path in (ROOT / "test" / "messages" / "lab_msgs" / "msg").iterdir():
        known_types().register(get_types_from_msg(path.read_text(), f"lab_msgs/msg/{path.stem}"))

    def sightings(stamp):
        seen = [
            {
                "part_name": name,
                "features": [1.0] * len(name),
                **m.pose(pose, ("position", "attitude")),
            }
            for name, pose in {"bowl": m.OTHER, "mug": pose_at(stamp)}.items()
        ]
        return "lab_msgs/msg/Sightings", {"header": m.header(stamp, "world"), "sightings": seen}

    sent = m.merged(
        m.stream("/ground_truth", stamps(100, 0, 1)),
        m.stream("/seen", stamps(20, 0, 1), sightings, 0.05),
    )
    assert either(sent, estimate="/seen:mug").counts.correct == 20
