"""rl_sar's `config.yaml`, over the robot's `base.yaml`."""

from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat

from harness.contract.partial import Assumed, Values
from harness.contract.readers import managers
from harness.contract.readers.base import Context, Count, Reader, Upstream, by_name, pick, servos
from harness.errors import SetupError
from harness.files import read_yaml, validate

TERMS = {
    "lin_vel": ("linear_velocity", "lin_vel_scale"),
    "ang_vel": ("angular_velocity", "ang_vel_scale"),
    "gravity_vec": ("gravity", None),
    "commands": ("command", "commands_scale"),
    "dof_pos": ("joint_position", "dof_pos_scale"),
    "dof_vel": ("joint_velocity", "dof_vel_scale"),
    "actions": ("last_action", None),
}
"""Upstream's terms: ours, and the key of the scale."""
TERMS["ang_vel_body"] = TERMS["ang_vel"]


class _Config(Upstream):
    dt: PositiveFloat
    decimation: Count
    joint_names: list[str]
    joint_mapping: list[int]
    wheel_indices: list[int] | None = None
    observations: list[str]
    observations_history: list[int] | None = None
    observations_history_priority: Literal["time", "term"] = "time"
    clip_obs: float
    clip_actions_lower: list[float] | None = None
    clip_actions_upper: list[float] | None = None
    rl_kp: list[float]
    rl_kd: list[float]
    default_dof_pos: list[float]
    action_scale: list[float] | float


def _section(data: Values) -> dict[str, Any]:
    """The file's one top key is its own folder, such as `go2/himloco`."""
    section = next(iter(data.values())) if len(data) == 1 else None
    return section if isinstance(section, dict) else {}


def read(data: Values, context: Context) -> Values:
    merged = _base(context) | _section(data)
    config = validate(_Config, merged)
    joints = context.renamed(pick("joint_mapping", config.joint_names, config.joint_mapping))
    if config.wheel_indices:
        raise SetupError(
            f"wheels ({', '.join(pick('wheel_indices', joints, config.wheel_indices))}) are not supported."
        )
    if any(name.startswith("whole_body_tracking/") for name in config.observations):
        raise SetupError(managers.OUTSIDE_CLIP)
    action: Values = {"scale": by_name("action_scale", config.action_scale, joints)}
    if config.clip_actions_lower and config.clip_actions_upper:
        lower, upper = (
            by_name(key, getattr(config, key), joints) for key in ("clip_actions_lower", "clip_actions_upper")
        )
        action["clip"] = {name: (lower[name], upper[name]) for name in joints}
    lists = (by_name(key, getattr(config, key), joints) for key in ("default_dof_pos", "rl_kp", "rl_kd"))
    return servos(context, joints, *lists) | {
        "control_hz": round(1 / (config.dt * config.decimation), 9),
        "torque_limit": Assumed(
            None, "the robot file's, since rl_sar sends targets that `torque_limits` does not bound"
        ),
        "observation": {
            "terms": [_term(name, merged) for name in config.observations],
            "clip": config.clip_obs,
            "history": _history(config),
        },
        "action": action,
    }


def _base(context: Context) -> dict[str, Any]:
    for folder in context.path.absolute().parents[:3]:
        if (folder / "base.yaml").is_file():
            return _section(read_yaml(folder / "base.yaml", "rl_sar base config"))
    raise SetupError("rl_sar keeps the rate and the joint names in base.yaml. Put that beside it, or one folder up.")


def _term(name: str, config: Values) -> Values:
    if name not in TERMS:
        return managers.unknown_term(name)
    term, scale = TERMS[name]
    if scale and scale not in config:
        raise SetupError(f"`{scale}` is missing.")
    return {"term": term} | ({"scale": config[scale]} if scale else {})


def _history(config: _Config) -> Values | None:
    ages = config.observations_history
    if not ages or ages == [0]:
        return None
    steps = set(np.diff(ages).tolist())
    if len(steps) != 1 or min(ages) != 0:
        raise SetupError(f"`observations_history` must be evenly spaced and include 0, unlike {ages}.")
    step = steps.pop()
    return {
        "length": len(ages),
        "layout": "per_frame" if config.observations_history_priority == "time" else "per_term",
        "order": "newest_first" if step > 0 else "oldest_first",
        "fill": "zeros",
        "stride": abs(step),
    }


READER = Reader(
    lambda data: {"rl_kp", "observations"} <= _section(data).keys(), read, lambda data: _section(data).get("model_name")
)
