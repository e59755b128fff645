"""Unitree's `deploy.yaml`, from unitree_rl_lab and unitree_rl_mjlab."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, PositiveFloat

from harness.contract.partial import Assumed, Values
from harness.contract.readers import managers
from harness.contract.readers.base import Context, Reader, Upstream, by_name, has, pick, servos
from harness.contract.readers.unitree_motors import motor_table, no_table
from harness.errors import SetupError
from harness.files import validate


class _Action(Upstream):
    scale: list[float] | float | None = None
    offset: list[float] | float | None = None
    clip: list[tuple[float, float]] | None = None
    joint_ids: list[int | None] | None = None


class _Term(Upstream):
    params: dict[str, Any] | None = None
    scale: list[float] | float | None = None
    clip: tuple[float, float] | None = None
    history_length: int | None = None


class _Command(Upstream):
    ranges: managers.Ranges | None = None


class _Deploy(Upstream):
    joint_ids_map: list[int] = Field(min_length=1)
    step_dt: PositiveFloat
    stiffness: list[float]
    damping: list[float]
    default_joint_pos: list[float]
    commands: dict[str, _Command] | None = None
    actions: dict[str, _Action] = Field(min_length=1)
    observations: dict[str, dict[str, Any] | bool] = Field(min_length=1)


def read(data: Values, context: Context) -> Values:
    config = validate(_Deploy, data)
    for kind in config.actions:
        managers.require_position_action(kind)
    action, motors = config.actions["JointPositionAction"], config.joint_ids_map
    if table := motor_table(context, motors):
        joints = [table[motor] for motor in motors]
    elif context.stated_joints:
        joints = list(context.stated_joints)
    else:
        return {"joints": no_table(len(motors))}
    by_name("joint_ids_map", motors, joints)
    driven = _selected(joints, action.joint_ids)
    kp, kd = (_gains(config, key, joints, context) for key in ("stiffness", "damping"))
    velocity = (config.commands or {}).get("base_velocity")
    ranges = velocity and velocity.ranges
    return servos(context, driven, by_name("default_joint_pos", config.default_joint_pos, joints), kp, kd) | {
        "control_hz": 1 / config.step_dt,
        "observation": _observation(config, joints, driven, context),
        "action": {
            "scale": by_name("scale", 1.0 if action.scale is None else action.scale, driven),
            "offset": by_name("offset", action.offset or 0.0, driven),
            "target_clip": action.clip and by_name("clip", action.clip, driven),
        },
        "commands": ranges.commands() | {"clamp": Assumed(True, "Unitree's runtime clamps")} if ranges else {},
    }


def _selected(joints: Sequence[str], ids: object) -> list[str]:
    """All joints are written as null, or as a Python slice of nulls."""
    chosen = [index for index in ids if isinstance(index, int)] if isinstance(ids, list) else []
    return pick("joint_ids", joints, chosen) or list(joints)


def _gains(config: _Deploy, key: str, joints: Sequence[str], context: Context) -> dict[str, float]:
    """Gains are in the order of the motors, unlike every other list in the file."""
    gains, motors = getattr(config, key), config.joint_ids_map
    if len(gains) == len(motors) <= max(motors):
        context.warn(
            f"`{key}` has {len(gains)} values for motors up to {max(motors)}, so it is read in the policy's order. "
            "Unitree's runtime reads it by motor index, and would give some joints the wrong gain: pad it with zeros."
        )
        return by_name(key, gains, joints)
    if len(gains) <= max(motors):
        raise SetupError(f"`{key}` has {len(gains)} values, but `joint_ids_map` needs {max(motors) + 1}.")
    return by_name(key, pick("joint_ids_map", gains, motors), joints)


def _observation(config: _Deploy, joints: Sequence[str], driven: Sequence[str], context: Context) -> Values:
    grouped = not any(isinstance(entry, dict) and "params" in entry for entry in config.observations.values())
    groups: dict[Any, Any] = config.observations if grouped else {None: config.observations}
    terms, layout = [], "per_term"
    for port, group in groups.items():
        scale_first = False  # as upstream, it applies to the terms after it
        for name, entry in group.items() if isinstance(group, dict) else [(port, group)]:
            if name == "use_gym_history":
                layout = "per_frame" if entry else "per_term"
            elif name == "scale_first":
                scale_first = bool(entry)
            else:
                term = _term(name, validate(_Term, entry, name), joints, scale_first)
                if name == "gait_phase":
                    term |= _standstill(context)
                terms.append(term | ({"input": port} if grouped and len(groups) > 1 else {}))
                if name == "motion_command" and "body_names" not in context.export.metadata:
                    raise SetupError(managers.OUTSIDE_CLIP)
    return managers.observation(terms, driven, layout)


def _standstill(context: Context) -> Values:
    """Later releases of unitree_rl_mjlab zero `gait_phase` at a standstill, and the file does not say."""
    if "phase" in context.export.metadata.get("observation_names", "").split(","):
        return {"zero_below": 0.1}
    if not context.path.with_name("env.yaml").exists():
        context.warn(
            "`gait_phase` is read as a clock that never stops. If yours reads zero at a standstill, add "
            "`observation: {terms: {clock: {zero_below: 0.1}}}` to the contract."
        )
    return {}


def _term(name: str, entry: _Term, joints: Sequence[str], scale_first: bool) -> Values:
    term, clip = managers.function_term(name, entry.params), entry.clip
    if term["term"] in ("joint_position", "joint_velocity"):
        asset = (entry.params or {}).get("asset_cfg")
        term["joints"] = _selected(joints, asset.get("joint_ids") if isinstance(asset, dict) else None)
    if scale_first and clip and entry.scale:
        scale, *others = set(entry.scale) if isinstance(entry.scale, list) else {entry.scale}
        if others or scale <= 0:
            raise SetupError(f"{name}: `scale_first` with a clip needs one positive scale for the whole term.")
        clip = (clip[0] / scale, clip[1] / scale)
    return managers.processed(term, entry.scale, clip, entry.history_length)


READER = Reader(has("joint_ids_map", "observations"), read)
