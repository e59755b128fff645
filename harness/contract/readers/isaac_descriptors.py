"""Isaac Lab's IO descriptors."""

from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from harness.contract.partial import Values
from harness.contract.readers import managers
from harness.contract.readers.base import Context, Reader, Upstream, by_name, has, servos
from harness.errors import SetupError
from harness.files import validate

Numbers = float | list[float] | list[list[float]]


class Articulation(Upstream):
    joint_names: list[str]
    default_joint_pos: list[float]
    default_joint_stiffness: list[float]
    default_joint_damping: list[float]
    default_joint_armature: list[float] | None = None

    def servo_values(self, names: list[str]) -> list[dict[str, float]]:
        """The pose, kp and kd under these names."""
        keys = ("default_joint_pos", "default_joint_stiffness", "default_joint_damping")
        return [by_name(key, getattr(self, key), names) for key in keys]


class Articulations(Upstream):
    robot: Articulation


class _Overloads(Upstream):
    scale: float | list[float] | None = None
    clip: tuple[float, float] | None = None
    history_length: int | None = None


class _Term(Upstream):
    name: str
    shape: list[int] = Field(min_length=1)
    overloads: _Overloads = _Overloads()
    extras: dict[str, Any] | None = None
    joint_names: list[str] | None = None
    joint_pos_offsets: list[float] | None = None


class _Action(Upstream):
    full_path: str
    shape: list[int] | None = None
    joint_names: tuple[str, ...] = ()
    scale: Numbers = 1.0
    offset: Numbers = 0.0
    clip: list[tuple[float, float]] | None = None


class _Scene(Upstream):
    physics_dt: PositiveFloat
    dt: PositiveFloat


class _Descriptors(Upstream):
    observations: dict[str, list[_Term]]
    actions: list[_Action]
    articulations: Articulations
    scene: _Scene


def read(data: Values, context: Context) -> Values:
    config = validate(_Descriptors, data)
    robot, actions = config.articulations.robot, [action for action in config.actions if any(action.shape or ())]
    if "policy" not in config.observations:
        raise SetupError(f"it has no observation group `policy`, only {', '.join(config.observations)}.")
    own = [name for action in actions for name in action.joint_names]
    driven, joints = context.renamed(own), context.renamed(robot.joint_names, own)
    rule: dict[str, Values] = {"scale": {}, "offset": {}, "target_clip": {}}
    for action in actions:
        managers.require_position_action(action.full_path.rpartition(".")[2])
        names = context.renamed(action.joint_names, own)
        rule["scale"] |= by_name("scale", np.squeeze(action.scale).tolist(), names)
        rule["offset"] |= by_name("offset", np.squeeze(action.offset).tolist(), names)
        rule["target_clip"] |= managers.finite_ranges(by_name("clip", action.clip, names)) if action.clip else {}
    pose, kp, kd = robot.servo_values(joints)
    terms = []
    for entry in config.observations["policy"]:
        names = context.renamed(entry.joint_names or robot.joint_names, own)
        if entry.joint_pos_offsets and entry.name == "joint_pos_rel":
            pose |= by_name("joint_pos_offsets", entry.joint_pos_offsets, names)
        terms.append(_term(entry, names))
    armature = by_name("default_joint_armature", robot.default_joint_armature or 0.0, joints)
    return servos(context, driven, pose, kp, kd) | {
        "control_hz": round(1 / config.scene.dt, 9),
        "physics_dt": config.scene.physics_dt,
        "pd": managers.IMPLICIT,
        "trained_armature": {name: armature[name] for name in driven} if robot.default_joint_armature else None,
        "observation": managers.observation(terms, driven),
        "action": {key: value or None for key, value in rule.items()},
    }


def _term(entry: _Term, joints: list[str]) -> Values:
    term = managers.function_term(entry.name)
    if (entry.extras or {}).get("modifiers"):
        term = managers.unknown_term(entry.name, "it has modifiers, which the file does not describe")
    elif term["term"] == "command" and entry.shape[-1] != 3:
        term["size"] = entry.shape[-1]
    elif term["term"] in ("joint_position", "joint_velocity"):
        term["joints"] = joints
    return managers.processed(term, entry.overloads.scale, entry.overloads.clip, entry.overloads.history_length)


READER = Reader(has("observations", "actions", "articulations"), read)
