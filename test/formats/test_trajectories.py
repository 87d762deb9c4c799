"""Trajectory files as people save them."""

import pytest

from ros_adds import InputError
from ros_adds.formats.trajectories import read_trajectory

STAMPS = [1305031098_665900001, 1305031098_765900002]
POSE = (1.5, -0.25, 3.0, 0.0, 0.6, 0.0, 0.8)


def rows(pattern, stamps=("1305031098.665900001", "1305031098.765900002")):
    return "".join(pattern.format(stamp) for stamp in stamps)


CLEAN = rows("{} 1.5 -0.25 3 0 0.6 0 0.8\n")
NANOSECONDS = rows("{},1.5,-0.25,3,0,0.6,0,0.8\n", STAMPS)
SAME = {
    "comments and a title": f"Run 3, 12 May 2026\n# made by hand\n\n{CLEAN}\n  \n# end",
    "a header": "timestamp tx ty tz qx qy qz qw\n" + CLEAN,
    "an unknown header": "Zeit a b c d e f g\n" + CLEAN,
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
        pytest.param(rows("{} 1 0 0 0 0 1 0 0 0 0 1\n"), "12 columns", id="a matrix"),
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
