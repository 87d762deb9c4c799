"""Format 2, findings, overlays, the export and the Python API, from end to end."""

import base64
import io
import json

import matplotlib
import numpy as np
import pytest
from mcap.reader import make_reader
from PIL import Image
from pytest import approx

import ros_adds
from rig import dope
from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import (
    EPOCH,
    K,
    blob,
    matrix_of,
    project,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.page import Page
from rig.results import ROOT, run
from ros_adds.report.charts import _axes
from ros_adds.report.overlay import ESTIMATED_COLOUR, TRUE_COLOUR
from ros_adds.streams.messages import Lens
from ros_adds.streams.projection import distorted
from ros_adds.workflows.info import Survey

GREY = np.full((480, 640), 90, np.uint8)


def true_pose(stamp):
    """Straight ahead and receding at 0.1 m/s."""
    return seven(transform((0, 0, 1 + 0.1 * seconds(stamp))))


def seen(stamp):
    """4 mm too far and 3 mm aside, and flipped in every fifth frame."""
    is_flipped = round(seconds(stamp) * 10) % 5 == 0
    return seven(
        transform((0.003, 0, 0.004))
        @ matrix_of(true_pose(stamp))
        @ transform(rotvec=(0, 0, np.pi * is_flipped))
    )


def compressed(stamp):
    Image.fromarray(GREY).save(file := io.BytesIO(), "PNG")
    fields = {
        "header": m.header(stamp, "world"),
        "format": "png",
        "data": np.frombuffer(file.getvalue(), "u1"),
    }
    return "sensor_msgs/msg/CompressedImage", fields


def scene(duration, picture=lambda t: m.image(t, GREY, "mono8"), topic="/cam/image_raw"):
    def found(stamp):
        return m.detections(stamp, [("mug", 0.75, seen(stamp))] * (stamp != stamps(10, 0, 1)[3]))

    times = stamps(10, 0, duration)
    return m.merged(
        m.plain("/ground_truth", stamps(50, 0, duration), true_pose),
        m.stream("/estimate", times, found, latency=0.05),
        m.stream("/cam/camera_info", times, m.camera_info),
        m.stream(topic, times, picture),
    )


@pytest.fixture(scope="class")
def results(folder, model_file):
    bag = write_mcap(folder / "a.mcap", scene(10, compressed, "/cam/image_raw/compressed"))
    return ros_adds.evaluate(bag, model=model_file, estimate="/estimate:mug", out=folder / "out")


class TestARecordingWithPictures:
    def test_a_scored_frames_conditions_follow_from_geometry(self, results):
        right = {
            "distance_m": 1.01,
            "depth_error_m": 0.004,
            "lateral_error_m": 0.003,
            "score": 0.75,
        }
        right |= {"speed_m_s": 0.1, "turn_deg_s": 0, "view_elevation_deg": -90, "estimate_x": 0.003}
        assert {name: results.frames[name][1] for name in right} == approx(right, abs=1e-6)

    def test_a_missed_frame_has_what_the_truth_decides(self, results):
        row = [
            results.frames[name][3]
            for name in ("status", "frame_id", "distance_m", "depth_error_m")
        ]
        assert row == ["missed", "world", approx(1.03), approx(np.nan, nan_ok=True)]

    def test_the_typical_turn_is_named(self, results):
        assert (
            "20% of the estimates are turned by 180° about z"
            in Page(results.folder / "report.html").text
        )

    def test_the_page_shows_the_worst_and_the_median_frame_and_says_so(self, results):
        page = Page(results.folder / "report.html")
        assert page.tags.count("img") == 2
        assert "This page holds 2 camera pictures" in page.text

    def test_each_shows_an_outline(self, results):
        for each in json.loads((results.folder / "drawing.json").read_bytes())["object"][
            "pictures"
        ]:
            pixels = np.array(Image.open(io.BytesIO(base64.b64decode(each["jpeg"])))).astype(int)
            assert np.sum(pixels[..., 1] - pixels[..., 0] > 80) > 30

    def test_the_export_is_read_back(self, results, folder):
        assert run("export", results.folder, "--out", folder / "b.mcap").status == 0
        with (folder / "b.mcap").open("rb") as file:
            found = list(make_reader(file).iter_messages("/adds_monitor/adds"))
        errors = [np.frombuffer(message.data[4:], "<f8")[0] for *_, message in found]
        assert errors == results.frames["adds_m"][results.frames["status"] == "scored"].tolist()
        assert found[0][2].log_time == EPOCH + 50_000_000

    def test_the_exported_poses_score_the_same(self, results, folder, model_file):
        run("export", results.folder, "--out", out := folder / "b.mcap")
        estimate, truth = Survey(out).likely_pair()
        again = ros_adds.evaluate(
            out, model=model_file, estimate=estimate, ground_truth=truth, max_gap=0
        )
        assert again.summary["overall"]["adds_m"] == approx(results.summary["overall"]["adds_m"])

    def test_the_export_does_not_replace_a_bag(self, results, folder):
        assert run("export", results.folder, "--out", folder / "a.mcap").status == 2

    def test_a_notebooks_style_does_not_reach_the_page(self, results):
        _axes.cache_clear()
        with matplotlib.rc_context({"axes.labelcolor": "#123456"}):
            assert "#123456" not in results._repr_html_()

    def test_a_notebook_shows_the_page(self, results):
        assert "Pose accuracy" in ros_adds.load_results(results.folder)._repr_html_()


def test_a_loss_is_pictured_at_its_worst_frame(tmp_path, model_file, monkeypatch):
    """It is lost from 1 s to 2 s, and furthest off at 1.2 s. Later failures must not oust that."""
    monkeypatch.setattr("ros_adds.workflows.pictures._ROWS_KEPT", 4)
    times = stamps(10, 0, 6)
    offsets = dict.fromkeys([*times[10:20], *times[30::5]], 0.1) | {times[12]: 0.2}

    def found(stamp):
        return seven(transform((offsets.get(stamp, 0), 0, 0)) @ matrix_of(true_pose(stamp)))

    others = [each for each in scene(6) if each.topic != "/estimate"]
    bag = write_mcap(tmp_path / "a.mcap", m.merged(others, m.plain("/estimate", times, found)))
    outcome = run("eval", bag, "--model", model_file, "--out", tmp_path / "out")
    assert "hold pictures from the camera" in outcome.out
    assert "0.2 s into the loss" in Page(tmp_path / "out" / "report.html").text


def test_the_live_overlay_outlines_the_model_where_it_projects(peer, model_file):
    overlays = peer.listen("/adds_monitor/overlay", "sensor_msgs/msg/Image")
    peer.start("--model", model_file, "--estimate", "/estimate:mug")
    sent, laps = scene(30), iter(range(30))
    peer.connect([each for each in sent if not each.topic.startswith("/cam")])
    for each in (e for e in sent[:10] if e.topic.startswith("/cam")):
        peer.advertise(each.topic, each.type_name)

    def play_a_second():
        lap = next(laps)
        peer.play([each for each in sent if int(seconds(each.arrival)) == lap])
        return overlays

    peer.until(play_a_second)
    pixels = np.reshape(overlays[0], (480, 640, 3))
    rows, columns = np.nonzero((pixels == TRUE_COLOUR).all(axis=2))
    corners = [project(matrix_of(true_pose(EPOCH + t * 10**9)), blob()) for t in (0, 30)]
    assert (pixels == ESTIMATED_COLOUR).all(axis=2).any()
    assert np.ptp(corners[1], axis=0)[0] < np.ptp(columns) < np.ptp(corners[0], axis=0)[0] + 3
    assert (columns.mean(), rows.mean()) == approx(K[:2, 2], abs=12)


def test_distortion_follows_opencvs_formula():
    x, y, (k1, k2, p1, p2, k3) = 0.3, -0.2, (0.1, -0.05, 0.01, 0.02, 0.03)
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    right = [
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
    ]
    lens = Lens((), "plumb_bob", (k1, k2, p1, p2, k3))
    assert distorted(np.array([[x, y, 1]]), lens)[0] == approx(right)


def test_dopes_error_is_mostly_in_depth(data):
    model = data / "models" / "ycb_cracker_box.xyz"
    results = ros_adds.evaluate(model=model, estimate=dope.ESTIMATE, ground_truth=dope.TRUTH)
    (own,) = results.summary["objects"].values()
    (text,) = (each["text"] for each in own["findings"] if each["condition"] == "depth_error_m")
    assert "90.0 mm along the line of sight, and 17.7 mm across" in text


def test_each_metric_in_metres_has_its_auc(data):
    files = {
        key: data / "cases" / "add_auc" / f"{name}.txt"
        for key, name in (("estimate", "estimate"), ("ground_truth", "truth"))
    }
    results = ros_adds.evaluate(
        model=data / "models" / "ycb_power_drill.xyz", metrics="add", **files
    )
    assert results.summary["overall"]["aucs"] == approx({"add": 0.68153, "adds": 0.85231}, abs=1e-5)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_folder_opens_in_every_command(version, tmp_path):
    stored = ROOT / "test" / "stored" / f"format_{version}"
    assert run("report", stored, "--out", tmp_path / "a.html").status == 0
    assert run("export", stored, "--out", tmp_path / "a.mcap").status == 0
    loaded = ros_adds.load_results(stored)
    assert (loaded.summary["format_version"], np.nansum(loaded.frames["correct"])) == (
        version,
        loaded.summary["overall"]["correct"],
    )


def test_a_calibrations_page_has_overlays(tmp_path, model_file):
    times = stamps(20, 0, 8)
    pictures = m.stream("/cam/image_raw/compressed", times, compressed)
    sent = m.merged(m.healthy(8), m.stream("/cam/camera_info", times, m.camera_info), pictures)
    bag, page = write_mcap(tmp_path / "a.mcap", sent), tmp_path / "a.html"
    flags = ["--model", model_file, "--out", tmp_path / "a.yaml", "--report", page]
    assert run("calibrate", bag, *flags).status == 0
    assert Page(page).tags.count("img") == 4
