"""The `ros-adds` command. Each subcommand's module is loaded only when it runs."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from ros_adds import __version__
from ros_adds.cli.flags import Parser
from ros_adds.cli.signals import unwinding_on_signals
from ros_adds.errors import InputError
from ros_adds.libraries import (
    ALLOCATIONS_BETWEEN_COLLECTIONS,
    enter_workspace_environment,
    library_fault,
)

COMMANDS = {
    "demo": "run the node beside a simulated estimator and mocap",
    "simulate": "write a model and bags of a simulated lab, to try the other commands on",
    "monitor": "run the node, named adds_monitor",
    "eval": "score bags or trajectory files",
    "study": "compare methods over many recordings, and make a paper's table",
    "info": "list a bag's pose sources, or a model's facts",
    "report": "make the page for one result folder, or for several side by side",
    "export": "write a result folder as an MCAP file, to open beside the bag",
    "calibrate": "find the clocks' offset and the unknown transforms",
    "bop": "score result files on a BOP dataset",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        enter_workspace_environment()
    # Our matrices are tiny, and idle BLAS threads would spin on the robot's other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        cause = str(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, its permissions and free space."
        cause = library_fault(error) or f"{where}{error.strerror or error}. {advice}"
    except MemoryError:
        cause = "Out of memory. Use a smaller model or a shorter recording."
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if not (cause := library_fault(error) or ""):
            raise
    from ros_adds.cli.output import say

    say(f"ros-adds: error: {cause}", stream=sys.stderr)
    return 2


def _run(arguments: list[str]) -> int:
    parser = Parser(
        prog="ros-adds",
        description="Scores a pose estimator against ground truth with ADD-S.",
        epilog="commands:\n" + "\n".join(f"  {name:11}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ros-adds {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see COMMAND --help")
    name = parser.parse_args(arguments[:1] or ["--help"]).command
    own = Parser(prog=f"ros-adds {name}", description=f"{COMMANDS[name].capitalize()}.")
    with nullcontext() if name == "monitor" else unwinding_on_signals():  # it ends in its own way
        return int(import_module(f"ros_adds.cli.{name}").run(own, arguments[1:]))
