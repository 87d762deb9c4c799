"""Everything else that a user waits for, as whole processes."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from bench.measure import process, table
from rig.geometry import DATA
from rig.results import COMMAND


def seconds(*arguments, rounds=3):
    return float(np.median([process(*COMMAND, *arguments)[0] for _ in range(rounds)]))


def million_frames(source, folder):
    shutil.copytree(source, folder)
    errors = np.random.default_rng(0).lognormal(-4.5, 1, 1_000_000)
    (name,) = json.loads((folder / "summary.json").read_text())["objects"]
    rows = (folder / "frames.csv").read_text().splitlines()
    poses_and_conditions = next(row for row in rows if ",scored," in row).split(",", 9)[9]
    with (folder / "frames.csv").open("a") as file:
        for k, error in enumerate(errors.tolist(), 4000):
            rest = (
                "missed,0,,,,"
                if k % 977 < 9
                else f"scored,{int(error < 0.027)},{error},{error},{error * 99},0.1"
            )
            file.write(f"{k * 33_333_333},0,{name},{rest},{poses_and_conditions}\n")
    return folder


with TemporaryDirectory() as scratch:
    folder, lmo, sequences = Path(scratch), DATA / "bop_lmo", DATA / "sequences"
    sphere = np.random.default_rng(0).normal(size=(1_000_000, 3))
    sphere *= 0.1 / np.linalg.norm(sphere, axis=1, keepdims=True)
    mesh = trimesh.Trimesh(sphere, ConvexHull(sphere).simplices, process=False)
    rows = [["`--help`", seconds("--help")], ["`eval --help`", seconds("eval", "--help")]]
    rows.append(["`info` on the drill", seconds("info", DATA / "models" / "ycb_power_drill.obj")])
    for suffix in ("ply", "stl", "obj"):
        mesh.export(folder / f"sphere.{suffix}")
        rows.append(
            [
                f"`info` on a sphere of a million vertices, {suffix}",
                seconds("info", folder / f"sphere.{suffix}", rounds=1),
            ]
        )
    dope = [
        "--estimate",
        sequences / "cracker_box_dope.txt",
        "--ground-truth",
        sequences / "cracker_box_truth.txt",
    ]
    dope += ["--model", DATA / "models" / "ycb_cracker_box.xyz", "--out", folder / "dope"]
    rows.append(["`eval` on 1,111 frames", seconds("eval", *dope)])
    rows.append(
        [
            "`bop` on MegaPose's LM-O results",
            seconds("bop", lmo, lmo / "results" / "megapose_lmo-test.csv", "--out", folder / "bop"),
        ]
    )
    waited = seconds(
        "report",
        million_frames(folder / "dope", folder / "many"),
        "--out",
        folder / "a.html",
        rounds=1,
    )
    rows.append(
        [
            f"`report` on a million frames ({(folder / 'a.html').stat().st_size / 1e6:.2f} MB)",
            waited,
        ]
    )
    table("Commands", ["command", "seconds"], rows)
