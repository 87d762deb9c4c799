"""Tables of grasps, as people write them."""

import pytest

from ros_adds.errors import InputError
from ros_adds.formats.labels import read_labels
from ros_adds.formats.outcomes import read_outcomes


def read(tmp_path, text):
    (path := tmp_path / "grasps.csv").write_text(text)
    return read_outcomes(path)


@pytest.mark.parametrize(
    "text",
    [
        "stamp,success\n1700000000.25,1\n1700000001.5,0",
        "stamp_ns,success\n1700000000250000000,TRUE\n1700000001500000000,false\n",
        "stamp,success\n1.70000000025e18,1.000e+00\n1.7000000015e18,0.0\n",
        "Monday\n\nSuccess;Stamp [ms]\nYes;1700000000250\n;\nno;1700000001500\n",
        "stamp;success;note\n1700000000,25;1;\n1700000001,5;0;slipped out\n",
        "# stamp success\n1700000000.25 1\n1700000001.5 0\n",
        ",stamp,success\n0,1700000000.25,True\n1,1700000001.5,False\n",
    ],
)
def test_each_spelling_gives_the_same_grasps(tmp_path, text):
    assert [(row.stamp, row.worked) for row in read(tmp_path, text).rows] == [
        (1_700_000_000_250_000_000, True),
        (1_700_000_001_500_000_000, False),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("stamp,success\n1,1\n2,maybe\n", "line 3.*'maybe'"),
        ("stamp,success\n1,2\n", "line 2"),
        ("stamp,success\n1,\n2,1\n", "line 2"),
        ("stamp,success\n1,1\nnan,1\n", "line 3"),
        ("stamp,success\n1,1\n2", "cut off"),
        ("frame,success\n1.5,1\n", "line 2.*no frame"),
        ("stamp,result\n1,1\n", "`success`"),
        ("stamp,success,success\n1,1,0\n", "several columns"),
        ("stamp [min],success\n1,1\n", "s or ns"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "stamp"),
    [("6.5", 6_500_000_000), ("6500000000", 6_500_000_000), ("1" * 19, 10**19 // 9)],
)
def test_labels_and_grasps_agree_on_a_stamps_unit(tmp_path, text, stamp):
    (path := tmp_path / "a.csv").write_text(f"stamp,label,success\n{text},pick,1\n")
    assert read_labels(path)[0][0] == read_outcomes(path).rows[0].stamp == stamp


@pytest.mark.parametrize("read", [read_labels, read_outcomes])
def test_unix_milliseconds_need_their_unit(tmp_path, read):
    (path := tmp_path / "a.csv").write_text("stamp,label,success\n1700000000123,pick,1\n")
    with pytest.raises(InputError, match="stamp_ms"):
        read(path)
