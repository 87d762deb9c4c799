"""ros-adds bop"""

from pathlib import Path
from typing import Literal

from ros_adds.cli.flags import Parser, number
from ros_adds.cli.output import progress_bar, say, say_summary

_COLUMNS: dict[str, Literal["ar", "ar_mssd", "ar_mspd", "ar_vsd", "recall", "auc"]] = {
    "AR": "ar",
    "AR-MSSD": "ar_mssd",
    "AR-MSPD": "ar_mspd",
    "AR-VSD": "ar_vsd",
    "ADD(-S)": "recall",
    "ADD-S AUC": "auc",
}


def run(parser: Parser, arguments: list[str]) -> int:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="a dataset folder in the BOP layout")
    add("files", nargs="+", type=Path, metavar="RESULTS.csv", help="one method's result files")
    add("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    add("--split", help="the folder of scenes (default: test or test_primesense)")
    add("--targets", type=Path, metavar="FILE", help="default: DATASET/test_targets_bop19.json")
    add(
        "--vsd-tolerance",
        type=number(0, 1),
        metavar="M",
        help="VSD's visibility tolerance (default: 0.015, or 0.005 for ITODD)",
    )
    options = parser.parse_intermixed_args(arguments)
    from ros_adds.formats.bop.dataset import Dataset
    from ros_adds.formats.results.schema import errors_in
    from ros_adds.report.wording import share
    from ros_adds.workflows.bop import evaluate_bop

    dataset = Dataset(options.dataset, options.split, options.targets)
    usual = 0.005 if options.dataset.resolve().name.lower() == "itodd" else 0.015
    tolerance = usual if options.vsd_tolerance is None else options.vsd_tolerance
    with progress_bar() as progress:
        summary = evaluate_bop(dataset, options.files, options.out, tolerance, progress)
    lines = ["object targets correct" + "".join(f"{title:>10}" for title in _COLUMNS)]
    for name, part in [*summary["objects"].items(), ("all", summary["overall"])]:
        shares = "".join(f"{share(part[key]):>10}" for key in _COLUMNS.values())
        lines.append(f"{name:6} {part['scored'] + part['missed']:7} {part['correct']:7}{shares}")
    say_summary(summary, lines)
    say(f"Results are in {options.out}; open report.html.")
    return 1 if errors_in(summary) else 0
