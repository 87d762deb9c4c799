"""A learned tolerance in words, for the terminal, the file and the page."""

from collections.abc import Iterator

from ros_adds.evaluation.tolerance.fit import REACH
from ros_adds.evaluation.tolerance.grasps import Tally
from ros_adds.evaluation.tolerance.learning import Learned

# Each direction's name and unit, and the factor from the setting's unit to that.
DIRECTIONS = [
    *((f"along {axis}", "mm", 1000) for axis in "xyz"),
    *((f"about {axis}", "degrees", 1) for axis in "xyz"),
]
RULE_HEADER = ("rule", "accepted poses that work", "working poses that are kept")


def headline(learned: Learned) -> str:
    return f"{learned.grasps.worked.sum()} of {len(learned.grasps)} grasps worked."


def extents(learned: Learned) -> Iterator[tuple[str, str]]:
    widths, centres = learned.tolerance.widths, learned.tolerance.centre
    for (name, unit, factor), width, centre in zip(DIRECTIONS, widths, centres, strict=True):
        yield name, f"{(centre - width) * factor:+.2f} to {(centre + width) * factor:+.2f} {unit}"


def rules(learned: Learned) -> Iterator[tuple[str, str, str]]:
    grasps = learned.grasps
    tallies = {
        "ADD-S alone": Tally.of(grasps.by_adds, grasps.worked),
        "default rule": Tally.of(grasps.by_default, grasps.worked),
        "learned, cross-validated": learned.validated,
    }
    for rule, (accepted, both, working) in tallies.items():
        yield rule, _share(both, accepted), _share(both, working)


def cautions(learned: Learned, success: float) -> Iterator[str]:
    tolerance, (accepted, both, _) = learned.tolerance, learned.validated
    cut = [name for (name, *_), is_cut in zip(DIRECTIONS, tolerance.is_cut, strict=True) if is_cut]
    if tolerance.steepness is None:
        yield (
            "No grasp failed, so the tolerance covers only the errors that were tried. The gripper "
            "may tolerate more; try grasps with larger errors."
        )
    elif cut:
        yield (
            f"The errors {', '.join(cut)} were varied too little to find the gripper's limit. The "
            f"tolerance there is cut to {REACH} times the largest that a grasp survived; try "
            "grasps with larger ones."
        )
    if not learned.validated.reaches(success):
        yield (
            f"Cross-validation does not confirm a probability of {success:g}: {both} of {accepted} "
            "accepted poses worked. Try more grasps before you rely on this tolerance."
        )


def in_lines(name: str, learned: Learned, success: float) -> Iterator[str]:
    yield f"{name}: {headline(learned)} The tolerance, seen from grasp_pose:"
    yield from (f"  {direction}: {extent}" for direction, extent in extents(learned))
    for rule, work, kept in (RULE_HEADER, *rules(learned)):
        yield f"  {rule:26}{work:26}{kept}"
    yield from (f"warning: {name}: {text}" for text in cautions(learned, success))


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part} of {whole})" if whole else "none accepted"
