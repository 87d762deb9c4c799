"""python -m bench.endurance [simulated HOURS [ABSENT_TOPIC] | live MINUTES]

Publishers restart, pause, jump in time and send rubbish, round after round. The run fails if memory
grows, an estimate has not exactly one row, or the gate is open when it should not be.
"""

import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.measure import table
from bench.traffic import POSE, estimate_at, pose_bytes, truth_at
from rig import messages as m
from rig.feed import Feed
from rig.geometry import DATA, EPOCH, SECOND
from rig.results import Results
from ros_adds.formats.results.summary import summarise
from ros_adds.geometry.pose import IDENTITY
from ros_adds.live.notices import NoticeLog
from ros_adds.streams.messages import Detection, Poses

PHASE = 4  # seconds; a healthy phase follows each of these
TROUBLES = ["silent", "no mocap", "frozen", "hidden", "wrong", "rubbish", "republished", "stale"]
TROUBLES += ["other frame", "jump back", "wild stamps", "jump ahead", "restart"]
HARMLESS = {"healthy", "jump back", "wild stamps", "jump ahead", "restart"}
MOST_GROWTH_MB = 5
DOMAIN = 101  # outside those of the tests, which may run meanwhile
_TO_NOW = time.time_ns() - EPOCH


def phases(seconds, mocap_rate, absent=None):
    """Each phase's name and its events: seconds into it, topic, stamp, frame, pose."""
    rng, shift = random.Random(0), 0
    for index in range(seconds // PHASE):
        name = TROUBLES[index // 2 % len(TROUBLES)] if index % 2 else "healthy"
        shift += {"jump back": -100 * SECOND, "jump ahead": 100 * SECOND}.get(name, 0)
        start, events = EPOCH + index * PHASE * SECOND + shift, []

        def wild(stamp, name=name):
            is_wild = name == "wild stamps" and rng.random() < 0.002
            return stamp + rng.randrange(-(10**17), 10**17) * is_wild

        for k in range(0 if name == "no mocap" else PHASE * mocap_rate):
            stamp = start + k * SECOND // mocap_rate
            pose = m.ZEROS if name == "hidden" else truth_at(start if name == "frozen" else stamp)
            events.append((k / mocap_rate, "/ground_truth", wild(stamp), "world", pose))
        for k in range(0 if name == "silent" else PHASE * 30):
            late = {"republished": k * SECOND // 30 + SECOND // 30, "stale": 2 * SECOND}.get(
                name, 0
            )
            stamp = start + k * SECOND // 30 - SECOND // 10 - late
            pose = {"wrong": m.OTHER, "rubbish": (m.NAN,) * 7}.get(name) or estimate_at(stamp)
            events.append(
                (
                    k / 30,
                    "/estimate",
                    wild(stamp),
                    "lens" if name == "other frame" else "world",
                    pose,
                )
            )
            events.append((k / 30, "/tf", stamp, f"tag_{index}_{k}", IDENTITY))
        yield name, sorted(event for event in events if event[1] != absent)


class Books:
    """The gate must close within 1.5 s in a harmful phase, and open again in a healthy one."""

    def __init__(self, process):
        self._process = process
        self.sent = self.wrongly_open = self.healthy = self.reopened = 0
        self._base = self._peak = self._phases = 0

    def close_phase(self, name, events, open_at):
        """`open_at` holds the seconds into the phase at which the gate was seen open."""
        self.sent += sum(event[1] == "/estimate" for event in events)
        if late := [seconds for seconds in open_at if name not in HARMLESS and seconds > 1.5]:
            self.wrongly_open += len(late)
            print(f"phase {self._phases}, {name}: open at {late} s", flush=True)
        self.healthy += name == "healthy"
        self.reopened += name == "healthy" and max(open_at, default=0) > PHASE - 1
        self._phases += 1
        self._peak = max(self._peak, self._process.memory_info().rss / 1e6)
        if self._phases * PHASE <= 60:
            self._base = self._peak

    def report(self, title, rows, *, may_open=True):
        growth, reopened = self._peak - self._base, f"{self.reopened} of {self.healthy}"
        header = ["MB grown after a minute", "estimates", "their rows", "wrongly open", "reopened"]
        table(title, header, [[growth, self.sent, rows, self.wrongly_open, reopened]])
        assert growth < MOST_GROWTH_MB and rows == self.sent and not self.wrongly_open
        assert self.reopened == self.healthy * may_open


def simulated(hours, absent=None):
    feed, books, rows = Feed(window=1), Books(psutil.Process()), 0
    evaluator, monitor, watch = feed.evaluator, feed.monitor, NoticeLog(feed.evaluator)

    def settle(final=False):
        monitor.note_arrival(evaluator.now)
        monitor.align(evaluator.now, evaluator.now, final=final)
        return sum(not monitor.step().silent for _ in range(len(monitor.backlog)))

    for index, (name, events) in enumerate(phases(round(float(hours) * 3600), 240, absent)):
        open_at, due = [], 0
        for seconds, topic, stamp, frame, pose in events:
            evaluator.now = now = EPOCH + round((index * PHASE + seconds) * SECOND)
            if topic == "/tf":
                evaluator.add(
                    topic, Poses(stamp, [Detection(frame, "world", stamp, pose)], True), now
                )
            else:
                evaluator.add(topic[1:], Poses(stamp, [Detection("", frame, stamp, pose)]), now)
            if seconds >= due:
                rows, due = rows + settle(), seconds + 0.03
                open_at += [seconds] * (monitor.gates["object"].closed_reason(now) is None)
        if index % 10 == 0:
            summarise(evaluator, [], watch.update([], at_errors=True))
        books.close_phase(name, events, open_at)
    title = f"{hours} simulated hours" + (f", {absent} never comes" if absent else "")
    books.report(title, rows + settle(final=True), may_open=not absent)


def live(minutes):
    from rig.live import Peer

    with TemporaryDirectory() as folder, Peer(DOMAIN) as peer:
        model = DATA / "models" / "ycb_power_drill.obj"
        books = Books(
            psutil.Process(peer.start("--model", model, "--window", 1, "--record", folder).pid)
        )
        gate = peer.listen("/adds_monitor/ok", "std_msgs/msg/Bool")
        peer.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
        for name, events in phases(round(float(minutes) * 60), 1000):
            sent = [_as_sent(*event) for event in events]
            if name == "restart":
                peer.settle()
                peer.withdraw("/estimate")
                peer.withdraw("/ground_truth")
            if len(peer.publishers) < 3:
                peer.connect(sent)
            seen, began = len(gate), time.time_ns()
            peer.play(sent)
            times = peer.heard_at["/adds_monitor/ok"][seen:]
            open_at = [(t - began) / SECOND for t, ok in zip(times, gate[seen:], strict=True) if ok]
            books.close_phase(name, events, open_at)
        peer.settle()
        assert peer.stop() == 0
        # A frame that was missed in silence is the one row without an estimate, or latency.
        rows = [
            row
            for row in Results(Path(folder)).rows
            if row["latency_s"] or row["status"] != "missed"
        ]
        books.report(f"{minutes} minutes over DDS at 1 kHz", len(rows))


def _as_sent(seconds, topic, stamp, frame, pose):
    stamp += _TO_NOW
    if topic == "/tf":
        type_name, fields = m.tf(m.link(stamp, "world", frame, pose))
    else:
        type_name, fields = POSE, pose_bytes(stamp, pose, frame)
    return m.Sent(round(seconds * SECOND), topic, type_name, m.serialised(type_name, fields))


if len(sys.argv) > 1:
    {"simulated": simulated, "live": live}[sys.argv[1]](*sys.argv[2:])
else:  # each in a process of its own, so that none inherits another's memory
    for run in ("simulated 24", "simulated 1 /estimate", "simulated 1 /ground_truth", "live 15"):
        subprocess.run([sys.executable, "-m", "bench.endurance", *run.split()], check=True)
