"""How figures and messages are written on a page."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from ros_adds.evaluation.totals import Figures


def percent(value: float | None, figures: Figures | None = None) -> str:
    """Whole, unless the interval of these figures' recall is narrow enough to bear a decimal."""
    if value is None:
        return "none"
    low, high = (figures and figures["recall_interval"]) or (0, 1)
    # A benchmark's targets are fixed, and its figures are compared with published ones.
    digits = int(high - low < 0.02 or "ar_mssd" in (figures or {}))
    # Rounded as a share, so that 0.025 goes the same way as in a finding.
    text, least = f"{100 * round(float(value), digits + 2):.{digits}f}", 10**-digits
    if 0 < value < 1 and float(text) in (0, 100):  # which would say none, or all
        return f"<{least}%" if value < 0.5 else f">{100 - least}%"
    return f"{text}%"


def interval(figures: Figures) -> str:
    ends = figures["recall_interval"] or ()
    return " to ".join(percent(end, figures) for end in ends)


def length(metres: float | None) -> str:
    """A measured one, to two digits or to the millimetre."""
    if metres is None:
        return "none"
    size = abs(metres) * 1000
    digits = 2 if 0 < size < 0.995 else 1 if size < 9.95 else 0
    return f"{metres * 1000:.{digits}f} mm"


def prose(text: str, names: Iterable[str] = ()) -> Markup:
    """Escaped, with what a message puts in backticks as code. The users' `names` stay as typed."""
    kept = "".join(f"{re.escape(escape(name))}|" for name in names if "`" in name)
    return Markup(
        re.sub(f"{kept}`([^`]+)`", lambda m: f"<code>{m[1]}</code>" if m[1] else m[0], escape(text))
    )
