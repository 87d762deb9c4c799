"""Writes a file whole or not at all, and reads one with a clear error where it is wrong."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ros_adds import limits
from ros_adds.errors import InputError


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, object], indent: int | None = None) -> None:
    write_whole(path, json.dumps(content, indent=indent) + "\n")


def read_small(path: Path, what: str) -> bytes:
    """A file that a person wrote, and that is therefore short."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.SETTINGS_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(content) > limits.SETTINGS_BYTES:
        raise InputError(f"{path} is over {limits.SETTINGS_BYTES:,} bytes. Is it a {what}?")
    return content


@contextmanager
def json_file(path: Path, what: str) -> Iterator[Any]:
    """The file's content. Take it apart inside the block, so that a wrong shape is reported."""
    try:
        yield json.loads(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path} ({what}): {error.strerror}.") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is not {what}: {detail}.") from error
