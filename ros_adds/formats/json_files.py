"""Reads JSON files whose shape is expected, with one clear error where it differs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ros_adds.errors import InputError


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
