"""A stand-in for the part of `launch` and `launch_ros` that our launch files use.

It follows their order of events and their argument names, but starts no process and never waits:
the test says when time passes and when a process ends.
"""

import runpy
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from rig.results import ROOT


@dataclass
class LaunchDescription:
    initial_entities: list

    def execute(self, _context):
        return self.initial_entities


@dataclass
class DeclareLaunchArgument:
    name: str
    default_value: str | None = None
    description: str | None = None

    def execute(self, context):
        if self.name not in context.launch_configurations and self.default_value is None:
            raise RuntimeError(f'Required launch argument "{self.name}" was not provided.')
        context.launch_configurations.setdefault(self.name, self.default_value)


@dataclass(kw_only=True)
class OpaqueFunction:
    function: object

    def execute(self, context):
        return self.function(context)


@dataclass(kw_only=True)
class TimerAction:
    period: float
    actions: list

    def execute(self, context):
        context.timers.append(self)


@dataclass(kw_only=True)
class Shutdown:
    reason: str

    def execute(self, context):
        context.is_shutdown = True
        context.timers.clear()


@dataclass(kw_only=True)
class ExecuteProcess:
    cmd: list
    env: dict
    output: str
    on_exit: object = None

    def execute(self, context):
        if not context.is_shutdown:
            context.processes.append(self)


def node(*, package, executable, name, namespace, arguments, ros_arguments, **options):
    remaps = ["-r", f"__node:={name}"]
    if namespace is not None:
        remaps += ["-r", f"__ns:=/{namespace.lstrip('/')}"]
    command = [f"{package}/{executable}", *arguments, "--ros-args", *(ros_arguments or []), *remaps]
    return ExecuteProcess(cmd=command, **options)


_MODULES = {
    "launch": SimpleNamespace(LaunchDescription=LaunchDescription),
    "launch.actions": sys.modules[__name__],
    "launch_ros.actions": SimpleNamespace(Node=node),
}


class Launch:
    """One run of a launch file. It is also the context that the actions are given."""

    def __init__(self, file, environment=(), **arguments):
        self.launch_configurations = {name: str(value) for name, value in arguments.items()}
        self.environment, self.is_shutdown = dict(environment), False
        self.processes, self.timers = [], []
        with pytest.MonkeyPatch.context() as patch:
            for name, module in _MODULES.items():
                patch.setitem(sys.modules, name, module)
            names = runpy.run_path(str(ROOT / "launch" / file))
        self.visit([names["generate_launch_description"]()])

    def visit(self, actions):
        for action in actions or ():
            self.visit(action.execute(self))

    def fire_timers(self):
        due, self.timers = self.timers, []
        for timer in due:
            self.visit(timer.actions)

    def end(self, process):
        on_exit = process.on_exit
        self.visit(on_exit(SimpleNamespace(returncode=0), self) if callable(on_exit) else on_exit)
