"""The page's timeline, its groups of frames, and how it writes figures."""

import numpy as np
import pytest
from pytest import approx

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import pose_at, stamps
from rig.page import Page
from ros_adds.evaluation.findings.history import History
from ros_adds.formats.results.reading import Run
from ros_adds.report.causes import band
from ros_adds.report.plots import Trace
from ros_adds.report.text import length, percent, prose
from ros_adds.report.time_axis import TimeAxis
from ros_adds.report.timeline import Timeline, losses


@pytest.fixture(scope="module")
def two_bags(evaluate, tmp_path_factory):
    """Of 4 s each, 5,000 s apart. The first ends lost, and the second begins so."""
    folder, lost = tmp_path_factory.mktemp("bags"), {*stamps(10, 3, 4), *stamps(10, 5000, 5002)}

    def bag(name, start):
        truth = m.plain("/ground_truth", stamps(50, start, start + 4), pose_at)
        times = stamps(10, start, start + 4)
        found = m.plain("/estimate", times, lambda t: m.OTHER if t in lost else pose_at(t))
        return write_mcap(folder / name, m.merged(truth, found))

    bags = bag("a.mcap", 0), bag("b.mcap", 5000)
    return Run("", evaluate(*bags, metrics=["adds", "add"], symmetry="z").folder)


class TestTwoBags:
    def test_they_stand_side_by_side(self, two_bags):
        axis = TimeAxis([two_bags])
        assert [panel.title for panel in axis.panels] == ["a.mcap", "b.mcap"]
        assert np.ptp(axis.range) == approx(8, abs=0.3)
        assert "".join(axis.ticks(10).values()) == "01230123"

    def test_a_loss_ends_with_its_bag(self, two_bags):
        found = losses(Trace(two_bags, "object", ""), TimeAxis([two_bags]))
        assert [end - start for _, start, end in found] == approx([0.9, 2])

    def test_the_longest_are_numbered_where_they_begin(self, two_bags):
        (strip,) = Timeline([Trace(two_bags, "object", "")], TimeAxis([two_bags])).strips
        assert {e.text: e.left for e in strip.episodes} == approx({"1": 51, "2": 38}, abs=1)

    def test_add_is_left_out_for_a_symmetric_object(self, two_bags):
        text = Page(two_bags.folder / "report.html").text
        assert "ADD-S over time" in text
        assert " ADD " not in text


def history(correct, **columns):
    stamps = np.arange(len(correct)) * 1e8
    return History(
        {"stamp_ns": stamps, "correct": 1.0 * correct, "turn_deg_s": 0 * stamps} | columns
    )


NOISE = np.random.default_rng(0).uniform(0, 0.015, 900)


def test_resting_frames_are_one_point():
    speeds = np.r_[NOISE, [0.1] * 50, [0.3] * 50]
    found = band(history(speeds < 0.2, speed_m_s=speeds), "speed_m_s", "")
    assert (found.x, found.y) == (approx([0.0075, 0.1, 0.3], abs=1e-3), approx([1, 1, 0]))


def test_frames_in_full_view_are_one_point():
    visible = np.r_[1 - NOISE, [0.2] * 50]
    found = band(history(visible > 0.5, visible_fraction=visible), "visible_fraction", "")
    assert (found.x, found.y) == (approx([0.2, 0.9925], abs=1e-3), approx([0, 1]))


@pytest.mark.parametrize("column", ["speed_m_s", "distance_m"])
def test_noise_is_not_plotted(column):
    assert band(history(NOISE > 0.005, **{column: NOISE}), column, "") is None


@pytest.mark.parametrize(
    ("value", "interval", "text"),
    [
        (0.8522, [0.6, 0.96], "85%"),
        (0.8522, [0.845, 0.86], "85.2%"),
        (0.998, [0.8, 1], ">99%"),
        (0.002, [0, 0.2], "<1%"),
        (1, [0.8, 1], "100%"),
    ],
)
def test_a_share_has_the_digits_that_its_interval_bears(value, interval, text):
    assert percent(value, {"recall_interval": interval}) == text


def test_a_length_has_two_digits():
    assert [length(x) for x in (0.00134, 0.0682, 0.2798)] == ["1.3 mm", "68 mm", "280 mm"]


def test_backticks_become_code_but_for_those_in_a_name():
    text = prose("`<b>`: Set `max_gap` <now>.", ["`<b>`"])
    assert text == "`&lt;b&gt;`: Set <code>max_gap</code> &lt;now&gt;."
