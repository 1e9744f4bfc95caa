"""For tests of live nodes: `Probe` publishes and collects, `wait_for` polls, `node_process` starts an executable."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import time

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from crowd_nodes.ros.base.subscriptions import qos
from crowd_nodes.ros.runtime.runner import Graph

# A bound for a hang on a loaded machine, never a measure of speed.
TIMEOUT_S = 60
_numbers = itertools.count()


def fresh_namespace():
    return f"/test_{os.getpid()}_{next(_numbers)}"


def wait_for(condition, what="the condition", meanwhile=lambda: None, period_s=0.02):
    deadline_s = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        meanwhile()
        time.sleep(period_s)
    return value


class Probe(Node):
    def __init__(self, namespace):
        super().__init__("probe", namespace=namespace, start_parameter_services=False)
        self.statuses = []
        self.create_subscription(DiagnosticArray, "/diagnostics", lambda array: self.statuses.extend(array.status), 100)

    def collect(self, kind, topic, reliable=True):
        """A list that fills with the topic's messages."""
        messages = []
        self.create_subscription(kind, topic, messages.append, qos(100, reliable))
        return messages

    def sender(self, kind, topic, reliable=True, latched=False):
        """A publisher, once somebody subscribes to it."""
        publisher = self.create_publisher(kind, topic, qos(100, reliable, latched))
        wait_for(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def status(self, node, matches=lambda status: True, **options):
        """The node's next status that matches."""
        start, name = len(self.statuses), f"{self.get_namespace()}/{node}"

        def found():
            return next((each for each in self.statuses[start:] if each.name == name and matches(each)), None)

        return wait_for(found, f"a status of {node}", **options)

    def statuses_of(self, nodes, text=""):
        """Wait until each of the nodes has said this anew."""
        start, names = len(self.statuses), {f"{self.get_namespace()}/{node}" for node in nodes}
        said = lambda: {each.name for each in self.statuses[start:] if text in each.message}  # noqa: E731
        wait_for(lambda: names <= said(), f"{', '.join(nodes)} to say {text!r}")


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


@contextlib.contextmanager
def probed(classes=(), **values):
    """(graph, probe): the nodes in this process, under a namespace of their own, with these parameters."""
    namespace = fresh_namespace()
    with Graph(classes, overrides={"**": values}, namespace=namespace) as graph:
        yield graph, graph.add(Probe(namespace))


def node_command(name, namespace, **values):
    options = [word for key, value in values.items() for word in ("-p", f"{key}:={value}")]
    return [sys.executable, "-m", f"crowd_nodes.ros.nodes.{name}", "--ros-args", "-r", f"__ns:={namespace}", *options]


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        # Given the chance, Fast DDS removes its shared memory.
        process.send_signal(signal.SIGCONT)
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


def node_process(name, namespace, **values):
    return running(node_command(name, namespace, **values))
