"""What the log, /diagnostics, the summary and the report say about a run."""

from enum import Enum
from typing import NamedTuple


class Level(str, Enum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"  # frames cannot be judged


class Notice(NamedTuple):
    code: str  # docs/connecting.md lists them
    level: Level
    subject: str  # a source, a topic or an object
    text: str
