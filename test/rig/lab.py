"""A simulated lab that knows which frames were due, which failed, and which had ground truth.

Nothing here uses the code under test, but for the records that carry its messages.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from rig.feed import Event
from rig.geometry import EPOCH, SECOND
from ros_adds.streams.messages import Detection, Poses

FAULTS = ("hidden", "absent", "frozen", "swapped")
TAKES = ("busy", "pipelined", "throttled", "slowing", "two cameras")


def true_poses(seconds):
    """A hand-held object, as Nx7."""
    waves = np.sin(np.array([0.9, 1.37, 0.71, 1.13, 0.59, 0.83]) * np.c_[seconds] + 0.3)
    positions = waves[:, :3] * (0.2, 0.1, 0.1) + (0, 0, 0.8)
    return np.hstack([positions, Rotation.from_rotvec(0.6 * waves[:, 3:]).as_quat()])


def camera_frames(rate=30, duration=60):
    return np.arange(round(rate * duration)) / rate


def in_bursts(frames, size, apart):
    """Each group of frames is stamped when its last one is done."""
    index = np.arange(len(frames))
    last = np.minimum(index // size * size + size - 1, len(frames) - 1)
    return frames[last] - (last - index) * apart


def after_work(rng, shortest, longest, rate=30, duration=60):
    """The frames of an estimator that takes the camera's next one when it is done."""
    steps = np.ceil(rng.uniform(shortest, longest, rate * duration) * rate)
    frames = np.cumsum([0, *steps]) / rate
    return frames[frames < duration]


def busy(work, stages=1, rate=30, duration=60):
    """Stamps and arrivals of an estimator that takes the newest image whenever it is free.

    `work` gives the seconds that an image takes, by the time. Further stages only add latency.
    """
    stamps, arrivals, free = [], [], 0.001
    while free < duration:
        image = max(int(free * rate), round(stamps[-1] * rate) + 1 if stamps else 0) / rate
        free = max(free, image) + (took := work(free))
        stamps.append(image)
        arrivals.append(free + (stages - 1) * (took + work(free)) / 2)
    return np.array(stamps), np.maximum.accumulate(arrivals)


def throttled(hertz, rate=30, duration=60):
    """A timer takes the newest image."""
    return np.floor(camera_frames(hertz, duration) * rate + 1e-6) / rate


def cameras(*rates_and_phases):
    """Several on one topic."""
    return np.sort(np.concatenate([camera_frames(r) + phase for r, phase in rates_and_phases]))


def events(topic, stamps, arrivals, poses):
    """From seconds."""
    return [
        Event(
            EPOCH + round(arrival * SECOND),
            topic,
            Poses(t, [Detection("", "world", t, tuple(pose))]),
        )
        for stamp, arrival, pose in zip(
            stamps.tolist(), arrivals.tolist(), poses.tolist(), strict=True
        )
        for t in [EPOCH + round(stamp * SECOND)]
    ]


def perfect(topic, seconds, latency=0.0):
    """`latency` is one for all, or one for each."""
    seconds = np.asarray(seconds, float)
    return events(topic, seconds, seconds + latency, true_poses(seconds))


