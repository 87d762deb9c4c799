"""Keeps the notices of a live run: those that hold now, and those that bear on its results."""

from collections.abc import Iterable

from ros_adds.evaluation.diagnosis import diagnose, diagnose_errors
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Status
from ros_adds.live.monitor import Monitor

# Once over, these were only a publisher that started late, or a view of too few frames.
_PASSING = ("wrong_topic", "wrong_name", "no_clock", "unknown_rate", "unclear_rate", "out_of_view")


class NoticeLog:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._evaluator = monitor, monitor.evaluator
        self._raised: dict[tuple[str, str], Notice] = {}
        self._of_errors: list[Notice] = []
        self._shed = 0

    @property
    def raised(self) -> list[Notice]:
        """For the summary. A publisher that left after its work is no mistake."""
        judged = all(totals.counts[Status.SCORED] for totals in self._evaluator.totals.values())
        return [
            each for each in self._raised.values() if not (judged and each.code == "wrong_topic")
        ]

    def update(self, further: Iterable[Notice], *, at_errors: bool) -> list[Notice]:
        """The notices that hold now. Looking at the errors takes longer, so it is done less."""
        if at_errors:
            self._of_errors = diagnose_errors(self._evaluator)
        notices = [
            *further,
            *diagnose(self._evaluator, self._monitor.streams.status()),
            *self._of_errors,
        ]
        shed = sum(self._monitor.counts(name)[Status.OVERLOAD] for name in self._monitor.gates)
        if shed > self._shed:
            text = (
                f"Scoring cannot keep up, and {shed} frames were left out. Lower "
                "`model_samples`, or ask for fewer `metrics`."
            )
            notices.append(Notice("overload", Level.WARNING, "node", text))
        self._shed = shed
        self._raised = {key: each for key, each in self._raised.items() if key[0] not in _PASSING}
        self._raised |= {(notice.code, notice.subject): notice for notice in notices}
        return notices
