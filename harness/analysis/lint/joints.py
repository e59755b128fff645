"""Lint for the contract's values at each joint."""

import re
from collections.abc import Iterator

import numpy as np

from harness import frames
from harness.analysis.lint.finding import Finding, some
from harness.frames import GRAVITY, Array
from harness.robot import Robot
from harness.robot.kinematics import Kinematics, at_rest
from harness.rollout import Subject

PLAUSIBLE_STIFFNESS = (0.02, 30.0)
"""Of the stiffest joint, in weights times standing heights per radian. Public policies lie from about 0.1 to 1."""
POSE_SLACK = 0.1
"""How far past a limit, in rad, a default pose may lie with only a warning."""
OTHER_SIDE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}


def implausible_gains(subject: Subject) -> Iterator[Finding]:
    contract, wiring = subject.contract, subject.wiring
    names, kp, kd = np.array(contract.joints), wiring.kp[wiring.driven], wiring.kd[wiring.driven]
    fix = f"Correct `kp` and `kd` in {contract.source('kp')}, or override them in the contract."
    load = subject.robot.mass * GRAVITY * subject.standing_height
    if (placeholder := (kp == 1) & (kd == 0)).any():
        why = "which mjlab exports for explicit PD actuators in place of their gains"
        yield Finding(f"kp is 1 and kd is 0 at {some(names[placeholder].tolist())}, {why}. {fix}", stops=True)
        return
    if (kp == 0).any():
        why = "Wheels and torque actions are not supported, and a position target needs a stiffness"
        yield Finding(f"kp is 0 at {some(names[kp == 0].tolist())}. {why}. {fix}", stops=True)
    elif load > 0 and not PLAUSIBLE_STIFFNESS[0] < kp.max() / load < PLAUSIBLE_STIFFNESS[1]:
        yield Finding(f"The highest kp, {kp.max():g}, is implausible for a robot of {subject.robot.mass:.3g} kg. {fix}")
    if (swapped := (kd > kp) & (kp > 0)).any():
        yield Finding(f"kd is above kp at {some(names[swapped].tolist())}, as if they were swapped. {fix}")
    if (undamped := kd + subject.robot.joint_values("damping")[wiring.driven] == 0).any():
        yield Finding(f"Nothing damps {some(names[undamped].tolist())}: kd is 0. {fix}")


def asymmetry(subject: Subject) -> Iterator[Finding]:
    wiring, names = subject.wiring, subject.robot.joint_names
    pairs = [(left, right) for left, right in mirrored(names) if (left in wiring.driven) == (right in wiring.driven)]
    axes = _axes(subject.robot)
    order = "Its list may be in another order than `joints`, or hold a typing slip"
    for key, values, likely in (
        ("kp", wiring.kp, order),
        ("kd", wiring.kd, order),
        ("action.scale", np.abs(wiring.action_scale), order),
        ("default_pose", wiring.default_pose, f"{order}, or come from a randomised environment"),
    ):
        uneven = []
        for left, right in pairs:
            sign = 1.0
            if key == "default_pose":  # a mirror turns an axis over, except along y
                sign = float(axes[left] * (-1, 1, -1) @ axes[right])
                sign = np.sign(sign if abs(sign) > 0.9 else values[left] * values[right])
            if not np.isclose(values[left], sign * values[right], rtol=0.001, atol=0.002):
                uneven.append(f"{names[left]} {values[left]:.4g} against {names[right]} {values[right]:.4g}")
        if uneven:
            source = subject.contract.source(key)
            yield Finding(f"`{key}` differs between left and right: {some(uneven)}. {likely}. Check {source}.")


def pose_outside_limits(subject: Subject) -> Iterator[Finding]:
    pose, joints = subject.wiring.default_pose, subject.robot.joints
    excess = np.abs(pose - pose.clip(subject.robot.joint_values("lower"), subject.robot.joint_values("upper")))
    outside = [
        f"{joint.name} at {angle:.4g} against [{joint.lower:.4g}, {joint.upper:.4g}]"
        for joint, angle, past in zip(joints, pose, excess, strict=True)
        if past > 1e-3
    ]
    if outside:
        yield Finding(
            f"The default pose is outside the joint limits: {some(outside)}. Check that `default_pose` in "
            f"{subject.contract.source('default_pose')} is in radians, in the order of `joints`, and for this robot.",
            stops=bool(excess.max() > POSE_SLACK),
        )


def mirrored(names: list[str]) -> Iterator[tuple[int, int]]:
    """Pairs such as `left_knee` and `right_knee`, or `FL_hip` and `FR_hip`."""
    for index, name in enumerate(names):
        for side in re.finditer("|".join(OTHER_SIDE), name):
            if (other := name[: side.start()] + OTHER_SIDE[side[0]] + name[side.end() :]) in names:
                yield index, names.index(other)


def _axes(robot: Robot) -> list[Array]:
    kinematics = Kinematics(robot, at_rest(np.zeros(len(robot.joints))))
    return [frames.rotate(kinematics.link(joint.link).quat, joint.axis) for joint in robot.joints]
