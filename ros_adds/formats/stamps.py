"""The stamps of a table of events, such as labels or grasps, which may lie hours apart."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.trajectories.headers import TIME_UNITS

_MOST_SECONDS = 5 * 10**9  # more than a header can hold


def tick_of(stamps: Sequence[Decimal], unit: str, path: Path) -> int:
    """Nanoseconds in their unit. Without one in the header, only their size says something."""
    if unit not in ("", *TIME_UNITS):
        raise InputError(f"{path} has its stamps in {unit!r}. Give them in s or ns.")
    if unit or (largest := max(stamps)) <= _MOST_SECONDS:
        return TIME_UNITS[unit or "s"]
    is_unix_time = any(10**9 <= largest / scale < 3 * 10**9 for scale in (10**3, 10**6))
    if is_unix_time or (largest < 10**17 and any(each % 1 for each in stamps)):
        raise InputError(
            f"{path}: stamps such as {largest:.0f} may be neither seconds nor nanoseconds. Convert "
            "them, or name the unit in the header, as in `stamp_ms`."
        )
    return TIME_UNITS["ns"]