@dataclass
class Lab:
    """Times are seconds of real time. The clocks show that, less each step back so far."""

    duration: float = 40.0
    camera_rate: float = 30.0
    mocap_rate: float = 100.0
    stamping: str = "camera"  # or publication, or bursts
    takes: str = "all"  # of the images; or one of TAKES
    silent_share: float = 0.0  # of frames, at random
    silences: list = field(default_factory=list)  # (start, end)
    wrong_share: float = 0.0
    estimate_latency: float = 0.1
    mocap_latency: float = 0.0
    faults: list = field(default_factory=list)  # (kind, start, end)
    is_bunched: bool = False
    steps: list = field(default_factory=list)  # (when, how far back)
    wild_stamps: int = 0
    gives_rate: bool = False
    seed: int = 0

    @classmethod
    def random(cls, seed):
        rng = np.random.default_rng(seed)

        def stretches(most, longest):
            starts = rng.choice(np.arange(4, 36, 4.0), rng.integers(most + 1), replace=False)
            return [(t, t + rng.uniform(0.3, longest)) for t in starts + rng.uniform(0, 0.5)]

        lab = cls(
            camera_rate=float(rng.choice([15, 20, 30, 60])),
            mocap_rate=float(rng.choice([60, 100, 120])),
            stamping=str(rng.choice(["camera", "camera", "publication", "bursts"])),
            silences=stretches(3, 3.4),
            wrong_share=rng.choice([0, rng.uniform(0, 0.6)]),
            estimate_latency=rng.choice([0.03, 0.2, 1.5]),
            mocap_latency=rng.choice([0.002, 0.05, 0.4]),
            faults=[(str(rng.choice(FAULTS)), *each) for each in stretches(3, 0.9)],
            is_bunched=rng.random() < 0.25,
            steps=[(rng.choice([11.7, 23.7]), rng.uniform(1, 10))] * (rng.random() < 0.4),
            wild_stamps=int(rng.choice([0, 3])),
            gives_rate=rng.random() < 0.3,
            seed=seed,
        )
        # With stamps off the camera's grid, nothing but a given rate can show a single lost frame.
        if lab.stamping == "camera" or lab.gives_rate:
            lab.silent_share = rng.choice([0, rng.uniform(0, 0.8)])
        if lab.stamping == "bursts" and not lab.gives_rate:
            lab.silences = [(start, end) for start, end in lab.silences if end - start > 1]
        return lab

    @classmethod
    def at_its_own_pace(cls, seed):
        """An estimator that does not owe every image, and an object that is taken away."""
        lab = cls.random(seed)
        silences = [(start, end) for start, end in lab.silences if end - start > 1]
        faults = [fault for fault in lab.faults if fault[1] < 26] + [("absent", 28, 35)] * (
            seed % 2
        )
        own = {"stamping": "camera", "silent_share": 0, "gives_rate": False, "camera_rate": 30}
        return replace(lab, takes=TAKES[seed % 5], silences=silences, faults=faults, **own)

    @property
    def settings(self):
        return {"expected_rate": self.camera_rate} if self.gives_rate else {}

    def run(self):
        """The events in the order of their arrival, and the right recall."""
        rng = np.random.default_rng(self.seed)
        frames, work = self._frames(rng)
        is_sent = (rng.random(len(frames)) >= self.silent_share) & ~_within(frames, self.silences)
        is_sent[[0, -1]] = True  # a silence at either end has tests of its own
        is_wrong = rng.random(len(frames)) < self.wrong_share
        stamps = {
            "camera": frames + rng.normal(0, 0.0005, len(frames)),
            "publication": np.sort(frames + rng.uniform(-0.3, 0.3, len(frames)) / self.camera_rate),
            "bursts": in_bursts(frames, 3, 0.0002),
        }[self.stamping]
        poses = true_poses(stamps)
        poses[is_wrong, 0] += 0.3
        sent = stamps[is_sent]
        estimates = self._events(
            "estimate", sent, sent + self.estimate_latency + work[is_sent], poses[is_sent], rng
        )
        has_truth = ~_within(frames, [fault[1:] for fault in self.faults])
        recall = (is_sent & ~is_wrong)[has_truth].mean()
        return sorted(estimates + self._mocap(rng), key=lambda event: event.arrival), recall

    def _frames(self, rng):
        """Those that the estimator takes, and for how long it works on each."""
        every = camera_frames(self.camera_rate, self.duration)
        if self.takes in ("busy", "pipelined"):
            stages = 3 if self.takes == "pipelined" else 1
            frames, done = busy(lambda _: rng.uniform(0.032, 0.058), stages, duration=self.duration)
            return frames, done - frames
        frames = {
            "all": every,
            "throttled": throttled(20, duration=self.duration),
            "slowing": np.r_[every[:600], every[600::2]],
            "two cameras": np.sort(np.r_[every, every + 0.01]),
        }[self.takes]
        return frames, 0 * frames

    def _mocap(self, rng):
        # It runs on until the last estimate has come.
        times = np.arange(-0.1, self.duration + self.estimate_latency, 1 / self.mocap_rate)
        poses, is_sent = true_poses(times), np.ones(len(times), bool)
        for kind, start, end in self.faults:
            inside = _within(times, [(start, end)])
            if kind == "hidden":
                poses[inside] = np.nan
            elif kind == "absent":
                is_sent &= ~inside
            elif kind == "frozen":
                poses[inside] = poses[inside.argmax() - 1]
            else:
                swap = Rotation.from_rotvec((0, 0, rng.uniform(0.7, np.pi)))
                poses[inside, 3:] = (Rotation.from_quat(poses[inside, 3:]) * swap).as_quat()
        stamps = in_bursts(times, 6, 0.0001) if self.is_bunched else times
        stamps = stamps[is_sent]
        return self._events(
            "ground_truth", stamps, stamps + self.mocap_latency, poses[is_sent], rng
        )

    def _events(self, topic, times, arrivals, poses, rng):
        stamps = times - sum(back * (times >= when) for when, back in self.steps)
        wild = rng.integers(len(times), size=self.wild_stamps)
        shifts = rng.choice([-1e8, -30, 30, 1e8], self.wild_stamps)
        usual = events(topic, stamps, arrivals, poses)
        return usual + events(topic, stamps[wild] + shifts, arrivals[wild] + 1e-6, poses[wild])


def _within(times, stretches):
    return np.any(
        [np.zeros(len(times), bool), *((times >= a) & (times < b) for a, b in stretches)], 0
    )
