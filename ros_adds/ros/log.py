"""The node's log, and a terminal that shows it above a live table."""

from typing import Any, Protocol

from ros_adds.live.board import ObjectState


class Screen(Protocol):
    def write(self, text: str, *, is_warning: bool) -> None: ...

    def show(self, states: list[ObjectState]) -> None: ...


class Log:
    """With a screen, rcl must not print too: it would write over the table."""

    def __init__(self, node: Any, screen: Screen | None) -> None:
        self._logger, self._screen = node.get_logger(), screen

    def info(self, text: str) -> None:
        self._logger.info(text)
        if self._screen:
            self._screen.write(text, is_warning=False)

    def warning(self, text: str) -> None:
        self._logger.warning(text)
        if self._screen:
            self._screen.write(text, is_warning=True)
