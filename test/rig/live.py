"""The real node in its own process, and a peer that talks to it over DDS on loopback."""

import itertools
import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from tempfile import TemporaryFile

import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from rig.geometry import SECOND
from rig.messages import serialised
from rig.results import COMMAND

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 4
_DOMAINS = (20 + 20 * _WORKER + (os.getpid() + step) % 20 for step in itertools.count())
PATIENCE = 60


def message_class(type_name):
    package, kind, name = type_name.split("/")
    return getattr(pytest.importorskip(f"{package}.{kind}"), name)


class Peer(ExitStack):
    """Publishes and listens in a domain of its own, and ends the processes that it started."""

    def __init__(self, domain=None):
        super().__init__()
        domain = domain or next(_DOMAINS)
        self.environment = {**os.environ, "ROS_DOMAIN_ID": str(domain)}
        self.context = rclpy.Context()
        quiet = SignalHandlerOptions.NO
        rclpy.init(args=[], context=self.context, domain_id=domain, signal_handler_options=quiet)
        self.node = rclpy.create_node("peer", context=self.context)
        self.callback(self.context.try_shutdown)
        self.callback(self.node.destroy_node)
        self.publishers, self._subscriptions = {}, {}
        self.heard, self.heard_at = defaultdict(list), defaultdict(list)
        self.process = None

    def start(self, *arguments, command=(*COMMAND, "monitor"), **options):
        self._log = self.enter_context(TemporaryFile("a+"))  # noqa: SIM115
        options = {"stdout": self._log, "stderr": self._log, "env": self.environment, **options}
        self.process = self.enter_context(
            subprocess.Popen([*command, *map(str, arguments)], **options)
        )
        self.callback(self.process.kill)
        return self.process

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def advertise(self, topic, type_name, reliable=True):
        qos = QoSProfile(depth=5000)
        if not reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if topic == "/tf_static":
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.publishers[topic] = self.node.create_publisher(message_class(type_name), topic, qos)

    def withdraw(self, topic):
        self.node.destroy_publisher(self.publishers.pop(topic))

    def connect(self, sent, unheard=()):
        """Advertise the messages' topics, and wait until the node has found them."""
        for _, topic, type_name, _ in sent:
            if topic not in self.publishers:
                self.advertise(topic, type_name)
        awaited = [each for topic, each in self.publishers.items() if topic not in unheard]
        self.until(lambda: all(each.get_subscription_count() for each in awaited))
        self.until(lambda: all(each.get_publisher_count() for each in self._subscriptions.values()))
        self.pause(0.4)  # the other side matches a moment after ours

    def listen(self, topic, type_name="std_msgs/msg/Float64"):
        self._subscriptions[topic] = self.node.create_subscription(
            message_class(type_name), topic, lambda _: None, 5000
        )
        return self.heard[topic]

    def publish(self, topic, type_name, fields):
        self.publishers[topic].publish(serialised(type_name, fields))

    def play(self, sent, rate=1.0):
        sent = [(*each[:3], serialised(*each[2:])) for each in sent]
        began = time.monotonic()
        for arrival, *message in sent:
            if (wait := began + (arrival - sent[0][0]) / SECOND / rate - time.monotonic()) > 0:
                time.sleep(wait)
            self.publish(*message)
        self.collect()

    def settle(self):
        """Wait until the node has all that was published."""
        for publisher in self.publishers.values():
            publisher.wait_for_all_acked(rclpy.duration.Duration(seconds=5))
        self.pause(0.3)

    def collect(self):
        for topic, each in self._subscriptions.items():
            while taken := each.handle.take_message(each.msg_type, False):
                self.heard[topic].append(getattr(taken[0], "data", taken[0]))
                self.heard_at[topic].append(taken[1]["received_timestamp"])

    def pause(self, seconds):
        time.sleep(seconds)
        self.collect()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            self.pause(0.02)

    def call(self, service, type_name, **fields):
        kind = message_class(type_name)
        client = self.node.create_client(kind, service)
        executor = SingleThreadedExecutor(context=self.context)
        self.until(client.service_is_ready)
        self.pause(0.3)
        answer = client.call_async(kind.Request(**fields))
        executor.add_node(self.node)
        executor.spin_until_future_complete(answer, PATIENCE)
        executor.remove_node(self.node)
        self.node.destroy_client(client)
        return answer.result()
