"""python -m ros_adds.ros.launching.plot CURVE ...: rqt_plot, once the topics are discovered.

rqt_plot looks its topics up only as it starts, before discovery is done, and then stays empty. It
joins a context that is already running, and with it the graph that is known by then.
"""

import sys
import time

import rclpy
from rqt_plot.main import main

if __name__ == "__main__":
    rclpy.init()
    scout, deadline = rclpy.create_node("adds_plot"), time.monotonic() + 10
    topics = [curve.removesuffix("/data") for curve in sys.argv[1:]]
    while time.monotonic() < deadline and not all(map(scout.count_publishers, topics)):
        time.sleep(0.1)
    main()
