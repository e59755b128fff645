"""Lint for the robot's model under this contract."""

from collections.abc import Iterator

import mujoco
import numpy as np

from harness import frames
from harness.analysis.lint.finding import Finding, some
from harness.contract.binding import per_joint
from harness.frames import Array
from harness.robot import Link
from harness.robot.compiled import compile_mjcf, scalar_joints
from harness.robot.kinematics import Kinematics, Motion, standing
from harness.rollout import Subject
from harness.rollout.referee import why_untouchable
from harness.scenario.tiles import OBSTACLES

FLOOR_SLACK = 0.01
ADD_ARMATURE = "Give the motors' rotor inertia as `robot: {armature: ...}`; 0.01 kg m² is typical of a small humanoid."


def pose_inside_floor(subject: Subject) -> Iterator[Finding]:
    robot = subject.robot
    kinematics = Kinematics(robot, standing(robot, subject.wiring.default_pose))
    solid = {index: link for index, link in enumerate(robot.links) if link.touches_ground}
    heights = {link.name: _bottom(link, kinematics.link(index)) for index, link in solid.items()}
    heights.setdefault(robot.links[0].name, subject.standing_height)
    if sunk := [f"{name} by {-height:.2f} m" for name, height in heights.items() if height < -FLOOR_SLACK]:
        yield Finding(
            f"With its feet on the ground, the default pose is inside the floor: {some(sunk)}. Check `default_pose` "
            f"in {subject.contract.source('default_pose')}, and that the feet are {', '.join(robot.foot_names)}.",
            stops=True,
        )


def unstable_pd(subject: Subject) -> Iterator[Finding]:
    """A semi-implicit Euler step holds while inertia exceeds dt kd / 2 + dt² kp / 4, in every mode of motion."""
    wiring, robot, mode = subject.wiring, subject.robot, subject.contract.pd
    own = robot.joint_values("damping")
    joint_damping = np.where(wiring.kd > 0, wiring.kd, own) if mode == "passive" else own
    motor_damping = wiring.kd * (mode != "passive")
    implicit = joint_damping * (robot.implicit_damping or mode == "implicit") + motor_damping * (mode == "implicit")
    net_damping = motor_damping + joint_damping - 2 * implicit  # taken implicitly, it adds dt times itself to inertia
    inertia = _joint_inertia(subject)

    def unstable(dt: float) -> Array:
        margins, modes = np.linalg.eigh(inertia - np.diag(dt * net_damping / 2 + dt**2 * wiring.kp / 4))
        return np.unique(np.abs(modes[:, margins < 0]).argmax(axis=0))

    if len(joints := unstable(wiring.physics_dt)):
        divisor = next((n for n in (2, 4, 5, 10, 20) if not len(unstable(wiring.physics_dt / n))), None)
        fixes = [f"`physics_dt: {wiring.physics_dt / divisor:g}`"] if divisor else []
        fixes += ["`pd: implicit`"] * (mode != "implicit") or ["a lower `kp`"]
        yield Finding(
            f"The {mode} PD law is unstable at a step of {wiring.physics_dt:g} s for the inertia of "
            f"{some([robot.joint_names[joint] for joint in joints])}, which will chatter or diverge. "
            f"Check the model's armature, or set {' or '.join(fixes)}.",
            stops=divisor != 2,  # a slight excess only chatters, within the torque limit
        )


def missing_armature(subject: Subject) -> Iterator[Finding]:
    contract = subject.contract
    lacking = subject.robot.joint_values("armature")[subject.wiring.driven] == 0
    if contract.trained_armature is not None:
        trained = np.array(per_joint(contract.trained_armature, contract.joints))
        if names := np.array(contract.joints)[lacking & (trained > 0)].tolist():
            yield Finding(
                f"The model has no armature at {some(names)}, but the policy was trained with up to "
                f"{trained.max():.3g} kg m² ({contract.source('trained_armature')}). Light joints will twitch, "
                "and the robot may fall in every engine. Copy the values to `robot: {armature: ...}`.",
                stops=bool(lacking.all()),
            )
    elif lacking.all():
        yield Finding(
            "The model has no armature. Most policies are trained with some, and their light joints twitch "
            f"without it. {ADD_ARMATURE} If training had none, state `trained_armature: 0`."
        )


def damped_base(subject: Subject) -> Iterator[Finding]:
    if subject.robot.base_is_damped:
        yield Finding(
            "The robot's file gives the floating base armature, damping or friction, probably through "
            "`<default><joint>`. Use `<freejoint>` for the base."
        )


def untouchable_body(subject: Subject) -> Iterator[Finding]:
    claimed = subject.contract.claims.terrains
    if claimed and (why := why_untouchable(subject)):
        yield Finding(
            f"{subject.contract.source('claims.terrains')} claims `terrains`, but {why}. Use a model whose whole "
            "body collides with the ground.",
            stops=any(name in claimed for name in OBSTACLES),
        )


def _bottom(link: Link, motion: Motion) -> float:
    """The height of the lowest point at which the link can touch the ground."""
    up = frames.rotate_inverse(motion.quat, frames.UP)
    outlines = (shape.outline() for shape in link.shapes if shape.friction is not None)
    return float(motion.pos[2] + min((points * up).sum(axis=1).min() - radius for points, radius in outlines))


def _joint_inertia(subject: Subject) -> Array:
    """(joints, joints): the inertia that the motors feel in the default pose, with the robot in the air."""
    _, model = compile_mjcf(subject.robot.mjcf)
    data, joints = mujoco.MjData(model), scalar_joints(model)
    data.qpos[model.jnt_qposadr[joints]] = subject.wiring.default_pose
    mujoco.mj_fwdPosition(model, data)
    inverse, dofs = np.zeros((model.nv, model.nv)), model.jnt_dofadr[joints]
    mujoco.mj_solveM(model, data, inverse, np.eye(model.nv))
    return np.linalg.inv(inverse[np.ix_(dofs, dofs)])
