"""python -m bench.endurance [simulated HOURS [ABSENT_TOPIC] | live MINUTES]

Publishers restart, pause, jump in time and send rubbish, links are held and the node is stopped,
round after round. Objects are turned, carried and hidden. The run fails if memory does not level
off, an estimate has not exactly one row, the gate is open when it should not be, or a pose is
verified that should not be.
"""

import signal
import subprocess
import sys
import time
from array import array
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.measure import table
from bench.traffic import POSE, pose_bytes
from bench.troubles import PHASE, STALL, TROUBLES, Trouble, phases
from rig import messages as m
from rig.feed import Event, Feed
from rig.geometry import DATA, EPOCH, SECOND
from rig.results import Results
from ros_adds import Model
from ros_adds.formats.results.summary import summarise
from ros_adds.live.notices import NoticeLog
from ros_adds.streams.messages import Detection, Poses

MOST_GROWTH_MB = 2  # in the second half of a run
MAX_AGE = SECOND + SECOND // 20  # the setting, and the way to the subscriber
DOMAIN = 101  # outside those of the tests, which may run meanwhile
MUG = DATA / "models" / "ycb_mug.xyz"


class Books:
    def __init__(self, process):
        self._process = process
        self.sent = self.wrongly_open = self.wrongly_verified = self.unverified = 0
        self.healthy = self.reopened = 0
        self.slowest_close = {}
        self._seen = {}  # by stamp and pose: the moment that a correct estimate shows
        self._phases, self._sizes = 0, array("f")  # MB, after each

    def close_phase(self, phase, gate, verified):
        """`gate` holds (seconds into the phase, open), and `verified` (seconds, stamp, pose)."""
        estimates = [each for each in phase.events if each.topic == "/estimate"]
        self.sent += len(estimates)
        self._seen = {key: t for key, t in self._seen.items() if t > phase.start - PHASE * SECOND}
        self._seen |= {(each.stamp, each.pose): each.seen for each in estimates}
        self._check_gate(phase, gate)
        for seconds, *key in verified:
            if phase.start + seconds * SECOND - self._seen.get(tuple(key), 0) > MAX_AGE:
                self.wrongly_verified += 1
                print(f"phase {self._phases}, {phase.name}: verified at {seconds} s", flush=True)
        if phase.name == "healthy":
            due = {each.stamp for each in estimates if 1.5 < each.seconds < PHASE - 0.2}
            self.unverified += len(due - {stamp for _, stamp, _ in verified})
        self._phases += 1
        self._sizes.append(self._process.memory_info().rss / 1e6)

    def _check_gate(self, phase, gate):
        open_at = [seconds for seconds, is_open in gate if is_open]
        closes_by = TROUBLES.get(phase.name, Trouble()).closes_by
        if closes_by is not None:
            last = max(open_at, default=0)
            closed = min((seconds for seconds, _ in gate if seconds > last), default=PHASE)
            self.slowest_close[phase.name] = max(self.slowest_close.get(phase.name, 0.0), closed)
            if last > closes_by or (closed > closes_by and phase.name != "stalled node"):
                self.wrongly_open += 1
                print(f"phase {self._phases}, {phase.name}: open until {closed} s", flush=True)
        self.healthy += phase.name == "healthy"
        self.reopened += phase.name == "healthy" and max(open_at, default=0) > PHASE - 1

    def report(self, title, rows, *, may_open=True):
        quarters = [max(self._sizes[: self._phases * k // 4]) for k in range(1, 5)]
        growth, unverified = quarters[3] - quarters[1], self.unverified * may_open
        found = {
            "peak MB after each quarter": ", ".join(f"{each:.1f}" for each in quarters),
            "estimates": self.sent,
            "their rows": rows,
            "wrongly open": self.wrongly_open,
            "wrongly verified": self.wrongly_verified,
            "right and not verified": unverified,
            "reopened": f"{self.reopened} of {self.healthy}",
        }
        table(title, list(found), [list(found.values())])
        if may_open:
            table(
                "Seconds into its phase by which the gate had closed",
                ["trouble", "slowest"],
                self.slowest_close.items(),
            )
        assert growth < MOST_GROWTH_MB
        assert rows == self.sent
        assert self.wrongly_open == self.wrongly_verified == unverified == 0
        assert self.reopened == self.healthy * may_open


def simulated(hours, absent=None):
    feed, books, rows = Feed(Model.load(MUG).points, window=1), Books(psutil.Process()), 0
    notices = NoticeLog(feed.monitor)
    for index, phase in enumerate(phases(round(float(hours) * 3600), 240, absent)):
        ticks = [k / 10 for k in range(10 * PHASE)]
        if phase.name == "stalled node":
            ticks = [tick for tick in ticks if not STALL[0] <= tick < STALL[1]]
        events = [_as_event(phase, each) for each in phase.events]
        feed.play(events, wake_period=0.1, ticks=[phase.start + round(t * SECOND) for t in ticks])
        gate = [((now - phase.start) / SECOND, is_open) for now, is_open in feed.gate]
        verified = [
            ((now - phase.start) / SECOND, row.frame.stamp, row.frame.detection.pose)
            for now, row in feed.verified
        ]
        books.close_phase(phase, gate, verified)
        rows += sum(not row.frame.is_silent for row in feed.rows)
        feed.forget()
        if index % 10 == 0:
            summarise(feed.evaluator, [], notices.update([], at_errors=True))
    rows += sum(not row.frame.is_silent for row in feed.finish().rows)
    title = f"{hours} simulated hours" + (f", {absent} never comes" if absent else "")
    books.report(title, rows, may_open=not absent)


def _as_event(phase, event):
    seconds, topic, stamp, frame, pose, _ = event
    if phase.name == "stalled node" and seconds >= STALL[0]:
        seconds = STALL[1]
    arrival = phase.start + round(seconds * SECOND)
    if topic == "/tf":
        return Event(arrival, topic, Poses(stamp, [Detection(frame, "world", stamp, pose)], True))
    return Event(arrival, topic[1:], Poses(stamp, [Detection("", frame, stamp, pose)]))


def live(minutes):
    from rig.live import BOOL, DIAGNOSTICS, Peer

    # All is prepared first, since a pause between two phases would be a stall of its own.
    planned = list(phases(round(float(minutes) * 60), 1000))
    with TemporaryDirectory() as folder, Peer(DOMAIN) as peer:
        node = peer.start("--model", MUG, "--window", 1, "--record", folder)
        books = Books(psutil.Process(node.pid))
        gate, verified = (
            peer.listen("/adds_monitor/ok", BOOL),
            peer.listen("/adds_monitor/verified_pose", POSE),
        )
        peer.listen("/diagnostics", DIAGNOSTICS)
        topics = [_as_sent(event, 0) for event in planned[0].events[:3]]
        peer.connect(topics)
        to_now = time.time_ns() - EPOCH
        for phase in planned:
            if phase.name == "restart":
                peer.settle()
                peer.withdraw("/estimate")
                peer.withdraw("/ground_truth")
                peer.connect(topics)
            _play(peer, phase, to_now)
            at = {
                name: [
                    (t - to_now - phase.start) / SECOND
                    for t in peer.heard_at.pop(f"/adds_monitor/{name}", [])
                ]
                for name in ("ok", "verified_pose")
            }
            poses = [
                (t, *_stamp_and_pose(each, to_now))
                for t, each in zip(at["verified_pose"], verified, strict=True)
            ]
            books.close_phase(phase, list(zip(at["ok"], gate, strict=True)), poses)
            for heard in peer.heard.values():
                heard.clear()
        peer.settle()
        assert peer.stop() == 0
        # A frame that passed in silence has no latency, but nor has an estimate with a wild stamp.
        events = (each for phase in planned for each in phase.events)
        sent = {str(each.stamp + to_now) for each in events if each.topic == "/estimate"}
        rows = [
            row
            for row in Results(Path(folder)).rows
            if row["latency_s"] or (row["stamp_ns"] in sent and row["status"] != "missed")
        ]
        books.report(f"{minutes} minutes over DDS at 1 kHz", len(rows))


def _play(peer, phase, to_now):
    steps = [(event.seconds, event) for event in phase.events] + [(PHASE - 0.01, None)]
    if phase.name == "stalled node":
        steps += [(STALL[0], signal.SIGSTOP), (STALL[1], signal.SIGCONT)]
    for seconds, step in sorted(steps, key=lambda each: each[0]):
        time.sleep(max((phase.start + to_now - time.time_ns()) / SECOND + seconds, 0))
        if isinstance(step, signal.Signals):
            peer.process.send_signal(step)
        elif step is not None:
            peer.publish(*_as_sent(step, to_now)[1:])
    peer.collect()


def _as_sent(event, to_now):
    stamp = event.stamp + to_now
    if event.topic == "/tf":
        return m.Sent(0, "/tf", *m.tf(m.link(stamp, "world", event.frame, event.pose)))
    return m.Sent(0, event.topic, POSE, pose_bytes(stamp, event.pose, event.frame))


def _stamp_and_pose(message, to_now):
    stamp, p, q = message.header.stamp, message.pose.position, message.pose.orientation
    return stamp.sec * SECOND + stamp.nanosec - to_now, (p.x, p.y, p.z, q.x, q.y, q.z, q.w)


if len(sys.argv) > 1:
    {"simulated": simulated, "live": live}[sys.argv[1]](*sys.argv[2:])
else:  # each in a process of its own, so that none inherits another's memory
    for run in ("simulated 24", "simulated 1 /estimate", "simulated 1 /ground_truth", "live 15"):
        subprocess.run([sys.executable, "-m", "bench.endurance", *run.split()], check=True)
