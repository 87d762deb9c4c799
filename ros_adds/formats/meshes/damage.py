"""Signs that a model file is damaged, since parsers accept one that was cut short."""

import re

import numpy as np

from ros_adds.geometry.mesh import Mesh

_LEAST_USED = 0.9  # of the vertices
_ROWS_COMPARED, _FEWEST_COMPARED = 20, 5
# Where the rows of a text file begin, and the counts of rows that stand above them.
_HEADERS = {
    ".ply": (rb"(?s)\nformat ascii.*?\nend_header", rb"\nelement\s+\S+\s+(\d+)"),
    ".pcd": (rb"\nDATA ascii", rb"\nPOINTS\s+(\d+)"),
    ".off": (rb"OFF(?:\s|#.*\n)+\d+\s+\d+.*", rb"(\d+)(?=[ \t]+\d+[^\n]*\Z)"),
}


def check_text(content: bytes, suffix: str) -> None:
    """Binary files pass, since their parsers check their length."""
    if suffix in _HEADERS and (header := re.search(_HEADERS[suffix][0], content[: 1 << 16])):
        counts = re.findall(_HEADERS[suffix][1], content[: header.end()])
        rows = [row for row in content[header.end() :].splitlines() if row.strip()]
        declared = sum(map(int, counts))
        if len(rows) < declared:
            raise ValueError("it holds less than its header says")
        if declared > 1 and _lacks_words(rows[declared - 1].split(), rows[declared - 2].split()):
            raise ValueError("its last line is cut short")
        _check_last_number(content)
    elif suffix in (".obj", ".xyz"):
        _check_last_number(content)
    elif suffix == ".stl" and b"\0" not in content and b"endfacet" in content:
        last_line = content.rstrip().rpartition(b"\n")[2]
        if b"endsolid" not in last_line:
            raise ValueError("it ends before its `endsolid`")


def check_faces(mesh: Mesh) -> None:
    """A few loose vertices are common, and harmless unless they change the model's size."""
    if not len(mesh.faces):
        return
    is_used = np.zeros(len(mesh.vertices), bool)
    is_used[mesh.faces] = True
    size = np.ptp(mesh.vertices, axis=0)
    lost = size - np.ptp(mesh.vertices[is_used], axis=0)
    if is_used.mean() < _LEAST_USED or lost.max() > 0.01 * size.max():
        raise ValueError(
            f"its faces use only {is_used.sum():,} of its {len(is_used):,} vertices, so it is "
            "cut short or has loose vertices that must be removed"
        )


def _lacks_words(last: list[bytes], before: list[bytes]) -> bool:
    """A face begins with its number of corners, so it may be shorter than the row before."""
    is_face = last[0].isdigit() and len(last) > int(last[0]) >= 3
    return len(last) < len(before) and not is_face


def _check_last_number(content: bytes) -> None:
    """Without a line end, fewer decimals than in all the rows before it betray a cut."""
    *before, last = content[-(1 << 13) :].split(b"\n")[-_ROWS_COMPARED:]
    if len(before) < _FEWEST_COMPARED or not re.search(rb"[-+.\d]\Z", last) or b"#" in last:
        return
    *usual, own = (
        len(found[1]) if (found := re.search(rb"\.(\d*(?:[eE][-+]?\d*)?)\s*\Z", row)) else 0
        for row in (*before, last)
    )
    is_other_kind = last[:1].isalpha() and last[:2] != before[-1][:2]  # as OBJ's f after v
    if min(usual) == max(usual) > own and not is_other_kind:
        raise ValueError("its last number is cut short (if it is whole, add a line end)")
