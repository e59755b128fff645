"""Bind a contract to a robot, by joint name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from harness.contract.schema import MIN_PHYSICS_DT, Contract, HeldJoint
from harness.contract.values import Range
from harness.errors import SetupError, unknown
from harness.files import match_names, naming
from harness.frames import Array
from harness.robot import Robot

FREE = HeldJoint(position=0, kp=0, kd=0)
UNREACHED_SPEED = 1e9


@dataclass(frozen=True, eq=False)
class Wiring:
    """A contract's values as arrays over all of the robot's joints, in the robot's order."""

    driven: Array
    """The robot's index of each action."""
    default_pose: Array
    kp: Array
    kd: Array
    torque_limit: Array
    rated_torque: Array
    """NaN where the contract states none."""
    action_scale: Array
    action_offset: Array
    physics_dt: float
    substeps: int
    """Physics steps in one control step."""
    action_range: Array
    """(2, actions): the lowest and the highest, in the order of the actions."""
    target_range: Array
    """(2, joints)"""
    torque_speed: tuple[Array, Array] | None
    """The knee and no-load speeds."""
    extra_command: tuple[float, ...]


def bind(contract: Contract, robot: Robot) -> Wiring:
    @contextmanager
    def blame(key: str) -> Iterator[None]:
        with naming(f"{contract.source(key)}: {key}"):
            yield

    def spread(key: str, value: float | Sequence[float] | Mapping[str, float] | None, rest: Array) -> Array:
        values = np.array(rest, dtype=float)
        if value is not None:
            with blame(key):
                values[driven] = per_joint(value, contract.joints)
        return values

    def limits(key: str, value: Range | Mapping[str, Range] | None) -> Array:
        with blame(key):
            stated = match_names(value if isinstance(value, Mapping) else {"*": value}, contract.joints, "joint")
        return np.array([stated.get(name) or (-np.inf, np.inf) for name in contract.joints]).T

    with blame("joints"):
        driven = joint_indices(robot, contract.joints)
        held = _held_joints(contract, robot)
    physics_dt = contract.physics_dt or robot.timestep
    with blame("control_hz"):
        substeps = _substeps(contract.control_dt, physics_dt)
    default_pose = spread("default_pose", contract.default_pose, np.array([joint.position for joint in held]))
    target_range = np.tile([[-np.inf], [np.inf]], len(held))
    target_range[:, driven] = limits("action.target_clip", contract.action.target_clip)
    if contract.action.clip_to_joint_range:
        target_range = target_range.clip(robot.joint_values("lower"), robot.joint_values("upper"))
    torque_speed = None
    if curve := contract.torque_speed:
        knee = spread("torque_speed.knee", curve.knee, np.full(len(held), UNREACHED_SPEED))
        torque_speed = knee, spread("torque_speed.no_load", curve.no_load, np.full(len(held), 2 * UNREACHED_SPEED))
        if (knee >= torque_speed[1]).any():
            raise SetupError(f"{contract.source('torque_speed')}: torque_speed: `knee` must be below `no_load`.")
    return Wiring(
        driven=driven,
        default_pose=default_pose,
        kp=spread("kp", contract.kp, np.array([joint.kp for joint in held])),
        kd=spread("kd", contract.kd, np.array([joint.kd for joint in held])),
        torque_limit=spread("torque_limit", contract.torque_limit, robot.joint_values("torque_limit")),
        rated_torque=spread("rated_torque", contract.rated_torque, np.full(len(held), np.nan)),
        action_scale=spread("action.scale", contract.action.scale, np.zeros(len(held))),
        action_offset=spread("action.offset", contract.action.offset, default_pose),
        physics_dt=physics_dt,
        substeps=substeps,
        action_range=limits("action.clip", contract.action.clip),
        target_range=target_range,
        torque_speed=torque_speed,
        extra_command=contract.commands.extra,
    )


def joint_indices(robot: Robot, names: Sequence[str]) -> Array:
    known = robot.joint_names
    for name in names:
        if name not in known:
            raise SetupError(unknown("joint", name, known))
    return np.array([known.index(name) for name in names], dtype=int)


def per_joint(value: float | Sequence[float] | Mapping[str, float], joints: Sequence[str]) -> list[float]:
    """One number for each joint, from any of the three ways to write them."""
    if isinstance(value, Mapping):
        by_name = match_names(value, joints, "joint")
        if missing := [name for name in joints if name not in by_name]:
            raise SetupError(f"no value for {', '.join(missing)}. Add them, or a first entry `'*': VALUE`.")
        return [by_name[name] for name in joints]
    if isinstance(value, Sequence):
        if len(value) != len(joints):
            raise SetupError(f"{len(value)} values for {len(joints)} joints.")
        return list(value)
    return [value] * len(joints)


def _held_joints(contract: Contract, robot: Robot) -> list[HeldJoint]:
    others = [joint for joint in robot.joints if joint.name not in contract.joints]
    held = match_names(contract.held_joints, [joint.name for joint in others], "held joint")
    if unclaimed := [joint.name for joint in others if joint.actuated and joint.name not in held]:
        raise SetupError(
            f"the robot also has motors at {', '.join(unclaimed)}. List them under `joints`, or say how they "
            "are held, for example `held_joints: {'*': {position: 0, kp: 40, kd: 1}}`."
        )
    return [held.get(name, FREE) for name in robot.joint_names]


def _substeps(control_dt: float, physics_dt: float) -> int:
    if physics_dt < MIN_PHYSICS_DT:
        raise SetupError(
            f"the robot file's time step, {physics_dt:g} s, is under {MIN_PHYSICS_DT:g} s. State `physics_dt`."
        )
    substeps = max(1, round(control_dt / physics_dt))
    if not np.isclose(substeps * physics_dt, control_dt, rtol=1e-4, atol=0):
        raise SetupError(
            f"the control period, {control_dt:g} s, is no multiple of the physics step, {physics_dt:g} s. "
            f"The nearest that fits is `physics_dt: {control_dt / substeps:.6g}`."
        )
    return substeps
