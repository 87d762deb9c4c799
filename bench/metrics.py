"""The further metrics: VSD on all cores, as it runs by default, and the others on one."""

import numpy as np

from bench.measure import on_one_core, race, table
from rig.geometry import DATA, K, displaced, place, project, random_pose, transform
from ros_adds import Model

rng = np.random.default_rng(0)


def poses(distance, degrees, metres):
    truths = [transform((0, 0, distance)) @ random_pose(rng, 0.01) for _ in range(5)]
    return [(truth, truth @ displaced(rng, degrees, metres)) for truth in truths]


def plain_loop(model, put, reduce, truth, estimate):
    estimated = put(estimate, model.points)
    equivalents = (put(truth @ each, model.points) for each in model.symmetry.transforms)
    return min(reduce(np.linalg.norm(each - estimated, axis=1)) for each in equivalents)


drill, wall, rows = (
    Model.load(DATA / "models" / "ycb_power_drill.obj"),
    np.full((480, 640), 2000, np.uint16),
    [],
)
for distance in (1.0, 0.5, 0.3):
    pairs = poses(distance, 2, 0.003)
    (seconds,) = race(lambda: [drill.vsd(*each, K, wall) for each in pairs])  # noqa: B023
    rows.append([distance, len(pairs) / seconds])
table("VSD of the drill at 640×480", ["distance (m)", "frames a second"], rows)

on_one_core()
rows = []
for name in ("ycb_tomato_soup_can.xyz", "ycb_chef_can.ply"):
    model = Model.load(DATA / "models" / name, symmetry="z")
    for quality, size in {"good": (2, 0.003), "lost": (120, 0.15)}.items():
        pairs, row = poses(0.8, *size), [name, quality]
        for ours, more, way in [
            (model.mssd, [], (place, np.max)),
            (model.mspd, [K], (project, np.max)),
            (model.projection, [K], (project, np.mean)),
        ]:
            assert np.isclose(ours(*pairs[0], *more), plain_loop(model, *way, *pairs[0]))
            fast, slow = race(
                lambda: [ours(*each, *more) for each in pairs],  # noqa: B023
                lambda: [plain_loop(model, *way, *each) for each in pairs],  # noqa: B023
                rounds=3,
            )
            row.append(slow / fast)
        mspd, projection = race(
            lambda: [model.mspd(*each, K) for each in pairs],  # noqa: B023
            lambda: [model.projection(*each, K) for each in pairs],  # noqa: B023
            rounds=21,
        )
        rows.append([*row, projection / mspd])
header = ["model", "estimate", *(f"loop / {name}" for name in ("mssd", "mspd", "projection"))]
table("With a continuous symmetry, against a numpy loop", [*header, "projection / mspd"], rows)
