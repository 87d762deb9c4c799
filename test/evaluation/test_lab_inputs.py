"""What real estimators send, each case live and from a bag."""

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
from rig.messages import OTHER, POSE_TYPES, ZEROS, healthy, merged, plain, stream
from rig.results import Counts, picked

TRUTH_TIMES, ESTIMATE_TIMES = stamps(50, 0, 3), stamps(20, 0, 3)


@pytest.fixture(scope="class")
def every_type(either):
    sent, objects = [stream("/ground_truth", stamps(100, 0, 3))], {}
    for kind, (name, make) in POSE_TYPES.items():
        sent.append(stream(f"/{kind}", ESTIMATE_TIMES, lambda t, make=make: make(t, pose_at(t))))
        objects[f"{kind}_estimates"] = {"estimate": f"/{kind}{name}"}
        objects[f"{kind}_tracks"] = {"ground_truth": f"/{kind}{name}", "estimate": f"/e/{kind}"}
        sent.append(stream(f"/e/{kind}", ESTIMATE_TIMES))
    return either(merged(*sent), objects=list(objects), **objects)


class TestEveryMessageType:
    @pytest.mark.parametrize("side", ["estimates", "tracks"])
    def test_it_serves_on_either_side(self, every_type, side):
        counts = {kind: every_type.counts_of(f"{kind}_{side}") for kind in POSE_TYPES}
        assert counts == dict.fromkeys(POSE_TYPES, Counts(scored=60, correct=60, missed=0))

    def test_its_pose_is_read_exactly(self, every_type):
        assert every_type.overall["adds_m"]["max"] < 1e-6

    def test_it_raises_no_notice(self, every_type):
        assert not every_type.notices


@pytest.fixture(scope="class")
def two_cups(either):
    """From 2 s on only the left cup is found, and from 2.5 s on nothing."""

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

    return either(
        merged(
            stream("/bodies", TRUTH_TIMES, bodies), stream("/found", ESTIMATE_TIMES, found, 0.1)
        ),
        objects=["left", "right", "bowl"],
        estimate="/found:cup",
        left={"ground_truth": "/bodies:a"},
        right={"ground_truth": "/bodies:b"},
        bowl={"ground_truth": "/bodies:b", "estimate": "/found:bowl"},
    )


class TestDetectionLists:
    def test_an_empty_list_is_a_miss(self, two_cups):
        assert two_cups.counts_of("left") == Counts(scored=40, correct=40, missed=10)

    def test_an_instance_that_is_left_out_is_a_miss(self, two_cups):
        assert two_cups.counts_of("right") == Counts(scored=40, correct=40, missed=20)

    def test_the_confident_detection_counts_and_not_the_lucky_one(self, two_cups):
        assert two_cups.counts_of("bowl") == Counts(scored=40, correct=0, missed=20)

    def test_surplus_detections_and_hidden_instances_are_skipped(self, two_cups):
        expected = {
            "no_ground_truth": 10,
            "no_transform": 0,
            "unmatched": 80,
            "overload": 0,
            "out_of_view": 0,
        }
        assert two_cups.overall["skipped"] == expected


@pytest.fixture(scope="class")
def notices(either, folder):
    trimesh.creation.cylinder(0.03, 0.1, sections=600).export(folder / "cad.stl")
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
        "cad": {"model": folder / "cad.stl"},
    }
    return either(sent, objects=list(objects), **objects).notices


# Each notice's code and subject, and words that its text must hold.
MISTAKES = {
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


class TestMistakesInTheSetUp:
    def test_each_is_noticed_and_nothing_else(self, notices):
        assert notices.keys() == MISTAKES.keys()

    @pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[0])
    def test_the_notice_names_cause_and_remedy(self, notices, mistake):
        text = notices[mistake]
        assert [words for words in MISTAKES[mistake] if words not in text] == [], text


PLATE = trimesh.creation.box((0.1, 0.1, 1e-4))
AHEAD, ASIDE = transform((0, 0, 0.57)), transform((0.05, 0, 0.57))
TWO_METRES = {"16UC1": np.uint16(2000), "32FC1": np.float32(2)}


@pytest.fixture(scope="class", params=TWO_METRES)
def plate_aside(request, either, folder):
    """A plate of 50 by 50 pixels before a wall is estimated half its width aside."""
    encoding, pixels = request.param, TWO_METRES[request.param]
    PLATE.export(folder / "plate.ply")
    small = K * [[0.5], [0.5], [1]]
    times = stamps(10, 0, 1)
    sent = merged(
        stream(
            "/info",
            [EPOCH - SECOND // 5],
            lambda t: m.camera_info(t, camera=small, size=(320, 240)),
        ),
        stream("/depth", times, lambda t: m.image(t, np.full((240, 320), pixels), encoding)),
        plain("/ground_truth", times, lambda _: seven(AHEAD)),
        plain("/estimate", times, lambda _: seven(ASIDE), latency=0.05),
    )
    metrics = ["mssd", "add", "mspd", "projection", "vsd"]
    model = {"model": folder / "plate.ply", "model_samples": 0, "threshold_m": 0.06}
    return either(sent, metrics=metrics, camera_info="/info", depth="/depth", **model)


class TestFurtherMetrics:
    def test_each_row_has_the_errors_that_geometry_gives(self, plate_aside):
        expected = {"add_m": 0.05, "mssd_m": 0.05, "mspd_px": 50, "projection_px": 25, "vsd": 2 / 3}
        expected["adds_m"] = brute_adds(AHEAD, ASIDE, PLATE.vertices)
        found = [{column: float(row[column]) for column in expected} for row in plate_aside.rows]
        assert found == [pytest.approx(expected, rel=1e-3)] * 10

    def test_each_metric_has_its_own_recall(self, plate_aside):
        recalls = {"adds": 1, "add": 1, "mssd": 1, "mspd": 0, "projection": 0, "vsd": 0}
        assert plate_aside.overall["recalls"] == recalls

    def test_the_first_metric_decides(self, plate_aside):
        assert plate_aside.overall["recall"] == 1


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


@pytest.fixture(scope="class")
def turned_can(either, folder):
    trimesh.creation.cylinder(0.03, 0.1).export(folder / "can.ply")
    turns = {"spun": transform(rotvec=(0, 0, 2)), "upside_down": transform(rotvec=(np.pi, 0, 0))}
    estimates = [
        plain(
            f"/{name}",
            ESTIMATE_TIMES[:20],
            lambda t, turn=turn: seven(matrix_of(pose_at(t)) @ turn),
        )
        for name, turn in turns.items()
    ]
    sent = merged(stream("/ground_truth", TRUTH_TIMES[:50]), *estimates)
    objects = {name: {"estimate": name} for name in turns}
    return either(sent, model=folder / "can.ply", symmetry="z", objects=list(objects), **objects)


class TestHiddenFlips:
    def test_a_turn_that_the_symmetry_allows_is_none(self, turned_can):
        expected = {"recall": 1, "recall_2cm": 1, "recall_5cm_5deg": 1, "hidden_flips": 0}
        assert picked(turned_can.objects["spun"], expected) == expected

    def test_a_turn_that_only_the_shape_allows_is_one(self, turned_can):
        expected = {"recall": 1, "recall_2cm": 1, "recall_5cm_5deg": 0, "hidden_flips": 20}
        assert picked(turned_can.objects["upside_down"], expected) == expected
