"""The node's frames.csv agrees with its totals, also when rows are taken back."""

import csv
import io
import math

import numpy as np
import pytest

from ros_adds.evaluation.rows import Row, Status, Withdrawal
from ros_adds.formats.results.columns import Columns, csv_bytes
from ros_adds.formats.results.frames_file import FramesFile


@pytest.mark.parametrize("seed", range(5))
def test_it_holds_the_rows_that_were_not_withdrawn(tmp_path, seed):
    rng, standing = np.random.default_rng(seed), []
    file = FramesFile(tmp_path / "frames.csv", Columns([]))
    for number in range(400):
        missed = [row for row in standing if row.status == Status.MISSED]
        if missed and rng.random() < 0.3:
            standing.remove(row := missed[rng.integers(len(missed))])
            file.add(Withdrawal(row))
        else:
            status = Status.MISSED if rng.random() < 0.6 else Status.SCORED
            standing.append(Row(number**3, 0, "tässchen", status))
            file.add(standing[-1])
        if rng.random() < 0.2:
            file.flush()
    file.flush()
    file.close()
    with (tmp_path / "frames.csv").open(encoding="utf-8") as written:
        assert [int(row["stamp_ns"]) for row in csv.DictReader(written)] == [
            r.stamp for r in standing
        ]


@pytest.mark.parametrize(
    "odd", ["a,b", 'say "hi"', "null", "a\\b", "two\nlines", "],[", "é", math.inf, 2**70, 1e-7, ""]
)
def test_any_cell_is_read_back_by_a_csv_reader(odd):
    rows = [[1, "mug", 0.1, None], [-2, odd, None, 1 / 3]]
    plain = [["" if cell is None else cell for cell in row] for row in rows]
    found = list(csv.reader(io.StringIO(csv_bytes(rows).decode())))
    assert [
        list(map(lambda cell, like: type(like)(cell), *pair))
        for pair in zip(found, plain, strict=True)
    ] == plain
