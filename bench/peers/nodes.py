"""python -m bench.peers.nodes textbook|echo POINTS.npy"""

import sys
from collections import deque

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64

from bench.peers.formula import adds, matrix_of, stamp_of

rclpy.init()
node = rclpy.create_node("adds_monitor")
errors, recalls = (node.create_publisher(Float64, f"~/{name}", 100) for name in ("adds", "recall"))
points, truths, window = np.load(sys.argv[2]), deque(maxlen=100), deque(maxlen=150)


def textbook(estimate):
    """Pairs with the ground truth that is nearest in time."""
    stamp = stamp_of(estimate)
    if truths:
        _, truth = min(truths, key=lambda each: abs(each[0] - stamp))
        error = adds(matrix_of(truth), matrix_of(estimate), points)
        window.append(error < 0.02)
        errors.publish(Float64(data=error))
        recalls.publish(Float64(data=sum(window) / len(window)))


if sys.argv[1] == "echo":
    node.create_subscription(PoseStamped, "estimate", lambda _: errors.publish(Float64()), 100)
    node.create_subscription(PoseStamped, "ground_truth", lambda _: None, 100)
else:
    node.create_subscription(PoseStamped, "estimate", textbook, 100)
    node.create_subscription(
        PoseStamped, "ground_truth", lambda m: truths.append((stamp_of(m), m)), 100
    )
rclpy.spin(node)
