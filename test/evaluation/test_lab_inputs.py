"""What real estimators and trackers send, each case live and from a bag."""

import numpy as np
import pytest
import trimesh

from rig import messages as m
from rig.geometry import (
    EPOCH,
    SECOND,
    K,
    blob,
    brute_adds,
    matrix_of,
    motion,
    pose_at,
    project,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.messages import NAN, OTHER, POSE_TYPES, ZEROS, healthy, merged, stream

TRUTH_TIMES, ESTIMATE_TIMES = stamps(50, 0, 3), stamps(20, 0, 3)


def figures(part):
    return part["scored"], part["correct"], part["missed"]


def plain(topic, times, make, frame="world", latency=0.0):
    return stream(topic, times, lambda t: m.pose_stamped(t, make(t), frame), latency)


def test_every_message_type_serves_on_either_side(either):
    sent, objects = [stream("/ground_truth", stamps(100, 0, 3))], {}
    for kind, (name, make) in POSE_TYPES.items():
        sent.append(stream(f"/{kind}", ESTIMATE_TIMES, lambda t, make=make: make(t, pose_at(t))))
        objects[f"{kind}_estimates"] = {"estimate": f"/{kind}{name}"}
        objects[f"{kind}_tracks"] = {"ground_truth": f"/{kind}{name}", "estimate": f"/e/{kind}"}
        sent.append(stream(f"/e/{kind}", ESTIMATE_TIMES))
    results = either(merged(*sent), objects=list(objects), **objects)
    assert {name: figures(part) for name, part in results.objects.items()} == dict.fromkeys(
        objects, (60, 60, 0)
    )
    assert results.overall["adds_m"]["max"] < 1e-6 and not results.notices


def test_no_fault_of_a_tracker_is_charged_to_the_estimator(either):
    frozen = pose_at(EPOCH + 49 * SECOND // 50)
    hidden_as = {
        "nan": (*OTHER[:6], NAN),
        "zeros": ZEROS,
        "defaults": (0,) * 6 + (1,),
        "frozen": frozen,
    }

    def bodies(stamp):
        is_hidden = 1 <= seconds(stamp) < 2
        real = np.multiply(pose_at(stamp), [1, 1, 1, *[(-1) ** (stamp // 20_000_000)] * 4])
        poses = {name: pose if is_hidden else real for name, pose in hidden_as.items()}
        return m.rigid_bodies(stamp, poses if is_hidden else {**poses, "absent": real})

    names = [*hidden_as, "absent"]
    swapped = [TRUTH_TIMES[k ^ 1] for k in range(len(TRUTH_TIMES))]
    jumbled = [
        sent._replace(arrival=t)
        for sent, t in zip(stream("/jumbled", swapped), TRUTH_TIMES, strict=True)
    ]
    estimates = [stream(f"/{name}", ESTIMATE_TIMES, latency=0.1) for name in [*names, "steady"]]
    objects = {name: {"estimate": f"/{name}", "ground_truth": f"/bodies:{name}"} for name in names}
    objects["steady"] = {"estimate": "/steady", "ground_truth": "/jumbled"}
    sent = merged(stream("/bodies", TRUTH_TIMES, bodies), jumbled, jumbled, *estimates)
    results = either(sent, objects=list(objects), **objects)
    for name in names:
        assert figures(results.objects[name]) == (40, 40, 0), name
        assert results.objects[name]["skipped"]["no_ground_truth"] == 20
    assert figures(results.objects["steady"]) == (60, 60, 0)
    assert results.overall["adds_m"]["max"] < 1e-4


def test_detection_lists(either):
    def left(stamp):
        return seven(transform((-0.4, 0, 0)) @ motion(seconds(stamp)))

    def found(stamp):
        t = seconds(stamp)
        cups = [("cup", 0.5, pose_at(stamp)), ("cup", 0.8, left(stamp)), ("cup", 0.1, OTHER)]
        lucky = [("bowl", 0.2, pose_at(stamp)), ("bowl", 0.9, OTHER)]
        return m.detections(stamp, [] if t >= 2.5 else cups[1:2] if t >= 2 else cups + lucky)

    def bodies(stamp):
        return m.rigid_bodies(
            stamp, {"a": ZEROS if seconds(stamp) < 0.5 else left(stamp), "b": pose_at(stamp)}
        )

    results = either(
        merged(
            stream("/bodies", TRUTH_TIMES, bodies), stream("/found", ESTIMATE_TIMES, found, 0.1)
        ),
        objects=["left", "right", "bowl"],
        estimate="/found:cup",
        left={"ground_truth": "/bodies:a"},
        right={"ground_truth": "/bodies:b"},
        bowl={"ground_truth": "/bodies:b", "estimate": "/found:bowl"},
    )
    assert figures(results.objects["left"]) == (40, 40, 10)
    assert figures(results.objects["right"]) == (40, 40, 20)
    assert figures(results.objects["bowl"]) == (40, 0, 20)  # the confident one counts
    assert results.overall["skipped"] == {
        "no_ground_truth": 10,
        "no_transform": 0,
        "unmatched": 80,
        "overload": 0,
    }


def joints(stamp):
    axes = np.eye(3)[[2, 1, 1, 0, 1, 0]]
    return [
        transform((0.02, 0, 0.12), axis * 0.5 * np.sin(1.1 * seconds(stamp) + k))
        for k, axis in enumerate(axes)
    ]


def test_a_wrist_camera_on_a_moving_arm(either):
    base, mount = transform((0.1, 0.2, 0), (0, 0, 1)), transform((0, 0.05, 0.02), (0.3, 0, 0))

    def arm(stamp):
        return m.tf(
            *(m.link(stamp, f"j{k}", f"j{k + 1}", seven(j)) for k, j in enumerate(joints(stamp)))
        )

    def wrist(stamp):
        return np.linalg.multi_dot([base, *joints(stamp)])

    def seen(stamp):
        return seven(np.linalg.inv(wrist(stamp) @ mount) @ motion(seconds(stamp)))

    between = [stamp + 7_000_000 for stamp in stamps(20, 0, 2.9)]
    sent = merged(
        stream(
            "/tf_static",
            [EPOCH - SECOND // 2],
            lambda _: m.tf(m.link(0, "world", "j0", seven(base))),
        ),
        stream("/tf", stamps(1, 0, 4), lambda t: m.tf(m.link(t, "j6", "camera", seven(mount)))),
        stream("/tf", TRUTH_TIMES, arm),
        stream("/tf", TRUTH_TIMES, lambda t: m.tf(m.link(t, "world", "mug", pose_at(t)))),
        stream("/tf", between, lambda t: m.tf(m.link(t, "camera", "tag", seen(t))), 0.1),
        plain("/estimate", between, seen, "camera", 0.1),
        plain("/wrist", TRUTH_TIMES, lambda t: seven(wrist(t))),
    )
    results = either(
        sent,
        objects=["by_tf", "tag", "tracked"],
        ground_truth="/tf:mug",
        tag={"estimate": "/tf:tag"},
        tracked={"camera_pose": "/wrist", "camera_offset": seven(mount)},
    )
    assert figures(results.overall) == (174, 174, 0) and not results.notices
    assert results.overall["adds_m"]["max"] < 0.0005


def test_a_simulator_without_stamps_or_names(either):
    def resting(_):
        return m.tf(m.link(0, "", "", OTHER), m.link(0, "", "", pose_at(EPOCH)))

    estimates = stream(
        "/estimate", ESTIMATE_TIMES[4:-4], lambda _: m.pose_stamped(0, pose_at(EPOCH))
    )
    sent = merged(stream("/poses", TRUTH_TIMES, resting), estimates)
    results = either(
        sent, ground_truth="/poses:1", ground_truth_frame="world", max_gap=1, expected_rate=0
    )
    assert figures(results.overall) == (51, 51, 0)  # the first zero is taken as a real stamp
    assert {code for code, _ in results.notices} == {"zero_stamps", "fixture"}


def test_each_mistake_in_the_set_up_is_named(either, tmp_path):
    trimesh.creation.cylinder(0.03, 0.1, sections=600).export(tmp_path / "cad.stl")
    times, glued = stamps(20, 0, 4), transform((0.03, 0, 0.02))
    sent = merged(
        healthy(4),
        stream(
            "/found", times, lambda t: m.detections(t, [("mug", 1, pose_at(t)), ("pan", 1, OTHER)])
        ),
        stream("/late", times, lambda t: m.pose_stamped(t - 500 * SECOND, pose_at(t))),
        plain("/elsewhere", times, pose_at, "camera"),
        plain("/mm", times, lambda t: (*np.multiply(pose_at(t)[:3], 1000), *pose_at(t)[3:])),
        plain("/glued", times, lambda t: seven(motion(seconds(t)) @ glued)),
        plain("/lagging", times, lambda t: pose_at(t - SECOND // 10)),
        plain("/stuck", stamps(50, 0, 4), lambda t: pose_at(min(t, EPOCH + SECOND))),
        stream("/fine", times),
    )
    sources = {"name": "/found:mugg", "unnamed": "/found", "frames": "/elsewhere", "units": "/mm"}
    sources |= {"body": "/glued", "lag": "/lagging", "clock": "/late"}
    objects = {name: {"estimate": source} for name, source in sources.items()}
    objects |= {
        "frozen": {"ground_truth": "/stuck", "estimate": "/fine"},
        "cad": {"model": tmp_path / "cad.stl"},
    }
    notices = either(sent, objects=list(objects), **objects).notices
    expected = {
        ("wrong_name", "/found:mugg"): ["mug, pan", "Did you mean 'mug'"],
        ("ambiguous_name", "/found"): ["'/found:mug'"],
        ("two_clocks", "/late"): ["time_offset", "before"],
        ("unconnected_frames", "frames"): ["'camera'", "'world'", "camera_offset"],
        ("units", "units"): ["estimate seems to be in millimetres"],
        ("constant_offset", "body"): ["36 mm", "calibrate", "object_offset"],
        ("time_offset", "lag"): ["ms late", "calibrate"],
        ("frozen", "/stuck"): ["3.0 s", "drop_repeats"],
        ("model", "cad"): ["model_samples"],
    }
    assert notices.keys() == expected.keys()
    for key, words in expected.items():
        assert all(word in notices[key] for word in words), notices[key]


@pytest.mark.parametrize(
    ("encoding", "pixels"), [("16UC1", np.uint16(2000)), ("32FC1", np.float32(2))]
)
def test_further_metrics(either, tmp_path, encoding, pixels):
    plate = trimesh.creation.box((0.1, 0.1, 1e-4))
    plate.export(tmp_path / "plate.ply")
    truth, aside = transform((0, 0, 0.57)), transform((0.05, 0, 0.57))
    small = K * [[0.5], [0.5], [1]]
    times = stamps(10, 0, 1)
    sent = merged(
        stream(
            "/info",
            [EPOCH - SECOND // 5],
            lambda t: m.camera_info(t, camera=small, size=(320, 240)),
        ),
        stream("/depth", times, lambda t: m.image(t, np.full((240, 320), pixels), encoding)),
        plain("/ground_truth", times, lambda _: seven(truth)),
        plain("/estimate", times, lambda _: seven(aside), latency=0.05),
    )
    metrics = ["mssd", "add", "mspd", "projection", "vsd"]
    results = either(
        sent, model=tmp_path / "plate.ply", model_samples=0, metrics=metrics,
        camera_info="/info", depth="/depth", threshold_m=0.06,
    )  # fmt: skip
    expected = {"add_m": 0.05, "mssd_m": 0.05, "mspd_px": 50, "projection_px": 25, "vsd": 2 / 3}
    expected["adds_m"] = brute_adds(truth, aside, plate.vertices)
    assert len(results.rows) == 10
    for row in results.rows:
        assert {column: float(row[column]) for column in expected} == pytest.approx(
            expected, rel=1e-3
        )
    recalls = {"adds": 1, "add": 1, "mssd": 1, "mspd": 0, "projection": 0, "vsd": 0}
    assert results.overall["recalls"] == recalls and results.overall["recall"] == 1


def test_image_metrics_are_taken_in_the_cameras_own_frame(either):
    camera, error = transform((0.1, 0, -0.5), (0, 0.2, 0)), transform((0.01, 0, 0))
    sent = merged(
        stream(
            "/tf_static",
            [EPOCH - SECOND // 2],
            lambda _: m.tf(m.link(0, "world", "optical", seven(camera))),
        ),
        stream("/info", [EPOCH - SECOND // 5], lambda t: m.camera_info(t, "optical")),
        stream("/ground_truth", [EPOCH]),
        plain("/estimate", [EPOCH], lambda _: seven(motion(0) @ error), latency=0.1),
    )
    (row,) = either(sent, metrics=["projection"], camera_info="/info").rows
    seen = np.linalg.inv(camera) @ motion(0)
    expected = np.linalg.norm(project(seen, blob()) - project(seen @ error, blob()), axis=1).mean()
    assert float(row["projection_px"]) == pytest.approx(expected)


def test_hidden_flips_are_those_that_the_symmetry_does_not_allow(either, tmp_path):
    trimesh.creation.cylinder(0.03, 0.1).export(tmp_path / "can.ply")
    turns = {"spun": transform(rotvec=(0, 0, 2)), "upside_down": transform(rotvec=(np.pi, 0, 0))}
    estimates = [
        plain(
            f"/{name}",
            ESTIMATE_TIMES[:20],
            lambda t, turn=turn: seven(matrix_of(pose_at(t)) @ turn),
        )
        for name, turn in turns.items()
    ]
    results = either(
        merged(stream("/ground_truth", TRUTH_TIMES[:50]), *estimates),
        model=tmp_path / "can.ply", symmetry="z", objects=list(turns),
        **{name: {"estimate": name} for name in turns},
    )  # fmt: skip
    keys = ("recall", "recall_2cm", "recall_5cm_5deg", "hidden_flips")
    assert [results.objects["spun"][key] for key in keys] == [1, 1, 1, 0]
    assert [results.objects["upside_down"][key] for key in keys] == [1, 1, 0, 20]
