"""From the estimator's clock to the ground truth's, and back. All times are nanoseconds."""

from typing import NamedTuple

from ros_adds.settings.schema import Settings
from ros_adds.timing import nanoseconds


class ClockOffset(NamedTuple):
    constant: int = 0
    drift: float = 0.0
    reference: int = 0  # on the estimator's clock

    @classmethod
    def of(cls, settings: Settings) -> "ClockOffset":
        reference = nanoseconds(settings.time_reference)
        return cls(nanoseconds(settings.time_offset), settings.time_drift, reference)

    @classmethod
    def of_tf(cls, settings: Settings) -> "ClockOffset | None":
        """From the clock of TF. With an offset of its own, that runs at the estimator's pace."""
        if settings.tf_time_offset is None:
            return None
        own, ahead = cls.of(settings), nanoseconds(settings.tf_time_offset)
        return cls(own.constant - ahead, own.drift, own.reference + ahead)

    def to_truth(self, stamp: int) -> int:
        drifted = round(self.drift * (stamp - self.reference)) if self.drift else 0
        return stamp + self.constant + drifted

    def from_truth(self, stamp: int) -> int:
        """Right to within a nanosecond."""
        own = stamp - self.constant
        return (
            own - round(self.drift / (1 + self.drift) * (own - self.reference))
            if self.drift
            else own
        )
