"""The `ros-adds` command. Each subcommand's module is loaded only when it runs."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

from ros_adds.cli.flags import Parser
from ros_adds.errors import LIBRARY_REMEDY, InputError
from ros_adds.libraries import ALLOCATIONS_BETWEEN_COLLECTIONS, enter_workspace_environment
from ros_adds.version import __version__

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
    "tolerance": "learn what a gripper tolerates from grasps that were tried",
    "bop": "score result files on a BOP dataset",
}
_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        enter_workspace_environment()
        atexit.register(_skip_last_collection)
    # Our matrices are tiny, and idle BLAS threads would spin on the robot's other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        cause = str(error)
    except ImportError as error:
        cause = f"A Python library does not load ({error}). {LIBRARY_REMEDY}"
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, its permissions and free space."
        cause = f"{where}{error.strerror or error}. {advice}"
    except MemoryError:
        cause = "Out of memory. Use a smaller model or a shorter recording."
    except KeyboardInterrupt:
        return 130
    except Exception:  # a library that was built for another numpy fails in any way
        if arguments is not None:
            raise
        traceback.print_exc()
        cause = f"If the error above is in an import, that library is broken. {LIBRARY_REMEDY}"
    from ros_adds.cli.output import say

    say(f"ros-adds: error: {cause}", stream=sys.stderr)
    return 2


def _skip_last_collection() -> None:
    """With all that numba has loaded, it takes a second."""
    if "open3d" not in sys.modules:  # which ends with status 1 unless its tensors are freed
        gc.freeze()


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
    # The node handles signals itself.
    with nullcontext() if name == "monitor" else _unwinding_on_signals():
        return int(import_module(f"ros_adds.cli.{name}").run(own, arguments[1:]))


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """The first signal raises SystemExit, so scratch files are removed. Later ones are ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    # One that is ignored, as SIGHUP is under nohup, stays so.
    stops = [each for each in _STOPS if is_main and signal.getsignal(each) != signal.SIG_IGN]

    def stop(number: int, _frame: object) -> None:
        for each in stops:
            signal.signal(each, signal.SIG_IGN)
        raise SystemExit(128 + number)

    before = {each: signal.signal(each, stop) for each in stops}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
