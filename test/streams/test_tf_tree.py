"""The frame tree, against products of matrices."""

from collections import defaultdict

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation, Slerp

from rig.geometry import SECOND, matrix_of, random_pose, seven
from ros_adds import limits
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.sources import plan_for
from ros_adds.settings.config import Config
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.inputs import Streams
from ros_adds.streams.messages import Detection, Poses
from ros_adds.streams.pose_buffer import Absent

A, B = (1.0, 0, 0, 0, 0, 0, 1), (2.0, 0, 0, 0, 0, 0, 1)


class Tree:
    """The tree as the streams of an input fill it."""

    def __init__(self, max_gap):
        plan = plan_for(Config({"model": "object", "max_gap": max_gap / SECOND}), str, bool)
        self.streams, self._buffers = Streams(plan), Buffers(plan, 0)
        (self._tree,) = self._buffers.trees.values()

    def lookup(self, target, source, time):
        found = self._tree.lookup(target, source, [time])
        return tuple(found[0].tolist()) if isinstance(found, np.ndarray) else found

    def add(self, message, arrival, topic="/tf"):
        self._buffers.add(self.streams.add([(topic, message, arrival)]))

    def add_static(self, message, arrival):
        self.add(message, arrival, "/tf_static")


def new_tree(max_gap=SECOND // 2):
    return Tree(max_gap)


def link(child, parent, stamp, pose):
    return Poses(stamp, [Detection(child, parent, stamp, pose)], are_transforms=True), stamp


@pytest.mark.parametrize("seed", range(10))
def test_any_two_frames_of_a_random_tree(seed):
    rng, tree, in_root = np.random.default_rng(seed), new_tree(), [np.eye(4)]
    for child in range(1, 15):
        parent, pose = rng.integers(child), random_pose(rng)
        in_root.append(in_root[parent] @ pose)
        (tree.add if child % 2 else tree.add_static)(*link(str(child), str(parent), 5, seven(pose)))
    for target, source in rng.integers(15, size=(20, 2)):
        found = matrix_of(tree.lookup(str(target), str(source), 5))
        np.testing.assert_allclose(
            found, np.linalg.inv(in_root[target]) @ in_root[source], atol=1e-9
        )


def test_gaps_loops_and_changes_of_parent():
    tree = new_tree()
    for second in range(4):
        tree.add(*link("mount", "world", second * SECOND + 1, A))
        tree.add(*link("slow", "world", second * SECOND + 1, (second, *A[1:])))
        tree.add(*link("cup", "table" if second < 2 else "hand", second * SECOND + 1, B))
    tree.add_static(*link("x", "y", 0, A))
    tree.add_static(*link("y", "x", 0, A))
    tree.add_static(*link("lens", "slow", 0, B))
    assert tree.lookup("world", "mount", SECOND // 2) == A
    assert tree.lookup("world", "slow", SECOND // 2) is Absent.FOR_GOOD
    assert tree.lookup("world", "mount", 9 * SECOND) is Absent.YET
    assert tree.lookup("slow", "lens", SECOND // 2) == B  # links above the two do not matter
    assert tree.lookup("table", "cup", SECOND // 2) == tree.lookup("hand", "cup", 3 * SECOND) == B
    assert tree.lookup("hand", "cup", SECOND // 2) is tree.lookup("world", "x", 1) is None


def test_a_flood_of_new_names_spares_the_frames_in_use():
    tree = new_tree()
    for stamp in (1, 2):
        tree.add(*link("arm", "world", stamp, A))
    for number in range(5 * limits.TREE_FRAMES):
        tree.add(*link(f"tag{number}", "world", 1, B))
    assert tree.streams.status().has_too_many_frames
    assert tree.lookup("world", "arm", 2) == A
    assert tree.lookup("world", "tag0", 1) is None


def independent_lookup(path):
    """Frame to root, through rosbags' reader and scipy's interpolation."""
    samples, parents = defaultdict(dict), {}
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        wanted = [each for each in reader.connections if each.topic in ("/tf", "/tf_static")]
        for connection, _, raw in reader.messages(wanted):
            for each in reader.deserialize(raw, connection.msgtype).transforms:
                t, q, time = each.transform.translation, each.transform.rotation, each.header.stamp
                key = time.sec * SECOND + time.nanosec if connection.topic == "/tf" else 0
                samples[each.child_frame_id].setdefault(key, (t.x, t.y, t.z, q.x, q.y, q.z, q.w))
                parents[each.child_frame_id] = each.header.frame_id

    def in_root(frame, stamp):
        if frame not in parents:
            return np.eye(4)
        times = sorted(samples[frame])
        poses, offsets = np.array([samples[frame][t] for t in times]), np.subtract(times, stamp)
        pose = poses[0]
        if len(times) > 1:
            position = [np.interp(0, offsets, column) for column in poses[:, :3].T]
            pose = [*position, *Slerp(offsets, Rotation.from_quat(poses[:, 3:]))(0).as_quat()]
        return in_root(parents[frame], stamp) @ matrix_of(pose)

    return in_root


@pytest.mark.parametrize(
    ("name", "target", "source", "start"),
    [
        ("nav2_turtlebot.mcap", "map", "oakd_rgb_camera_optical_frame", 940),
        ("nav2_turtlebot.mcap", "left_wheel", "rplidar_link", 940),
        ("tf_example", "odom", "base_link", 1714741165),
        ("tf_example_ros1.bag", "base_link", "odom", 1714741165),
    ],
)
def test_real_trees(data, name, target, source, start):
    tree, in_root = new_tree(5 * SECOND), independent_lookup(data / "bags" / name)
    with Bag(data / "bags" / name) as bag:
        for topic, message, arrival in bag.messages({"/tf", "/tf_static"}):
            (tree.add if topic == "/tf" else tree.add_static)(message, arrival)
    for stamp in range(start * SECOND, (start + 45) * SECOND, 4_321_987_654):
        expected = np.linalg.inv(in_root(target, stamp)) @ in_root(source, stamp)
        np.testing.assert_allclose(
            matrix_of(tree.lookup(target, source, stamp)), expected, atol=1e-7
        )
