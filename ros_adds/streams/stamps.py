"""Stands in for the stamps of a source that leaves them at zero."""


class ZeroStamps:
    """One zero is a real stamp. From the second in a row on, the time of receipt counts."""

    __slots__ = ("in_a_row", "replaced")

    def __init__(self) -> None:
        self.in_a_row = 0
        self.replaced = False

    def replace(self, stamp: int, arrival: int | None) -> int:
        """The stamp to use, in nanoseconds. `arrival` is on the receiver's clock."""
        self.in_a_row = 0 if stamp else self.in_a_row + 1
        if self.in_a_row < 2 or not arrival:
            return stamp
        self.replaced = True
        return arrival
