"""The two ends of a protocol: a `Link` drives a robot, and a `Port` plays one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self

from harness.contract.sensors import Sensors
from harness.errors import SetupError
from harness.hardware.clock import Clock
from harness.hardware.rigfile import Rig
from harness.hardware.signals import MotorCommand, Reading


class _End(ABC):
    def __init__(self, rig: Rig, joints: Sequence[str], clock: Clock) -> None:
        self.rig, self.joints, self.clock = rig, tuple(joints), clock

    @abstractmethod
    def open_writer(self) -> None:
        """Until this is called, the end only listens."""

    @abstractmethod
    def has_rival(self) -> bool:
        """Whether someone else has played this end's part since the last call."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Link(_End):
    @abstractmethod
    def read(self) -> list[Reading]:
        """What has come since the last call, oldest first, without waiting. A bad message raises `Fault`."""

    @abstractmethod
    def write(self, command: MotorCommand) -> None: ...

    @abstractmethod
    def is_served(self) -> bool:
        """Whether the robot is the harness's own simulator, and so cannot be hardware."""

    def objections(self) -> list[str]:
        """The protocol's own reasons not to arm, once state has come."""
        return []


class Port(_End):
    rejected = 0
    """How many commands a real robot would have ignored."""
    sensors = Sensors()
    """Those that `open_writer` makes room for, where the protocol can carry them."""

    @abstractmethod
    def publish(self, reading: Reading) -> None: ...

    @abstractmethod
    def take(self) -> MotorCommand | None:
        """The newest sound command since the last call."""


def open_link(rig: Rig, joints: Sequence[str], clock: Clock) -> Link:
    link: Link = _end(rig, "Link")(rig, joints, clock)
    return link


def open_port(rig: Rig, joints: Sequence[str], clock: Clock) -> Port:
    port: Port = _end(rig, "Port")(rig, joints, clock)
    return port


def _end(rig: Rig, end: str) -> Any:
    try:
        module = import_module(f"harness.hardware.{rig.protocol}.{end.lower()}")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("cyclonedds"):
            raise
        raise SetupError(f"a {rig.protocol} rig needs DDS: pip install 'legged-harness[hardware]'") from None
    return getattr(module, type(rig.link).__name__ + end)
