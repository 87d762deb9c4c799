"""report.html."""

import re
import shutil

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import SECOND, pose_at, stamps
from rig.messages import OTHER, merged, stream
from rig.page import Page
from rig.results import run
from ros_adds.report.charts import Line, thinned


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """100 frames, of which those from 4 to 6 s are wrong. It begins 2 s before the first pose."""

    def found(stamp):
        is_lost = stamp in stamps(10, 4, 6)
        return m.detections(stamp, [("<script>", 1, OTHER if is_lost else pose_at(stamp))])

    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)), stream("/found", stamps(10, 0, 10), found)
    )
    early = m.Sent(sent[0].arrival - 2 * SECOND, "/other", *m.clock(0))
    return write_mcap(tmp_path_factory.mktemp("bag") / "a.mcap", [early, *sent])


@pytest.fixture(scope="class")
def odd_names(evaluate, bag):
    return evaluate(bag, objects=["<script>", "=1+1"], estimate="/found:<script>")


@pytest.fixture(scope="class")
def page(odd_names):
    return Page(odd_names.folder / "report.html")


class TestThePage:
    def test_it_has_no_script(self, page):
        assert "script" not in page.tags

    def test_it_links_only_to_itself(self, page):
        assert [link for link in page.links if not link.startswith("#")] == []

    @pytest.mark.parametrize("name", ["<script>", "=1+1"])
    def test_a_name_stays_text(self, page, name):
        assert name in page.text

    def test_a_name_is_no_formula_in_the_table_beside_it(self, odd_names):
        assert {row["object"] for row in odd_names.rows} == {"<script>", "'=1+1"}

    def test_it_states_the_recall(self, page):
        assert "Recall 80%. 160 of 200 frames are correct" in page.text

    def test_it_lists_a_failure_in_the_bags_time(self, page):
        assert "for 2.0 s from 6.0 s of a.mcap" in page.text
        assert "a.mcap --start-offset 5.0" in page.text

    def test_it_claims_no_pictures_and_has_no_backticks(self, page):
        assert "camera picture" not in page.text
        assert "`" not in page.text


@pytest.fixture(scope="module")
def strict(evaluate, bag):
    return evaluate(bag, estimate="/found", threshold_m=0.01).folder


def reported(out, *folders):
    outcome = run("report", *folders, "--out", out)
    assert outcome.status == 0, outcome
    return out


def test_report_rebuilds_the_page(strict, tmp_path):
    rebuilt = reported(tmp_path / "one.html", strict)
    assert rebuilt.read_text() == (strict / "report.html").read_text()


def test_report_compares_runs(evaluate, bag, strict, tmp_path):
    lax = evaluate(bag, estimate="/found", threshold_m=20).folder
    text = Page(reported(tmp_path / "two.html", strict, lax)).text
    assert re.findall(r"Recall ([\d.]+)%", text) == ["80", "100"]


BROKEN = {"summary.json": "{", "frames.csv": "a;b\n", "drawing.json": "[1]"}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_refused(strict, tmp_path, name):
    broken = shutil.copytree(strict, tmp_path / "broken")
    (broken / name).write_text(BROKEN[name])
    assert run("report", broken, "--out", tmp_path / "x.html").status == 2


def test_report_does_not_write_over_results(strict):
    assert run("report", strict, "--out", strict / "frames.csv").status == 2


SPIKES = {123_456: 50, 900_001: 0}


@pytest.fixture(scope="class")
def line():
    y = np.random.default_rng(0).uniform(1, 2, 1_000_000)
    y[list(SPIKES)] = list(SPIKES.values())
    return thinned(Line(np.arange(len(y), dtype=float), y, ""), 500)


class TestAMillionFrames:
    def test_they_are_thinned(self, line):
        assert len(line.x) <= 1002

    @pytest.mark.parametrize("frame", SPIKES, ids=["up", "down"])
    def test_they_keep_a_spike(self, line, frame):
        assert line.x[line.y == SPIKES[frame]].tolist() == [frame]
