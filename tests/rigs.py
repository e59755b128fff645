"""A whole rig in one process and on a virtual clock: the real links, simulator and watchdog, in lock step."""

import os
import select
from contextlib import ExitStack
from itertools import count
from multiprocessing import Pipe
from types import SimpleNamespace

import pytest
from peers import own_network
from toys import write_policy

from harness.execution.rig import Driver, Rig, server
from harness.files import validate
from harness.hardware.clock import Clock
from harness.hardware.link import open_link
from harness.hardware.watchdog import Watchdog
from harness.rollout import load_subject

LEGS = ["fl_hip", "fr_hip", "rl_hip", "rr_hip"]
_domains = count(os.getpid())


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def domain():
    """A DDS domain that no other test is using, on a network of its own where there can be one."""
    try:
        import cyclonedds  # noqa: F401
    except ImportError:
        missing("DDS needs the extra `hardware`")
    with own_network():
        yield 1 + next(_domains) % 100


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return load_subject(write_policy(tmp_path_factory.mktemp("table") / "toy.onnx"))


def rig_of(**keys):
    quick = {"kind": "simulated", "imu": "base", "listen_seconds": 0.2, "ramp_seconds": 0.1, "damping_seconds": 0.1}
    return validate(Rig, quick | keys)


class VirtualClock(Clock):
    """Time passes only while someone waits, and the tasks that fall due meanwhile take their turns."""

    def __init__(self):
        self.time, self.tasks = 1000.0, {}

    def now(self):
        return self.time

    wall = now

    def wait(self, until, connection=None):
        while not (connection and is_readable(connection)):
            step = min(self.tasks, key=lambda step: self.tasks[step](), default=None)
            if step is None or self.tasks[step]() > until:
                self.time = max(self.time, until)
                return False
            self.time = max(self.time, self.tasks[step]())
            step()
        return True

    def run(self, seconds):
        self.wait(self.time + seconds)

    def after(self, seconds, action):
        def once():
            del self.tasks[once]
            action()

        self.tasks[once] = lambda due=self.time + seconds: due


def is_readable(connection):
    return bool(select.select([connection], [], [], 0)[0])


class Bench(ExitStack):
    """A simulated robot, which keeps every command that it gets with the time."""

    def __init__(self, subject, rig):
        super().__init__()
        self.subject, self.rig, self.clock, self.commands = subject, rig, VirtualClock(), []
        self.server = self.enter_context(server.Server(subject, rig, self.clock))
        self.clock.tasks[self.server.tick] = lambda: self.server.pace.due
        take = self.server.port.take

        def take_and_keep():
            if command := take():
                self.commands.append((self.clock.time, command))
            return command

        self.server.port.take = take_and_keep

    def driver(self, armed=True, rig=None, subject=None, **keywords):
        rig = (rig or self.rig).model_copy(update={"simulator": None})
        return self.enter_context(Driver(subject or self.subject, rig, armed, self.clock, self._start, **keywords))

    def link(self):
        return self.enter_context(open_link(self.rig, self.subject.robot.joint_names, self.clock))

    def _start(self, _main, brief):
        clock, (self.to_watchdog, theirs) = self.clock, Pipe()
        watchdog = self.watchdog = Watchdog(self.link(), brief, theirs)

        def due():
            has_mail = watchdog.ends_at == float("inf") and is_readable(theirs)
            return clock.time if has_mail else watchdog.pace.due if clock.time < watchdog.ends_at else float("inf")

        clock.tasks[watchdog.step] = due
        stop = lambda *_: clock.tasks.pop(watchdog.step, None)  # noqa: E731
        return SimpleNamespace(connection=self.to_watchdog, close=stop, kill=stop)

    def damped_since(self):
        """When the last stiff command came. All since then must be damping, and still coming."""
        last_stiff = max(time for time, command in self.commands if command.is_stiff)
        since = [command.values for time, command in self.commands if time > last_stiff]
        assert all(values[4].all() and not values[:4].any() for values in since)
        assert len(since) >= 10
        assert self.clock.time - self.commands[-1][0] < 0.02
        return last_stiff
