"""The actuator groups in Isaac Lab's `env.yaml`, which name joints by regular expression."""

import math
import re
from collections.abc import Mapping, Sequence

from harness.contract.binding import UNREACHED_SPEED
from harness.contract.partial import Unknown, Values
from harness.contract.readers.base import Context, Upstream, servos
from harness.errors import SetupError

ByPattern = float | dict[str, float] | None
PLAIN = ("ImplicitActuator", "IdealPDActuator", "DelayedPDActuator", "DCMotor", "UnitreeActuator")


class Actuator(Upstream):
    class_type: str
    joint_names_expr: list[str]
    stiffness: ByPattern = None
    damping: ByPattern = None
    armature: ByPattern = None
    effort_limit: ByPattern = None
    effort_limit_sim: ByPattern = None
    velocity_limit: ByPattern = None
    saturation_effort: float | None = None
    network_file: str | None = None
    X1: float | None = None
    X2: float | None = None
    Y1: float | None = None
    """Unitree's motors: the knee speed, the no-load speed and the torque below the knee."""

    @property
    def kind(self) -> str:
        return self.class_type.rpartition(":")[2]


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    try:
        return [name for name in names if any(re.fullmatch(pattern, name) for pattern in patterns)]
    except re.error as error:
        raise SetupError(f"{error.pattern!r} is not a regular expression: {error}.") from None


def expand[T](value: dict[str, T] | T | None, names: Sequence[str]) -> dict[str, T]:
    """One value or a value by pattern, for the joints that it covers."""
    if isinstance(value, dict):
        return {name: each for pattern, each in value.items() for name in matching([pattern], names)}
    return {} if value is None else dict.fromkeys(names, value)


def motors(
    groups: Mapping[str, Actuator], driven: Sequence[str], pose: Mapping[str, float], context: Context
) -> Values:
    """The contract's gains, limits and PD law."""
    own_limit = {joint.name: joint.torque_limit for joint in context.robot().joints}
    kp, kd, armature, limit, knee, no_load = (dict[str, object]() for _ in range(6))
    for label, group in groups.items():
        if group.network_file:
            raise SetupError(f"{label}: actuator networks ({group.kind}) are not supported.")
        if group.kind not in PLAIN:
            context.warn(f"{label}: {group.kind} runs as a plain PD law. Set `torque_limit` to what it allows.")
        names = matching(group.joint_names_expr, list(own_limit))
        for gains, stated, key in ((kp, group.stiffness, "kp"), (kd, group.damping, "kd")):
            in_usd = Unknown(f"the file leaves it to the USD asset. Give it as `{key}: {{JOINT: VALUE}}`.")
            gains |= dict.fromkeys(names, in_usd if stated is None else 0.0) | expand(stated, names)
        armature |= expand(group.armature, names)
        efforts = [expand(value, names) for value in (group.effort_limit, group.effort_limit_sim, group.Y1)]
        speeds = expand(group.velocity_limit, names)
        for name in names:  # training often allows more than the motor has
            most = min(own_limit[name], *(effort.get(name, math.inf) for effort in efforts))
            if group.saturation_effort and name in speeds:
                most = min(most, group.saturation_effort)
                knee[name], no_load[name] = speeds[name] * (1 - most / group.saturation_effort), speeds[name]
            elif group.X1 and group.X2 and group.X1 < group.X2:
                knee[name], no_load[name] = group.X1, group.X2
            limit[name] = min(most, 1e9)

    def of_driven(values: Mapping[str, object], rest: float) -> Values:
        return {name: values.get(name, rest) for name in driven}

    curve = {"knee": of_driven(knee, UNREACHED_SPEED), "no_load": of_driven(no_load, 2 * UNREACHED_SPEED)}
    return servos(context, driven, pose, kp, kd) | {
        "pd": "implicit" if any("Implicit" in group.kind for group in groups.values()) else "explicit",
        "torque_limit": of_driven(limit, 1e9),
        "torque_speed": curve if knee else {},
        "trained_armature": of_driven(armature, 0.0) if armature else None,
    }
