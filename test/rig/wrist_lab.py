"""A lab with known offsets: several objects, a camera on a wrist, and clocks that drift."""

from types import SimpleNamespace

import numpy as np
import yaml
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, SECOND, matrix_of, random_pose, seven, transform
from rig.results import run

NOISE = np.repeat([0.001, np.radians(0.5)], 3)
LINK = transform((0.05, 0, 0.1), (0, 0.3, 0))  # the camera on the wrist, as TF has it


def poses_of(steps):
    poses = np.tile(np.eye(4), (len(steps), 1, 1))
    poses[:, :3, 3], poses[:, :3, :3] = steps[:, :3], Rotation.from_rotvec(steps[:, 3:]).as_matrix()
    return poses


def wandering(rng, size=1.0):
    """A smooth, irregular motion of about 15 cm and 30°, as a function of seconds."""
    rates, phases = rng.uniform(0.3, 2.0, (3, 6)), rng.uniform(0, 7, (3, 6))
    reach = size * np.repeat([0.1, 0.3], 3)
    return lambda t: poses_of(np.sin(t[:, None, None] * rates + phases).sum(axis=1) * reach)


def apart(found, right):
    """Millimetres."""
    return 1e3 * np.linalg.norm((matrix_of(found) - right)[:3, 3])


class WristLab:
    """`mount` is the error of the wrist's link in TF; without one, the camera is fixed."""

    def __init__(self, seed, objects=("mug",), duration=30, rate=20, mocap=50, **truths):
        self.rng = rng = np.random.default_rng(seed)
        self.mount, self.world = truths.get("mount"), truths.get("world", np.eye(4))
        self.camera, self.time_offset = random_pose(rng, 0.5), truths.get("time_offset", 0.037)
        self.offsets = {name: random_pose(rng, 0.05) for name in objects}
        arm, places = wandering(rng), transform((0, 0, 0.9))
        tracked, own = np.arange(0, duration, 1 / mocap), np.arange(0.2, duration - 0.2, 1 / rate)
        true = own + self.time_offset + truths.get("drift", 0) * (own - duration / 2)
        self.truths, self.estimates = {}, {}
        cameras, before = self.camera, self.camera
        if self.mount is not None:
            cameras, before = arm(true) @ LINK @ self.mount, np.linalg.inv(self.world)
            ahead = self.time_offset - truths.get("tf_time_offset", self.time_offset)
            self.arm = tracked - ahead, arm(tracked)
        for name in objects:
            moves = wandering(rng, 0 if name in truths.get("still", ()) else 1)
            seen = (
                np.linalg.inv(cameras)
                @ self.world
                @ before
                @ places
                @ moves(true)
                @ self.offsets[name]
            )
            seen[:, :3, 3] *= truths.get("scale", 1)
            noise = rng.normal(size=(len(own), 6))
            if persistence := truths.get("persistence"):
                noise = gaussian_filter1d(noise, persistence * rate / 2, axis=0, mode="wrap")
                noise /= noise.std(axis=0)
            if name == "bowl":
                seen = seen @ poses_of(np.outer(rng.uniform(0, 7, len(own)), [0, 0, 0, 0, 0, 1]))
            jitter = poses_of(
                rng.normal(size=(len(tracked), 6)) * NOISE * truths.get("jitter", 0.1)
            )
            self.truths[name] = tracked, before @ places @ moves(tracked) @ jitter
            self.estimates[name] = own, seen @ poses_of(noise * NOISE)

    def given(self):
        """The flags of the right calibration for a fixed camera."""
        flags = ["--time-offset", self.time_offset, "--camera-offset", *seven(self.camera)]
        for name, offset in self.offsets.items():
            flags += [f"--{name}.object-offset", *seven(offset)]
        return flags

    def flags(self, folder):
        """Writes the recording, and gives the arguments that name it."""
        sent, flags = [], ["--objects", *self.truths]
        for name in self.truths:
            for role, frame, series in (
                ("truth", "mocap", self.truths),
                ("pose", "camera", self.estimates),
            ):
                sent += _stream(
                    f"/{name}/{role}", *series[name], lambda t, p, f=frame: m.pose_stamped(t, p, f)
                )
            flags += [
                f"--{name}.estimate",
                f"/{name}/pose",
                f"--{name}.ground-truth",
                f"/{name}/truth",
            ]
        if self.mount is not None:
            root = "mocap" if np.allclose(self.world, np.eye(4)) else "base"
            sent += _stream("/tf", *self.arm, lambda t, p: m.tf(m.link(t, root, "wrist", p)))
            sent += [
                m.Sent(EPOCH, "/tf_static", *m.tf(m.link(EPOCH, "wrist", "camera", seven(LINK))))
            ]
        return [write_mcap(folder / "lab.mcap", m.merged(sent)), *flags]


def calibrated(lab, folder, *more, status=0):
    flags, out = lab.flags(folder), folder / "found.yaml"
    outcome = run("calibrate", *flags, *more, "--out", out)
    assert outcome.status == status, outcome
    found = {} if status else yaml.safe_load(out.read_bytes())["/**"]["ros__parameters"]
    return SimpleNamespace(
        lab=lab, flags=flags, file=out, found=found, said=outcome.out + outcome.err
    )


def _stream(topic, times, poses, make):
    stamps = (EPOCH + np.rint(times * SECOND).astype(np.int64)).tolist()
    rows = np.hstack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()]).tolist()
    return [m.Sent(t, topic, *make(t, pose)) for t, pose in zip(stamps, rows, strict=True)]
