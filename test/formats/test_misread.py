"""Files that a guess would misread. The right values come with the data."""

import json

import numpy as np
import pytest
import yaml

import ros_adds
from rig.geometry import transform
from rig.results import run
from ros_adds import InputError
from ros_adds.formats.trajectories.sources import read_trajectory

W_FIRST, AXIS = "stamp qw qx qy qz x y z", "x y z axis_x axis_y axis_z angle"
EULER, SKIP = "x_mm y_mm z_mm roll_deg pitch_deg yaw_deg", "_ _ _ _ _ _"
RBOT = "r11 r12 r13 r21 r22 r23 r31 r32 r33 x_mm y_mm z_mm"
TRUTH, LOG = "../cases/truth.txt", "both_in_one_table/log.csv"
# The estimate and the truth, each with its columns; the frames scored, and their mean in mm.
READ = {
    "not_a_quaternion": ("/estimate.txt", W_FIRST, "/truth.txt", W_FIRST, 60, 7.605),
    "angle_column": ("/estimate.csv", None, "/truth.csv", None, 100, 20.176),
    "axis_angle": ("/pose_estimate.txt", f"{SKIP} {AXIS}", "/poses.txt", AXIS, 100, 3.283),
    "one table": (
        LOG,
        f"_ {SKIP} {EULER} stamp_ms",
        LOG,
        f"_ {EULER} {SKIP} stamp_ms",
        100,
        12.253,
    ),
    "one table by index": (LOG, f"_ {SKIP} {EULER} _", LOG, f"_ {EULER}", 100, 12.253),
    "date_stamps": ("/estimate.csv", None, "/truth.csv", "stamp x y z qw qx qy qz", 50, 0),
    "rbot_rows": ("/predicted_poses_cat.txt", RBOT, "/poses_first.txt", RBOT, 100, 7.900),
    "yaml_json": ("/linemod_res.yml", None, "/gt.yml", None, 40, 3.288),
    **{
        name: (f"{name}.csv", None, TRUTH, None, 40, 1.503)
        for name in ("notes_first", "phase_label", "two_times")
    },
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read(data, name):
    estimate, own_columns, truth, true_columns, scored, millimetres = READ[name]
    paths = [
        data / "misread" / (name + each if each[0] == "/" else each) for each in (estimate, truth)
    ]
    overall = ros_adds.evaluate(
        model=data / "models" / ("lm_ape.ply" if "yaml" in name else "ycb_power_drill.xyz"),
        estimate=paths[0],
        ground_truth=paths[1],
        estimate_columns=own_columns,
        ground_truth_columns=true_columns,
    ).summary["overall"]
    assert (overall["scored"], overall["coverage"]) == (scored, 1)
    assert 1000 * overall["adds_m"]["mean"] == pytest.approx(millimetres, abs=0.002)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("not_a_quaternion/truth.txt", "length 0.5.*_columns"),
        ("rbot_rows/poses_first.txt", "_columns"),
        ("date_stamps/truth.csv", "_columns"),
        ("motive_euler_no_type/take.csv", "`Rotation Type` and `Length Units`"),
        (LOG, "_columns"),
    ],
)
def test_it_is_refused_with_the_way_in(data, file, words):
    with pytest.raises(InputError, match=words):
        list(read_trajectory(data / "misread" / file, []))


def test_info_takes_the_columns_and_the_unit_that_it_recommends(data):
    flags = ["--ground-truth-columns", RBOT.replace("_mm", ""), "--ground-truth-units", "mm"]
    outcome = run("info", data / "misread" / "rbot_rows" / "poses_first.txt", *flags)
    assert "the first is 0.019051 0.004089 0.549000" in outcome.out


def read(path, text, *arguments):
    path.write_text(text)
    return [each for row in read_trajectory(path, [], *arguments) for each in row.detections]


def table(header, pattern, count=12):
    return header + "".join(f"\n{pattern(k)}" for k in range(count)) + "\n"


def test_a_name_picks_the_columns_that_start_with_it(tmp_path, evaluate):
    names = [
        f"{body}_{part}"
        for body in ("Vicon", "Tag")
        for part in ["x", "y", "z", "qx", "qy", "qz", "qw"]
    ]
    text = table(",".join(["t", *names]), lambda k: f"{k},{k},0,1,0,0,0,1,{k},0.004,1,0,0,0,1")
    (tmp_path / "log.csv").write_text(text)
    sources = {"estimate": tmp_path / "log.csv:Tag", "ground_truth": tmp_path / "log.csv:Vicon"}
    overall = evaluate(**sources).overall
    assert (overall["scored"], overall["translation_m"]["max"]) == (12, pytest.approx(0.004))


