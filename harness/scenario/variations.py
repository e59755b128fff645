"""What may differ between the trials of a scenario."""

from dataclasses import dataclass, fields
from math import inf, isfinite

from harness.errors import SetupError


@dataclass(frozen=True)
class Uniform:
    """A value that each trial draws for itself."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise SetupError(f"{self} must go from low to high.")


Value = float | Uniform
"""In a scenario. In a trial, each is a `float`."""


def check_range(name: str, value: object, low: float = -inf, high: float = inf, *, drawn: bool = False) -> None:
    """Only a value that each trial has `drawn` for it may be a `Uniform`."""
    ends = (value.low, value.high) if drawn and isinstance(value, Uniform) else (value,)
    if not all(isinstance(end, int | float) and isfinite(end) and low <= end <= high for end in ends):
        raise SetupError(f"{name} must be a finite number from {low:g} to {high:g}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Variations[V: Value]:
    """Departures from the nominal robot, ground and link. docs/scenarios.md describes each."""

    friction: V | None = None
    """Between robot and ground. None keeps what the robot's file gives."""
    restitution: V | float = 0.0
    mass_scale: V | float = 1.0
    base_mass_scale: V | float = 1.0
    payload: V | float = 0.0
    """In kg, at the base's centre of mass."""
    com_x: V | float = 0.0
    com_y: V | float = 0.0
    com_z: V | float = 0.0
    """Shifts of the base's centre of mass, in m."""
    armature_scale: V | float = 1.0
    kp_scale: V | float = 1.0
    kd_scale: V | float = 1.0
    action_delay: V | float = 0.0
    observation_delay: V | float = 0.0
    jitter: V | float = 0.0
    """Each action is late by up to this many seconds more."""
    dropped_frames: V | float = 0.0
    """The share of actions that never arrive."""
    sensor_noise: V | float = 0.0
    sensor_bias: V | float = 0.0
    """Multiples of the standard noise and bias."""
    heading: V | float = 0.0
    joint_noise: V | float = 0.02
    """Each joint starts up to this far from the default pose, except in trial 0."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                check_range(field.name, value, *_RANGES.get(field.name, (0, inf)), drawn=True)

    def stated(self) -> dict[str, V]:
        """Those that differ from their defaults."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}


_RANGES = {
    **dict.fromkeys(("payload", "com_x", "com_y", "com_z", "heading"), (-inf, inf)),
    **dict.fromkeys(("restitution", "dropped_frames", "action_delay", "observation_delay", "jitter"), (0, 1)),
    **dict.fromkeys(("mass_scale", "base_mass_scale"), (0.01, inf)),
}
