"""`eval` as a whole process, with its report, against evo_ape and a script."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.measure import process, race, table
from bench.traffic import pair
from rig import messages as m
from rig.bags import write_folder, write_mcap
from rig.geometry import DATA, stamps
from rig.results import COMMAND

MUG = DATA / "models" / "ycb_mug.xyz"


def minutes(count):
    return (sent for minute in range(count) for sent in pair(60, start=60 * minute))


def evaluate(bag, *more, **options):
    return process(
        *COMMAND, "eval", bag, "--model", MUG, "--out", bag.parent / "out", *more, **options
    )


def usual(bag, *more):
    return float(np.median([evaluate(bag, *more)[0] for _ in range(3)]))


with TemporaryDirectory() as scratch:
    folder, rows = Path(scratch), []
    short = write_mcap(folder / "short.mcap", minutes(10))
    for name, bag in {
        "MCAP": short,
        "SQLite": write_folder(folder / "sqlite", minutes(10)),
    }.items():
        theirs, mean, _ = process(sys.executable, "-m", "bench.peers.script", bag, MUG)
        ape = [Path(sys.executable).with_name("evo_ape"), "mcap" if name == "MCAP" else "bag2", bag]
        ours, evo = race(
            partial(evaluate, bag), partial(process, *ape, "/ground_truth", "/estimate"), rounds=7
        )
        found = json.loads((folder / "out" / "summary.json").read_text())["overall"]["adds_m"][
            "mean"
        ]
        assert abs(found - float(mean)) < 1e-6
        rows.append([name, ours, evo, evo / ours, theirs, theirs / ours])
    header = ["bag", "eval (s)", "evo_ape (s)", "evo_ape / eval", "script (s)", "script / eval"]
    table("Ten minutes at 240 and 30 Hz, the mug", header, rows)

    rows = []
    type_name, fields = m.image(0, np.ones((480, 640), np.uint16), "16UC1")
    picture = m.serialised(type_name, fields)
    images = [m.Sent(stamp, "/image", type_name, picture) for stamp in stamps(30, 0, 120)]
    for name, bag in {
        "2 minutes": write_mcap(folder / "plain.mcap", minutes(2), enable_crcs=False),
        "2 minutes and 2.2 GB of images": write_mcap(
            folder / "images.mcap", m.merged(minutes(2), images), enable_crcs=False
        ),
        "10 minutes": short,
        "100 minutes": write_mcap(folder / "long.mcap", minutes(100)),
    }.items():
        os.sync()  # so that writing the bag is over
        seconds, peak = usual(bag), evaluate(bag, memory=True)[2]
        rows.append([name, seconds, peak, (folder / "out" / "report.html").stat().st_size / 1e6])
    table(
        "Growth of eval",
        ["MCAP bag", "eval (s)", "peak memory (MB)", "size of the report (MB)"],
        rows,
    )