POSE = "x,y,z,qx,qy,qz,qw"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        (lambda k: f"{k},{k // 3},{k // 3},0,0,0,0,0,1", {""}),
        (lambda k: f"{k},{['ok', 'lost'][k % 2]},{k / 99},0,0,0,0,0,1", {""}),
        (lambda k: f"{k % 150},{'ab'[k // 150]},0,0,0,0,0,0,1", {"a", "b"}),
        (lambda k: f"{k},{'ab'[k % 2]},{k % 2 + k / 999},0,0,0,0,0,1", {"a", "b"}),
    ],
    ids=["a changing track", "a flickering state", "one body after the other", "bodies in turn"],
)
def test_a_column_names_bodies_only_if_they_are_there_together(tmp_path, pattern, names):
    found = read(tmp_path / "a.csv", table(f"t,id,{POSE}", pattern, 300))
    assert {each.name for each in found} == names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table(f"a_stamp,b_stamp,{POSE}", lambda k: f"{k},{k}.5,0,0,0,0,0,0,1"), "may both be"),
        (table("t,x,y,z,rx,ry,rz", lambda k: f"{k},0,0,0,{np.cos(k)},{np.sin(k)},0"), "an axis"),
        (
            table("t,x,y,z,rx,ry,rz,angle", lambda k: f"{k},0,0,0,0.1,0.2,0,1"),
            "axis has the length",
        ),
        (table("t,x,y,z,roll,pitch,yaw,qw", lambda k: f"{k},0,0,0,0,0,0,1"), "may belong"),
        (
            table(f"stamp_ns,{POSE}", lambda k: f"{1734700990117 + 33 * k},0,0,0,0,0,0,1"),
            "stamp_ms",
        ),
        (table("0 0 0 oops 0 0 0 1 ?", lambda k: f"{k + 1} 0 0 0 0 0 0 1"), "line 1:"),
    ],
    ids=["two times", "no angle", "no axis", "a stray part", "a false unit", "a spoilt first row"],
)
def test_a_reading_that_the_numbers_do_not_bear_out_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path / "a.csv", text)


def test_blank_rows_at_the_top_are_frames(tmp_path):
    assert (
        len(read(tmp_path / "a.csv", table("0,,,,,,,", lambda k: f"{k + 1},0,0,0,0,0,0,1"))) == 13
    )


@pytest.mark.parametrize(
    "date",
    [
        "2023-11-14 22:13:20.25",
        "2023-11-14T23:13:20.250+01:00",
        "2023/11/14 22:13:20,25",
        "2023-11-15 00:13:20.25 +0200",
    ],
)
def test_a_date_is_a_stamp(tmp_path, date):
    (found,) = read(tmp_path / "a.csv", f"time;{POSE.replace(',', ';')}\n{date};0;0;0;0;0;0;1\n")
    assert found.stamp == 1_700_000_000_250_000_000


AHEAD = transform((0.1, 0.2, 0.3))
BOP = {"cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": [100, 200, 300], "obj_id": 5}


@pytest.mark.parametrize(("suffix", "dump"), [("json", json.dumps), ("yaml", yaml.safe_dump)])
@pytest.mark.parametrize(
    "content",
    [
        {"0": [BOP], "1": [BOP]},
        [AHEAD.tolist()] * 2,
        dict.fromkeys(("0.png", "1.png"), AHEAD.ravel().tolist()),
    ],
    ids=["BOP's", "a list", "by file name"],
)
def test_poses_by_frame(tmp_path, content, suffix, dump):
    (path := tmp_path / f"a.{suffix}").write_text(dump(content))
    rows = [(row.index, row.detections[0].pose) for row in read_trajectory(path, [])]
    assert rows == [(index, pytest.approx((0.1, 0.2, 0.3, 0, 0, 0, 1))) for index in "01"]


def test_another_layout_is_refused_by_its_formats_name(tmp_path):
    with pytest.raises(InputError, match=r"is JSON .*0\.position\.x is no pose.*stamp x y z"):
        read(tmp_path / "a.json", '[{"position": {"x": 1}}]')


def test_two_folders_pair_by_their_order_on_request(tmp_path, evaluate):
    for folder, first, step in (("estimate", 1_700_000_000, 1), ("ground_truth", 8, 1)):
        (tmp_path / folder).mkdir()
        for k in range(5):
            np.savetxt(tmp_path / folder / f"{first + step * k}.txt", transform((k, 0, 1)))
    sources = {name: tmp_path / name for name in ("estimate", "ground_truth")}
    assert "pair_by_order" in evaluate(**sources, status=2)
    assert evaluate(**sources, pair_by_order=True).counts == (5, 5, 0)


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        (f"note,stamp,{POSE}", lambda k: f"{'ok' if k % 3 else '#3 regrasp'},{k},0,0,0,0,0,0,1"),
        (f"stamp,frame_time,{POSE}", lambda k: f"{k},0.03{k * 7 % 10},0,0,0,0,0,0,1"),
        (f"stamp,t_capture,{POSE}", lambda k: f"{k}.1,{k},0,0,0,0,0,0,1"),
        ("t,x,y,z,rx,ry,rz,gripper_angle", lambda k: f"{k},0,0,0,0,0,0.{k},1"),
    ],
    ids=["a note like a comment", "a duration", "the image's time", "another angle"],
)
def test_other_columns_take_no_row_and_no_time(tmp_path, header, pattern):
    stamps = [each.stamp for each in read(tmp_path / "a.csv", table(header, pattern))]
    assert stamps == [k * 10**9 for k in range(12)]


def test_each_body_has_its_own_flag(tmp_path):
    names = [f"{body}_{part}" for body in "ab" for part in POSE.split(",")]
    text = table(
        ",".join(["t", *names, "valid_b"]), lambda k: f"{k}{',0,0,0,0,0,0,1' * 2},{'NY'[k % 2]}"
    )
    seen = [each.name for each in read(tmp_path / "a.csv", text) if each.pose[6] == 1]
    assert (seen.count("a"), seen.count("b")) == (12, 6)
