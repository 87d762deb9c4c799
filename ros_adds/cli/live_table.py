"""The table that `ros-adds monitor` shows on a terminal."""

from contextlib import AbstractContextManager, suppress

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ros_adds.cli.output import printable
from ros_adds.live.board import ObjectState

_LINES_KEPT_FREE = 6  # for the header and the latest lines of the log


class LiveTable(AbstractContextManager["LiveTable"]):
    """A terminal that has gone away never stops the node."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._live.stop()

    def write(self, text: str, *, is_warning: bool) -> None:
        with suppress(OSError):
            self._console.print(Text(printable(text), "yellow" if is_warning else ""))

    def show(self, states: list[ObjectState]) -> None:
        room = max(self._console.height - _LINES_KEPT_FREE, 1)
        table = Table(box=None)
        if len(states) > room:
            table.caption = f"{len(states) - room} more objects; closed gates come first"
            states = sorted(states, key=lambda state: state.closed_reason is None)[:room]
        table.add_column("object", overflow="fold")
        for title in ("error", "threshold", "recall", "rate"):
            table.add_column(title, justify="right", no_wrap=True)
        table.add_column("gate")
        for state in states:
            table.add_row(*_cells(state))
        with suppress(OSError):
            self._live.start()
            self._live.update(table, refresh=True)


def _cells(state: ObjectState) -> list[Text]:
    label, values = state.label, state.values
    # A unit of several words is a share, which needs none.
    pattern = "{:.2f}" if " " in label.unit else f"{{:.1f}} {label.unit}"
    numbers = [
        (None if state.error is None else state.error * label.factor, pattern),
        (values["threshold"] * label.factor, pattern),
        (values["recall"], "{:.2f}"),
        (values["estimate_rate_hz"], "{:.1f} Hz"),
    ]
    reason = state.closed_reason
    return [
        Text(printable(state.name)),
        *(Text("-" if value is None else form.format(value)) for value, form in numbers),
        Text(f"closed: {reason}", "red") if reason else Text("open", "green"),
    ]
