"""Trajectory files as people save them."""

import pytest
from scipy.spatial.transform import Rotation

from ros_adds import InputError
from ros_adds.formats.trajectories.sources import read_trajectory
from ros_adds.geometry.pose import is_usable

STAMPS = [1305031098_665900001, 1305031098_765900002]
POSE = (1.5, -0.25, 3.0, 0.0, 0.6, 0.0, 0.8)


def rows(pattern, stamps=("1305031098.665900001", "1305031098.765900002")):
    return "".join(pattern.format(stamp) for stamp in stamps)


CLEAN = rows("{} 1.5 -0.25 3 0 0.6 0 0.8\n")
NANOSECONDS = rows("{},1.5,-0.25,3,0,0.6,0,0.8\n", STAMPS)
SPLIT = "".join("{},{},1.5,-0.25,3,0,0.6,0,0.8\n".format(*divmod(t, 10**9)) for t in STAMPS)
SAME = {
    "comments and a title": f"Run 3, 12 May 2026\n# made by hand\n\n{CLEAN}\n  \n# end",
    "a header": "timestamp tx ty tz qx qy qz qw\n" + CLEAN,
    "a comment of eight words": "# poses from the second run with the mug\n" + CLEAN,
    "a row of units": "t,x,y,z,qx,qy,qz,qw\ns,mm,mm,mm,-,-,-,-\n"
    + rows("{},1500,-250,3000,0,0.6,0,0.8\n"),
    "q0 first": "time,x,y,z,q0,q1,q2,q3\n" + rows("{},1.5,-0.25,3,0.8,0,0.6,0\n"),
    "a bare quaternion": "sec,pos_x,pos_y,pos_z,w,x,y,z\n" + rows("{},1.5,-0.25,3,0.8,0,0.6,0\n"),
    "two columns of time": "sec,nanosec,x,y,z,qx,qy,qz,qw\n" + SPLIT,
    "a header's two": "header.stamp.sec,header.stamp.nanosec,x,y,z,qx,qy,qz,qw\n" + SPLIT,
    "a row number": "id,t,x,y,z,qx,qy,qz,qw\n"
    + "".join(f"{k} {line}\n" for k, line in enumerate(CLEAN.splitlines())).replace(" ", ","),
    "an empty column in tabs": "t\tframe_id\tx\ty\tz\tqw\tqx\tqy\tqz\n"
    + rows("{}\t\t1.5\t-0.25\t3\t0.8\t0\t0.6\t0\n"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "commas": CLEAN.replace(" ", ", ") + ",,,,,,,\n",
    "tabs": CLEAN.replace(" ", "\t"),
    "quoted": '"' + CLEAN.replace(" ", '","').replace("\n", '"\n"')[:-1],
    "decimal commas": CLEAN.replace(" ", ";").replace(".", ","),
    "trailing comment": CLEAN.replace("\n", " # ok\n"),
    "nanoseconds": NANOSECONDS,
    "mixed separators": CLEAN.replace(" 1.5", "\t\t1.5"),
    "a column of text": "t,frame,x,y,z,qx,qy,qz,qw\n" + rows('{},"a, b",1.5,-0.25,3,0,0.6,0,0.8\n'),
    "w first": "Time,X,Y,Z,QW,QX,QY,QZ\n" + rows("{},1.5,-0.25,3,0.8,0,0.6,0\n"),
    "euroc": "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
    "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]\n" + rows("{},1.5,-0.25,3,0.8,0,0.6,0,9\n", STAMPS),
    "millimetres": "t x_mm y_mm z_mm qx qy qz qw\n" + rows("{} 1500 -250 3000 0 0.6 0 0.8\n"),
}


def read(tmp_path, text, damage=None):
    (tmp_path / "poses.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    messages = read_trajectory(tmp_path / "poses.txt", [] if damage is None else damage)
    return [(message.stamp, each.pose) for message in messages for each in message.detections]


@pytest.mark.parametrize("form", SAME)
def test_the_same_poses_to_the_nanosecond(tmp_path, form):
    assert read(tmp_path, SAME[form]) == [(stamp, POSE) for stamp in STAMPS]


def test_nanoseconds_that_start_at_zero(tmp_path):
    stamps = [0, 100_000_000, 200_000_000]
    assert [t for t, _ in read(tmp_path, rows("{} 0 0 0 0 0 0 1\n", stamps))] == stamps


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("", "no rows", id="empty"),
        pytest.param(CLEAN.encode("utf-16"), "UTF-8", id="UTF-16"),
        pytest.param(rows("{} 1 2 3 0 0 0\n"), "line 1", id="seven columns"),
        pytest.param(CLEAN + "5 1 2 x 0 0 0 1\n" + CLEAN, "line 3", id="a letter"),
        pytest.param(CLEAN + "5,1,,3,0,0,0,1\n", "line 3", id="an empty cell"),
        pytest.param(rows("{} 1 0 0 0 0 1 0 0 0 0 1\n"), "no rotation", id="no matrix"),
        pytest.param(
            "Zeit a b c d e f g\n" + CLEAN, "not understood: zeit, a", id="an unknown header"
        ),
        pytest.param("t x y z w x y z\n" + CLEAN, "no whole rotation", id="x twice"),
        pytest.param("t x y z q1 q2 q3 q4\n" + CLEAN, "q4", id="q1 to q4"),
        pytest.param("t x y z qw qx qy qz note\n" + CLEAN, "header has 9", id="a wider header"),
        pytest.param("t x y z roll pitch yaw\n1 0 0 0 10 20 30\n", "roll_deg", id="degrees"),
        pytest.param("t x[ft] y[ft] z[ft] qx qy qz qw\n" + CLEAN, "unit ft", id="feet"),
        pytest.param(
            rows("{} 0 0 0 0 0 0 1\n", [1305031098665, 1305031098765]),
            "neither seconds nor",
            id="milliseconds",
        ),
        pytest.param(CLEAN + "#DIV/0!,0,0,0,0,0,0,1\n", "line 3", id="a spreadsheet's error"),
        pytest.param(CLEAN + "nan 0 0 0 0 0 0 1\n", "not a time", id="a NaN stamp"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


CUT = CLEAN + "1305031098.8 1.5 -0."


def test_the_lines_before_a_cut_one_are_read(tmp_path):
    assert read(tmp_path, CUT) == [(stamp, POSE) for stamp in STAMPS]


def test_a_last_line_that_was_cut_is_damage(tmp_path):
    damage = []
    read(tmp_path, CUT, damage)
    assert "line 3" in damage[0]


TURN = Rotation.from_quat(POSE[3:]) * Rotation.from_rotvec([0.3, -0.2, 0.5])
MOTIVE = (
    "Format Version,1.23,Rotation Type,{},Length Units,Centimeters\n\n,Type"
    + ",Rigid Body" * 6
    + "\n,Name"
    + ",a" * 6
    + "\n,ID"
    + ",1" * 6
    + "\n,,Rotation,Rotation,Rotation,Position,Position,Position\n"
    "Frame,Time (Seconds),X,Y,Z,X,Y,Z\n"
    "0,0.5,{},{},{},150,-25,300\n"
)
NEXUS = (
    "Devices\n1000\n,,Plate\nFrame,Sub Frame,Fx\n,,N\n1,0,3\n\nSegments\n100\n,,Mug:Root\n"
    "Frame,Sub Frame,RX,RY,RZ,TX,TY,TZ\n,,deg,deg,deg,mm,mm,mm\n51,0,{},{},{},1500,-250,3000\n\n"
    "Trajectories\n100\n"
)
ROW = "\n0.5 1.5 -0.25 3 {} {} {}\n"
ROTATIONS = {
    "roll, pitch and yaw": "t x y z roll pitch yaw" + ROW.format(*TURN.as_euler("xyz")),
    "degrees, yaw first": "t x y z yaw(deg) pitch(deg) roll(deg)"
    + ROW.format(*TURN.as_euler("ZYX", degrees=True)),
    "a rotation vector": "t x y z rvec_x rvec_y rvec_z" + ROW.format(*TURN.as_rotvec()),
    "a matrix": "t x y z r11 r12 r13 r21 r22 r23 r31 r32 r33\n0.5 1.5 -0.25 3 "
    + " ".join(map(str, TURN.as_matrix().ravel())),
    "Motive's XYZ": MOTIVE.format("XYZ", *TURN.as_euler("XYZ", degrees=True)),
    "Motive's ZYX": MOTIVE.format("ZYX", *TURN.as_euler("ZYX", degrees=True)[::-1]),
    "Motive from a spreadsheet": MOTIVE.format("XYZ", *TURN.as_euler("XYZ", degrees=True))
    .replace(",", ";")
    .replace(".", ",")
    .replace("\n", ";;\r\n"),
    "Nexus": NEXUS.format(*TURN.as_rotvec(degrees=True)),
}


@pytest.mark.parametrize("form", ROTATIONS)
def test_every_form_of_rotation_agrees_with_scipy(tmp_path, form):
    ((stamp, pose),) = read(tmp_path, ROTATIONS[form])
    assert (stamp, pose[:3]) == (500_000_000, pytest.approx(POSE[:3]))
    assert (Rotation.from_quat(pose[3:]) * TURN.inv()).magnitude() < 1e-9


@pytest.mark.parametrize("column", ["marker_id", "Körper"])
def test_a_column_that_tells_bodies_apart_names_them(tmp_path, column):
    lines = [f"{k // 2},{k % 2 + 7},{k % 2 + k / 1000},0,0,0,0,0,1" for k in range(20)]
    (tmp_path / "a.csv").write_text("\n".join([f"t,{column},x,y,z,qx,qy,qz,qw", *lines]))
    names = [row.detections[0].name for row in read_trajectory(tmp_path / "a.csv", [])]
    assert names == ["7", "8"] * 10


@pytest.mark.parametrize("column", ["im_id", "", "frame_id", "filename"])
def test_rows_without_a_time_keep_their_frames_numbers(tmp_path, column):
    keys = [f"{k:06}.png" if column == "filename" else k for k in (0, 1, 3)]
    (tmp_path / "a.csv").write_text(
        f"{column},x,y,z,qx,qy,qz,qw\n" + rows("{},1,2,3,0,0,0,1\n", keys)
    )
    assert [row.index for row in read_trajectory(tmp_path / "a.csv", [])] == ["0", "1", "3"]


def test_a_row_that_is_not_tracked_has_no_pose(tmp_path):
    ((_, pose),) = read(tmp_path, "t x y z qx qy qz qw tracked\n1 0 0 0 0 0 0 1 False\n")
    assert not is_usable(pose)


def test_named_columns_keep_the_headers_unit(tmp_path):
    (tmp_path / "a.txt").write_text("t a_mm b_mm c_mm d e f g\n1 1500 -250 3000 0 0.6 0 0.8\n")
    (row,) = read_trajectory(tmp_path / "a.txt", [], ["t", "x", "y", "z", "qx", "qy", "qz", "qw"])
    assert row.detections[0].pose == POSE


@pytest.mark.parametrize("separator", [" ", ",", ", ", ";", "\t"])
class TestALongTable:
    @staticmethod
    def lines(separator):
        lines = [separator.join(map(str, (f"{k}.000000001", *POSE))) for k in range(3000)]
        return [line.replace(".", ",") if separator == ";" else line for line in lines]

    def test_odd_lines_anywhere_change_nothing(self, tmp_path, separator):
        lines = self.lines(separator)
        for place, odd in ((2900, "# note"), (2000, ""), (1000, "A title"), (0, "A title")):
            lines.insert(place, odd)
        assert read(tmp_path, "\n".join(lines)) == [(k * 10**9 + 1, POSE) for k in range(3000)]

    @pytest.mark.parametrize("spoil", [lambda line: line[:-4], lambda line: line + "x"])
    def test_a_bad_line_far_down_is_named(self, tmp_path, separator, spoil):
        lines = self.lines(separator)
        lines[2500] = spoil(lines[2500])
        with pytest.raises(InputError, match="line 2501:"):
            read(tmp_path, "\n".join(lines))
