"""Times of receipt, from what each middleware says of a message."""

from rig.geometry import EPOCH, SECOND
from ros_adds.ros.subscriptions import ReceiptTimes

MS = SECOND // 1000


def drain(receipts, now, sent, received):
    receipts.begin_drain(now)
    return receipts.of(sent, received, now)


def test_messages_that_were_sent_again_keep_their_order():
    came = [EPOCH + k * MS for k in (0, 90, 91, 30, 40)]
    times = drain(ReceiptTimes(), EPOCH + 100 * MS, [EPOCH + k * MS for k in range(5)], came)
    assert times == [EPOCH + k * MS for k in (0, 90, 91, 91, 91)]


def test_without_a_time_of_receipt_a_skewed_publishers_spacing_is_kept():
    receipts, skew = ReceiptTimes(), 7 * SECOND
    drain(receipts, EPOCH, [EPOCH + skew], [0])
    sent = [EPOCH + skew + k * MS for k in (10, 20, 30)]
    times = drain(receipts, EPOCH + 100 * MS, sent, [0] * 3)
    assert all(abs(time - (each - skew)) < MS for time, each in zip(times, sent, strict=True))
