"""`eval` as a whole process, with its report, against evo_ape."""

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


with TemporaryDirectory() as scratch:
    folder, rows = Path(scratch), []
    short, long = (write_mcap(folder / f"{k}.mcap", minutes(k)) for k in (10, 60))
    for name, (bag, rounds) in {
        "10 minutes, MCAP": (short, 5),
        "10 minutes, SQLite": (write_folder(folder / "sqlite", minutes(10)), 3),
        "an hour, MCAP": (long, 3),
    }.items():
        ape = [Path(sys.executable).with_name("evo_ape"), "mcap" if bag.is_file() else "bag2", bag]
        ours, evo = race(
            partial(evaluate, bag),
            partial(process, *ape, "/ground_truth", "/estimate"),
            rounds=rounds,
        )
        rows.append([name, ours, evo, evo / ours])
    table("At 240 and 30 Hz, the mug", ["bag", "eval (s)", "evo_ape (s)", "evo_ape / eval"], rows)

    tiny = write_mcap(folder / "tiny.mcap", minutes(1))
    evaluate(tiny)
    overall = json.loads((folder / "out" / "summary.json").read_text())["overall"]
    _, mean, _ = process(sys.executable, "-m", "bench.peers.script", tiny, MUG)
    assert abs(overall["adds_m"]["mean"] - float(mean)) < 1e-6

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
        "an hour": long,
        "three hours": write_mcap(folder / "long.mcap", minutes(180)),
    }.items():
        os.sync()  # so that writing the bag is over
        seconds, _, peak = evaluate(bag, memory=True)
        rows.append([name, seconds, peak, (folder / "out" / "report.html").stat().st_size / 1e6])
    table(
        "Growth of eval",
        ["MCAP bag", "eval (s)", "peak memory (MB)", "size of the report (MB)"],
        rows,
    )
