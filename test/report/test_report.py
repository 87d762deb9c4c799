"""report.html."""

import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import SECOND, pose_at, stamps
from rig.messages import OTHER, merged, stream
from rig.results import run
from ros_adds.report.charts import Line, thinned


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for key, value in attributes if key.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += f" {data}"


@pytest.fixture
def bag(tmp_path):
    def found(stamp):
        is_lost = stamp in stamps(10, 4, 6)
        return m.detections(stamp, [("<script>", 1, OTHER if is_lost else pose_at(stamp))])

    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)), stream("/found", stamps(10, 0, 10), found)
    )
    early = m.Sent(sent[0].arrival - 2 * SECOND, "/other", *m.clock(0))
    return write_mcap(tmp_path / "a.mcap", [early, *sent])


def test_the_page_stands_alone_and_names_stay_text(evaluate, bag):
    results = evaluate(bag, objects=["<script>", "=1+1"], estimate="/found:<script>")
    page = Page(results.folder / "report.html")
    assert "script" not in page.tags and all(link.startswith("#") for link in page.links)
    assert "<script>" in page.text and "=1+1" in page.text
    assert {row["object"] for row in results.rows} == {"<script>", "'=1+1"}
    assert "Recall 80.0%. 160 of 200 frames are correct" in page.text
    assert "6.00 7.90 20 0" in page.text  # the bag began 2 s before the first pose


def test_report_rebuilds_the_page_and_compares_runs(evaluate, bag, tmp_path):
    strict, lax = (
        evaluate(bag, estimate="/found", threshold_m=limit).folder for limit in (0.01, 20)
    )
    assert run("report", strict, "--out", tmp_path / "one.html").status == 0
    assert (tmp_path / "one.html").read_text() == (strict / "report.html").read_text()
    assert run("report", strict, lax, "--out", tmp_path / "two.html").status == 0
    assert re.findall(r"Recall ([\d.]+)%", Page(tmp_path / "two.html").text) == ["80.0", "100.0"]

    for name, content in [("summary.json", "{"), ("frames.csv", "a;b\n"), ("drawing.json", "[1]")]:
        broken = shutil.copytree(strict, tmp_path / name)
        (broken / name).write_text(content)
        assert run("report", broken, "--out", tmp_path / "x.html").status == 2
    assert run("report", strict, "--out", strict / "frames.csv").status == 2


def test_a_folder_of_format_1_opens(tmp_path):
    stored = __file__.replace("test_report.py", "stored/format_1")
    assert run("report", stored, "--out", tmp_path / "page.html").status == 0
    assert "Recall 50.0%. 10 of 20 frames" in Page(tmp_path / "page.html").text


def test_a_million_frames_keep_their_spikes():
    y = np.random.default_rng(0).uniform(1, 2, 1_000_000)
    y[[123_456, 900_001]] = 50, 0
    line = thinned(Line(np.arange(len(y), dtype=float), y, ""), 500)
    assert (
        len(line.x) <= 1002 and line.x[line.y == 50] == 123_456 and line.x[line.y == 0] == 900_001
    )
