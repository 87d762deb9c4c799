"""What a figure would be by the other readings of the stamps, which miss more frames or fewer."""

from ros_adds.evaluation.totals import Figures

REMEDY = "Set `expected_rate`, or let the estimator report its failures."
_SHARES = (
    *("recall", "recalls", "recall_interval", "recall_2cm", "recall_5cm_5deg"),
    *("graspable", "graspable_on_arrival", "auc", "auc_posecnn", "aucs"),
)


def scales(figures: Figures) -> tuple[float, float]:
    """The least and the greatest factor on a share of the judged frames."""
    recall, ends = figures["recall"], figures["recall_range"]
    return (ends[0] / recall, ends[1] / recall) if recall and ends else (1.0, 1.0)


def at_both_ends(figures: Figures, key: str, value: float) -> list[float]:
    """Of a value that stands in the figures under that key."""
    if key == "recall":
        return figures["recall_range"] or [value, value]
    if key in _SHARES:
        return [min(value * scale, 1.0) for scale in scales(figures)]
    if key in ("missed", "missed_inferred"):
        judged = figures["scored"] + figures["missed"]
        return [round(value + judged / scale - judged) for scale in scales(figures)]
    return [value, value]
