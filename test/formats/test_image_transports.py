"""Images as image_transport and sensor_msgs' image_encodings.hpp lay them out."""

import io
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, SECOND, seven, stamps, transform
from ros_adds import InputError
from ros_adds.formats.messages.pictures import decoded, is_rectified
from ros_adds.formats.messages.readers import MessageType, reader_for

RAMP = np.tile(np.repeat([0, 51, 102, 255], 3), (6, 1))


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def compressed(form, data, stamp=EPOCH):
    fields = {"header": m.header(stamp, "world"), "format": form, "data": np.frombuffer(data, "u1")}
    return "sensor_msgs/msg/CompressedImage", fields


def packed(metres, encoding):
    """By the plugin's encoder, with its default quantization of 100 and range of 10 m."""
    a, b = 100 * 101, 1 - 100 * 101 / 10
    whole = metres * 1000 if encoding == "16UC1" else a / metres + b
    return struct.pack("<iff", 0, a, b) + png(np.nan_to_num(whole).astype("u2"))


def read(message, **options):
    return reader_for(MessageType(message[0]), **options).read(m.serialised(*message))


def raw(encoding, pixels, **fields):
    name, own = m.image(EPOCH, pixels, encoding)
    return name, own | fields


@pytest.mark.parametrize("packing", ["compressedDepth", "compressedDepth png"])
@pytest.mark.parametrize(
    ("encoding", "right"), [("16UC1", [500, 2000, 0]), ("32FC1", [0.5, 2, np.nan])]
)
def test_compressed_depth_is_unpacked(encoding, packing, right):
    data = packed(np.array([[0.5, 2, np.nan]]), encoding)
    found = read(compressed(f"{encoding}; {packing}", data)).pixels
    assert found[0] == pytest.approx(right, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("form", "data", "cause"),
    [
        ("16UC1; compressedDepth rvl", bytes(40), "RVL.*png"),
        ("rgb8; jpeg compressed bgr8", bytes(40), "raw or compressedDepth"),
        ("16UC1; compressedDepth", packed(RAMP + 1.0, "16UC1")[:60], "whole PNG"),
        ("16UC1; compressedDepth", bytes(12) + png(RAMP.astype("u1")), "16-bit"),
        ("32FC1; compressedDepth", bytes(12) + png(RAMP.astype("u2")), "header"),
    ],
    ids=["RVL", "colour", "cut", "8 bits", "no terms"],
)
def test_other_compressed_depth_is_refused(form, data, cause):
    with pytest.raises(InputError, match=cause):
        read(compressed(form, data))


def test_compressed_depth_hides_what_vsd_compares(evaluate, tmp_path):
    """A plate 1 m away, whose estimate is aside by half its width. A wall hides all at x > 0."""
    trimesh.creation.box((0.2, 0.2, 1e-4)).export(tmp_path / "plate.ply")
    metres = np.tile(np.repeat([2.0, 0.5], 32), (48, 1))
    data, times = packed(metres, "32FC1"), stamps(10, 0, 0.5)
    camera = np.array([[100.0, 0, 32], [0, 100, 24], [0, 0, 1]])
    sent = m.merged(
        m.stream("/info", [EPOCH - SECOND // 5], lambda t: m.camera_info(t, "", camera, (64, 48))),
        m.stream("/depth", times, lambda t: compressed("32FC1; compressedDepth png", data, t)),
        m.plain("/ground_truth", times, lambda _: seven(transform((0, 0, 1)))),
        m.plain("/estimate", times, lambda _: seven(transform((-0.1, 0, 1))), latency=0.05),
    )
    bag, model = write_mcap(tmp_path / "a.mcap", sent), tmp_path / "plate.ply"
    given = {"camera_info": "/info", "depth": "/depth", "drop_repeats": False}
    rows = evaluate(bag, metrics=["vsd"], model=model, **given).rows
    assert [float(row["vsd"]) for row in rows] == pytest.approx([0.5] * 5)  # 2/3 without the wall


NV12 = np.vstack([RAMP, np.full((3, 12), 128)]).astype("u1")
PICTURES = {
    "mono16": raw("mono16", (RAMP * 257).astype("<u2")),
    "12 bits": raw("mono16", (RAMP * 16).astype("<u2")),
    "big-endian": raw("mono16", (RAMP * 16).astype(">u2"), is_bigendian=1),
    "16UC1": raw("16UC1", (RAMP * 4).astype("<u2")),
    "Bayer": raw("bayer_grbg16", (RAMP * 16).astype("<u2")),
    "bgr16": raw("bgr16", (RAMP * 16).astype("<u2").repeat(3, axis=1), width=12),
    "PNG": compressed("mono16; png compressed", png((RAMP * 16).astype("u2"))),
    "NV12": raw("nv12", NV12, height=6),
    "NV12 with padding": raw("nv12", np.pad(NV12, ((0, 0), (0, 6))), height=6, width=12),
    "NV12 with a step for both planes": raw("nv12", NV12, height=6, step=18),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_grey_ramp_is_drawn_as_one(name):
    found = np.array(decoded(read(PICTURES[name], as_picture=True)))
    assert np.array_equal(found, np.dstack([RAMP] * 3))


def test_nv12_whose_height_counts_the_colour_rows_is_refused():
    with pytest.raises(InputError, match="does not match"):
        decoded(read(raw("nv12", NV12), as_picture=True))


def test_only_a_word_makes_a_topic_rectified():
    topics = ["/a/image_rect_raw", "/a/rectified", "/direct/image_raw", "/a/unrectified"]
    assert list(map(is_rectified, topics)) == [True, True, False, False]
