"""What the commands print."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:  # it loads numpy, which --help need not wait for
    from ros_adds.formats.results.schema import Summary


def printable(text: str) -> str:
    """Names from a bag or a topic must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def say(*lines: str, stream: TextIO | None = None) -> None:
    """Print. A reader that has gone, such as `head`, changes neither the work nor the status."""
    stream = stream or sys.stdout
    text = printable("".join(f"{line}\n" for line in lines))
    try:
        stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_summary(summary: "Summary", lines: Sequence[str] | None = None) -> None:
    """Errors come first, since they void the figures. `lines` replaces the usual wording."""
    from ros_adds.report.wording import advised_once, in_words

    notices = [f"{n['level']}: {n['text']}" for n in advised_once(summary["notices"])]
    say(*(text for text in notices if text.startswith("error")))
    say(*(in_words(summary) if lines is None else lines))
    say(*(text for text in notices if not text.startswith("error")))
    say(*(f"damaged input: {text}" for text in summary["damage"]))


@contextmanager
def scores_said_without_page() -> Iterator[None]:
    from ros_adds.formats.results.folder import PageError

    try:
        yield
    except PageError as error:
        say_summary(error.summary)
        raise


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Shows what is being done, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda doing, done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda doing, done: bar.update(
            task, description=doing, total=None if done is None else 1, completed=done
        )
