"""The second camera of a stereo pair, against the formulas in CameraInfo's definition."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import ros_adds
from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import blob, place, seven, stamps, transform
from ros_adds.report import overlay

BASELINE = 0.12
P = np.array([[500, 0, 330, -500 * BASELINE], [0, 500, 235, 0], [0, 0, 1, 0.0]])
RAW_K = np.array([[540, 0, 315], [0, 535, 245], [0, 0, 1.0]])
R = Rotation.from_rotvec((0.02, -0.06, 0.03)).as_matrix()
K1 = -0.2
TRUTH, ESTIMATE = transform((0.2, 0.05, 0.8)), transform((0.2, 0.05, 0.9))


def rectified(pose):
    seen = place(pose, blob()) @ P[:, :3].T + P[:, 3]
    return seen[:, :2] / seen[:, 2:]


def raw(pose):
    points = np.linalg.solve(R, (place(pose, blob()) - (BASELINE, 0, 0)).T).T
    rays = points[:, :2] / points[:, 2:]
    rays *= 1 + K1 * np.sum(rays**2, axis=1, keepdims=True)
    return rays @ RAW_K[:2, :2].T + RAW_K[:2, 2]


@pytest.mark.parametrize("frame", ["left", "right"])
@pytest.mark.parametrize(("topic", "pixels_of"), [("image_raw", raw), ("image_rect", rectified)])
def test_outline_and_metrics_follow_geometry(tmp_path, monkeypatch, frame, topic, pixels_of):
    def info(stamp):
        name, fields = m.camera_info(stamp, frame, RAW_K)
        lens = {"distortion_model": "plumb_bob", "d": np.array([K1, 0, 0, 0, 0])}
        return name, fields | lens | {"r": R.ravel(), "p": P.ravel()}

    def draw(*arguments, real=overlay.draw, **options):
        drawn.append(real(*arguments, **options))
        return drawn[-1]

    drawn: list[Image.Image] = []
    monkeypatch.setattr(overlay, "draw", draw)
    times, black = stamps(10, 0, 0.3), np.zeros((480, 640), "u1")
    mount = seven(transform((BASELINE, 0, 0)))
    sent = m.merged(
        m.stream("/tf_static", times[:1], lambda t: m.tf(m.link(t, "left", "right", mount))),
        m.stream("/right/camera_info", times, info),
        m.stream(f"/right/{topic}", times, lambda t: m.image(t, black, "mono8", frame)),
        m.plain("/ground_truth", times, lambda _: seven(TRUTH), "left"),
        m.plain("/estimate", times, lambda _: seven(ESTIMATE), "left", 0.05),
    )
    np.savetxt(tmp_path / "blob.xyz", blob())
    results = ros_adds.evaluate(
        write_mcap(tmp_path / "a.mcap", sent),
        model=tmp_path / "blob.xyz",
        camera_info="/right/camera_info",
        metrics=["mspd", "projection"],
        drop_repeats=False,
        out=tmp_path / "out",
    )
    apart = np.linalg.norm(rectified(TRUTH) - rectified(ESTIMATE), axis=1)
    assert results.frames["mspd_px"] == pytest.approx([apart.max()] * 3)
    assert results.frames["projection_px"] == pytest.approx([apart.mean()] * 3)
    rows, columns = np.nonzero((np.array(drawn[0]) == overlay.TRUE_COLOUR).all(axis=2))
    found, right = np.column_stack([columns, rows]), pixels_of(TRUTH)
    assert found.min(axis=0) == pytest.approx(right.min(axis=0), abs=1)
    assert found.max(axis=0) == pytest.approx(right.max(axis=0), abs=1)
