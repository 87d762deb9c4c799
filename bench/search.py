"""ADD-S of one pose, on one core, against prebuilt trees and a tree for each frame."""

import os

import numpy as np

from bench.measure import geometric_mean, on_one_core, race, table
from bench.peers.formula import adds
from rig.geometry import DATA, displaced, place, random_pose
from ros_adds import Model, compute_add_s

QUALITIES = {"good": (2, 0.003), "poor": (15, 0.02), "lost": (120, 0.15)}
TUNED_ON = ["ycb_mug.xyz", "ycb_power_drill.obj", "lm_eggbox.ply", "tless_01.ply"]
OTHERS = ["ycb_cracker_box.xyz", "ycb_bowl.obj", "lm_ape.ply", "tless_06.ply", "box_cad.STL"]
POSES = 10


def prebuilt_trees(points):
    import open3d
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree

    tensor = open3d.core.Tensor.from_numpy
    first, second, third = (
        open3d.core.nns.NearestNeighborSearch(tensor(points)),
        KDTree(points),
        cKDTree(points),
    )
    first.knn_index()
    queries = [
        lambda q: np.sqrt(first.knn_search(tensor(q), 1)[1].numpy()),
        lambda q: second.query(q)[0],
        lambda q: third.query(q)[0],
    ]
    return [
        lambda t, e, query=query: query(place(np.linalg.inv(e) @ t, points)).mean()
        for query in queries
    ]


def compare(title, names):
    rng, rows = np.random.default_rng(0), []
    for name in names:
        points = np.array(Model.load(DATA / "models" / name).points)
        ways = [
            Model(points, search="simd").adds,
            Model(points, search="open3d").adds,
            lambda t, e, points=points: compute_add_s(t, e, points),
            lambda t, e, points=points: adds(t, e, points),
            *prebuilt_trees(points),
        ]
        for quality, size in QUALITIES.items():
            truths = [random_pose(rng) for _ in range(POSES)]
            pairs = [(truth, truth @ displaced(rng, *size)) for truth in truths]
            assert np.ptp([way(*pairs[0]) for way in ways]) < 1e-6
            runners = [lambda way=way, pairs=pairs: [way(*each) for each in pairs] for way in ways]
            simd, plain, once, toolkit, *trees = race(*runners, rounds=3) / POSES * 1e3
            label = f"{name}, {len(points):,}"
            rows.append(
                [
                    label,
                    quality,
                    simd,
                    min(trees) / simd,
                    toolkit / simd,
                    plain / trees[0],
                    toolkit / once,
                ]
            )
    means = [geometric_mean([row[column] for row in rows]) for column in range(3, 7)]
    header = ["model and points", "estimate", "Model.adds (ms)", "best prebuilt tree / Model.adds"]
    header += ["tree for each frame / Model.adds", "our Open3D engine / bare Open3D"]
    header += ["tree for each frame / compute_add_s"]
    table(title, header, [*rows, ["geometric mean", "", "", *means]])


def stacks():
    model, rng = Model.load(DATA / "models" / TUNED_ON[0]), np.random.default_rng(0)
    truths = np.array([random_pose(rng) for _ in range(5000)])
    estimates = truths @ [displaced(rng, *QUALITIES["good"]) for _ in truths]
    one, every = race(
        lambda: model.adds(truths, estimates, 1), lambda: model.adds(truths, estimates)
    )
    table(
        "A stack of 5,000 poses of the mug",
        ["cores", "poses a second"],
        [[1, round(5000 / one)], [os.cpu_count(), round(5000 / every)]],
    )


stacks()
on_one_core()
compare("Search, on the models that it was tuned on", TUNED_ON)
compare("Search, on other models", OTHERS)
