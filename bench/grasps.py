"""How well each rule foretells real estimates' grasps with a simulated parallel gripper."""

from bench.measure import table
from rig.grasps import OBJECTS, learned_tallies, shares, trials
from ros_adds.evaluation.tolerance.grasps import Tally

SEEDS = range(10)


def main():
    objects = [trials(name) for name in OBJECTS]
    rows = [
        ["ADD-S alone", *shares(Tally.of(g.by_adds, g.worked) for g, _ in objects), ""],
        ["default rule", *shares(Tally.of(g.by_default, g.worked) for g, _ in objects), ""],
    ]
    for count in (30, 100):
        tallies = [each for seed in SEEDS for each in learned_tallies(objects, count, seed)]
        idle = sum(not each.accepted for each in tallies) / len(tallies)
        rows.append([f"learned from {count}", *shares(tallies), idle])
    header = ["rule", "accepted poses that work", "working poses kept", "refused, or accepts none"]
    table("Grasps, learned on two estimators and judged on the third", header, rows)


if __name__ == "__main__":
    main()
