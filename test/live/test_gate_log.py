"""What the log says about the gates."""

from rig.geometry import SECOND
from ros_adds.live.gate_log import GateLog


def lines(states):
    """For states of one gate that are a tenth of a second apart."""
    log, said = GateLog(), []
    for tick, reason in enumerate(states):
        log.note("mug", reason)
        said.append(log.line(tick * SECOND // 10))
    return list(filter(None, said))


def test_each_change_is_told_once_with_its_reason():
    said = lines([None] * 30 + ["it is dark"] * 30 + [None] * 30)
    assert said == ["mug: gate open.", "mug: gate closed: it is dark.", "mug: gate open."]


def test_a_gate_that_flaps_gets_a_line_in_five_seconds():
    assert len(lines([None, "it is dark"] * 300)) == 13


def test_the_last_line_is_the_present_state_and_counts_what_it_left_out():
    said = lines([None, "it is dark"] * 4 + [None] * 30)
    assert said[-1] == "mug: gate open, after closing 4 times: it is dark."


def test_many_objects_share_one_short_line():
    log = GateLog()
    for number in range(100):
        log.note(f"o{number}", "it is dark")
    assert log.line(0).endswith("o4: gate closed: it is dark. 95 more gates changed.")
