"""Messages read by their structure, against what rosbags writes."""

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from rig import messages as m
from rig.geometry import EPOCH, K
from ros_adds.formats.messages.readers import MessageType, carries, reader_for
from ros_adds.formats.messages.structure import known_types
from ros_adds.streams.messages import Detection

POSE = (1.0, 2.0, 3.0, 0.0, 0.6, 0.0, 0.8)
FILLERS = ["bool", "int16", "float32", "float64", "string", "uint8[3]", "float64[]", "int16[]"]
FILLERS += ["geometry_msgs/Point[]", "std_msgs/ColorRGBA", "std_msgs/Header[]", "std_msgs/Empty"]


def through(definitions, fields, *, ros1=False, little_endian=True):
    """The first definition is the message's own."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for name, text in definitions.items():
        store.register(get_types_from_msg(text, f"lab/msg/{name}"))
    name = f"lab/msg/{next(iter(definitions))}"
    message = m.build(store, name, fields)
    if ros1:
        data = store.serialize_ros1(message, name)
    else:
        data = store.serialize_cdr(message, name, little_endian=little_endian)
    text = store.generate_msgdef(name, ros_version=1 if ros1 else 2)[0]
    return reader_for(MessageType(name, text, "ros1" if ros1 else "cdr")).read(bytes(data))


def standard(type_name, fields):
    return reader_for(MessageType(type_name)).read(m.serialised(type_name, fields))


@pytest.mark.parametrize("seed", range(30))
def test_poses_are_found_among_any_other_fields(seed):
    rng, given = np.random.default_rng(seed), {}

    def mixed(*own):
        kinds = rng.choice(FILLERS, 5)
        for k, kind in enumerate(kinds):
            count = rng.integers(3)
            values = {
                "string": "x" * rng.integers(9),
                "float64[]": [1.5] * count,
                "int16[]": [1] * count,
            }
            values |= {
                "std_msgs/Header[]": [m.header(1, "abc")] * count,
                "geometry_msgs/Point[]": [{}] * count,
            }
            given[name := f"f{len(given)}x{k}"] = values.get(kind)
            own += (f"{kind} {name}",)
        return "\n".join(rng.permutation(own))

    definitions = {
        "Seen": mixed("std_msgs/Header header", "lab/Thing[] things"),
        "Thing": mixed("string label", "float32 confidence", "geometry_msgs/Pose where"),
    }
    names = ["é" * rng.integers(1, 9) for _ in range(rng.integers(4))]
    things = [{**given, "label": name, "confidence": 0.5, "where": m.pose(POSE)} for name in names]
    fields = {**given, "header": m.header(EPOCH + 7, "/cam"), "things": things}
    read = through(definitions, fields, ros1=seed % 3 == 0, little_endian=seed % 3 == 1)
    assert read.stamp == EPOCH + 7
    assert read.detections == [Detection(name, "cam", EPOCH + 7, POSE, 0.5) for name in names]


def test_several_poses_are_named_after_their_fields():
    text = "std_msgs/Header header\ngeometry_msgs/Pose raw\ngeometry_msgs/Pose filtered"
    read = through({"Both": text}, {"raw": m.pose(m.OTHER), "filtered": m.pose(POSE)})
    assert {each.name: each.pose for each in read.detections} == {"raw": m.OTHER, "filtered": POSE}


@pytest.mark.parametrize(
    "name", ["sensor_msgs/msg/Imu", "nav_msgs/msg/Path", "nav_msgs/msg/OccupancyGrid", "x/msg/Y"]
)
def test_other_types_are_no_sources(name):
    assert not carries(MessageType(name))


def test_a_type_that_holds_itself_is_refused():
    assert not carries(MessageType("a/msg/B", "geometry_msgs/Pose pose\nB[] more"))


def test_idl_with_includes_is_read():
    parts = {
        "lab/msg/Flat": '#include "x.idl"\nmodule lab { module msg { struct Flat { '
        + " ".join(f"double {name};" for name in ["x", "y", "z", "qx", "qy", "qz", "qw"])
        + " }; }; };"
    }
    text = "".join(f"{'=' * 80}\nIDL: {name}\n{idl}\n" for name, idl in parts.items())
    read = reader_for(MessageType("lab/msg/Flat", text)).read(
        b"\0\1\0\0" + np.array(POSE).tobytes()
    )
    assert read.detections[0].pose == POSE


def test_ros_1_inside_mcap_has_names_without_msg():
    store, name = m.ros1_types(), "geometry_msgs/msg/PoseStamped"
    data = store.serialize_ros1(m.build(store, *m.pose_stamped(EPOCH, POSE)), name)
    kind = MessageType("geometry_msgs/PoseStamped", store.generate_msgdef(name)[0], "ros1")
    assert reader_for(kind).read(bytes(data)).detections == [Detection("", "world", EPOCH, POSE)]


def test_mocap4r2s_older_package_needs_no_definition():
    name, fields = m.rigid_bodies(EPOCH, {"mug": POSE})
    data = bytes(known_types().serialize_cdr(m.build(known_types(), name, fields), name))
    assert (
        reader_for(MessageType("mocap_msgs/msg/RigidBodies")).read(data).detections[0].pose == POSE
    )


def test_a_detection_whose_pose_is_only_in_its_box():
    name, fields = m.detections(EPOCH, [("mug", 1.0, (0, 0, 0, 0, 0, 0, 1))])
    fields["detections"][0]["bbox"] = {"center": m.pose(POSE)}
    assert standard(name, fields).detections[0].pose == POSE


def test_a_camera_is_its_rectified_cropped_and_binned_image():
    name, fields = m.camera_info(EPOCH, camera=K)
    fields |= {"p": [400, 0, 300, 0, 0, 410, 200, 0, 0, 0, 1, 0], "binning_x": 2, "binning_y": 2}
    fields["roi"] = {"x_offset": 100, "y_offset": 40, "width": 320, "height": 240}
    info = standard(name, fields)
    assert (info.K, info.width, info.height) == ([200, 0, 100, 0, 205, 80, 0, 0, 1], 160, 120)


@pytest.mark.parametrize(("flag", "is_seen"), [("tracked", False), ("occluded", True)])
def test_a_flag_says_whether_the_pose_counts(flag, is_seen):
    read = through({"Flagged": f"bool {flag}\ngeometry_msgs/Pose pose"}, {"pose": m.pose(POSE)})
    assert read.detections[0].pose == (POSE if is_seen else m.ZEROS)


def test_scores_may_stand_in_a_list_of_their_own():
    fields = {"scores": [0.25, 0.5], "poses": [m.pose(POSE)] * 2}
    read = through({"Scored": "float32[] scores\ngeometry_msgs/Pose[] poses"}, fields)
    assert [each.score for each in read.detections] == [0.25, 0.5]
