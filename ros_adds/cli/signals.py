"""Lets a command that is told to stop take its scratch files with it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """The first signal raises SystemExit, and further ones cannot interrupt the cleaning up."""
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
