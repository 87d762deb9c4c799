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
from rcl_interfaces.srv import GetParameters
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from rig.geometry import SECOND
from rig.messages import serialised
from rig.results import COMMAND

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 4
_DOMAINS = (20 + 20 * _WORKER + (os.getpid() + step) % 20 for step in itertools.count())
PATIENCE = 60  # seconds; only a test that fails waits this long
_POLL = 0.005
_ASK_AGAIN = 0.25

BOOL = "std_msgs/msg/Bool"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"


def message_class(type_name):
    package, kind, name = type_name.split("/")
    return getattr(pytest.importorskip(f"{package}.{kind}"), name)


def texts(diagnostics):
    return " ".join(status.message for array in diagnostics for status in array.status)


class Peer(ExitStack):
    """Publishes and listens in a domain of its own, and ends the processes that it started."""

    def __init__(self, domain=None):
        super().__init__()
        domain = domain or next(_DOMAINS)
        self.environment = {**os.environ, "ROS_DOMAIN_ID": str(domain)}
        self.context = rclpy.Context()
        quiet = SignalHandlerOptions.NO
        rclpy.init(args=[], context=self.context, domain_id=domain, signal_handler_options=quiet)
        self.node = rclpy.create_node("peer", context=self.context, start_parameter_services=False)
        self.callback(self.context.try_shutdown)
        self.callback(self.node.destroy_node)
        self.publishers, self._subscriptions = {}, {}
        self.heard, self.heard_at = defaultdict(list), defaultdict(list)
        self.process = self._probe = None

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
        status = self.process.wait(PATIENCE)
        self.collect()
        return status

    def advertise(self, topic, type_name, reliable=True):
        qos = QoSProfile(depth=5000)
        if not reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if topic == "/tf_static":
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.publishers[topic] = self.node.create_publisher(message_class(type_name), topic, qos)

    def withdraw(self, topic):
        self.node.destroy_publisher(self.publishers.pop(topic))

    def connect(self, sent):
        """Advertise the messages' topics, and wait until both sides have matched all topics."""
        for _, topic, type_name, _ in sent:
            if topic not in self.publishers:
                self.advertise(topic, type_name)
        self.until(lambda: all(each.get_subscription_count() for each in self.publishers.values()))
        self.until(lambda: all(each.get_publisher_count() for each in self._subscriptions.values()))
        self._await_discovery()

    def listen(self, topic, type_name="std_msgs/msg/Float64"):
        self._subscriptions[topic] = self.node.create_subscription(
            message_class(type_name), topic, lambda _: None, 5000
        )
        return self.heard[topic]

    def publish(self, topic, type_name, fields):
        self.publishers[topic].publish(serialised(type_name, fields))

    def play(self, sent, rate=1.0, at=0):
        """Publish at the pace of the messages' arrivals, `rate` times as fast.

        It begins no earlier than `at` on the wall clock.
        """
        sent = [(*each[:3], serialised(*each[2:])) for each in sent]
        began = time.monotonic() + max(at - time.time_ns(), 0) / SECOND
        for arrival, *message in sent:
            if (wait := began + (arrival - sent[0][0]) / SECOND / rate - time.monotonic()) > 0:
                time.sleep(wait)
            self.publish(*message)
        self.collect()

    def settle(self):
        """Wait until the node has acknowledged and taken all that was published."""
        at_once = Duration(seconds=_POLL)
        self.until(lambda: all(p.wait_for_all_acked(at_once) for p in self.publishers.values()))
        self.await_turn()

    def await_turn(self):
        """Wait until the node has been round its loop, which answers one request in a turn."""
        self._ping()
        self._ping()

    def collect(self):
        for topic, each in self._subscriptions.items():
            while taken := each.handle.take_message(each.msg_type, False):
                self.heard[topic].append(getattr(taken[0], "data", taken[0]))
                self.heard_at[topic].append(taken[1]["received_timestamp"])

    def pause(self, seconds):
        """For a pause that is part of the scenario. To wait for the node, use `until`."""
        time.sleep(seconds)
        self.collect()

    def until(self, condition):
        """Wait until `condition` gives something true, and give that."""
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert self.process.poll() is None, f"The node has ended:\n{self.log}"
            assert time.monotonic() < deadline, f"Waited in vain:\n{self.log}"
            self.pause(_POLL)
        return outcome

    def call(self, service, type_name, **fields):
        kind = message_class(type_name)
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self._await_discovery()
        client.handle.send_request(kind.Request(**fields))
        _, answer = self.until(lambda: _take_answer(client))
        self.node.destroy_client(client)
        return answer

    def _await_discovery(self):
        """Wait until the node knows all our publishers, subscriptions and clients.

        DDS announces them in order, so it does once it has answered a client that is newer.
        """
        if self._probe:
            self.node.destroy_client(self._probe)
        self._probe = self.node.create_client(GetParameters, self.until(self._probed_service))
        self.until(self._probe.service_is_ready)
        self._ping()

    def _probed_service(self):
        names = (name for name, _ in self.node.get_service_names_and_types())
        return next((name for name in names if name.endswith("/get_parameters")), None)

    def _ping(self):
        """Ask until answered: a request is lost if the node has not yet matched its client."""
        asked, again = set(), 0.0

        def is_answered():
            nonlocal again
            if time.monotonic() > again:
                asked.add(self._probe.handle.send_request(GetParameters.Request()))
                again = time.monotonic() + _ASK_AGAIN
            taken = _take_answer(self._probe)
            return taken and taken[0] in asked

        self.until(is_answered)
        self.collect()


def _take_answer(client):
    """The request's number and its answer, or None."""
    header, answer = client.handle.take_response(client.srv_type.Response)
    return None if header is None else (header.request_id.sequence_number, answer)
