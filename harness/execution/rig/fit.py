"""Whether a policy and a scenario fit a rig, as far as the files alone can tell."""

from dataclasses import replace

import numpy as np

from harness import frames
from harness.errors import SetupError
from harness.execution.rig.estimator import imu_motion
from harness.hardware.monitor import Brief
from harness.hardware.rigfile import Rig
from harness.robot.kinematics import at_rest, standing
from harness.rollout import Subject
from harness.scenario import Box, Command, Push, Scenario, Sight, Switch, Terrain, Track, Variations, Walk

OF_THE_CONTROLLER = {"kp_scale", "kd_scale", "action_delay", "observation_delay", "jitter", "dropped_frames"}
OF_THE_CONTROLLER |= {"sensor_noise", "sensor_bias"}
"""Variations that the harness applies around its own controller, and so cannot apply to a program."""


def brief_of(subject: Subject, rig: Rig) -> Brief:
    robot, wiring = subject.robot, subject.wiring
    if passive := [joint.name for joint in robot.joints if not joint.actuated]:
        raise SetupError(f"a rig measures only joints with motors, and {', '.join(passive)} have none.")
    if rig.imu not in robot.frames:
        raise SetupError(f"the robot has no body or site {rig.imu!r}. Name the one with the IMU as the rig's `imu`.")
    if subject.perceives and not rig.shared_memory:
        raise SetupError(
            f"the policy's `sensors` travel over `shared_memory` only, and the rig's link is {rig.protocol}."
        )
    return Brief(
        rig=rig,
        joints=tuple(robot.joint_names),
        lower=robot.joint_values("lower"),
        upper=robot.joint_values("upper"),
        torque_limit=wiring.torque_limit,
        kp=wiring.kp,
        kd=wiring.kd,
        imu_up=frames.rotate_inverse(imu_motion(robot, rig.imu, at_rest(wiring.default_pose)).quat, frames.UP),
        control_dt=subject.contract.control_dt,
    )


def unbounded(brief: Brief) -> list[str]:
    """Why the watchdog could not keep this policy's commands within bounds."""
    limits, found = brief.rig.limits, []
    lacking = {
        "torque limit": ~np.isfinite(brief.torque_limit),
        "range": ~np.isfinite(brief.upper - brief.lower),
        f"kp within the rig's limit of {limits.kp:g}": brief.kp > limits.kp,
        f"kd within the rig's limit of {limits.kd:g}": brief.kd > limits.kd,
    }
    for what, joints in lacking.items():
        if joints.any():
            found.append(f"no {what} at {', '.join(np.compress(joints, brief.joints))}")
    if limits.command_timeout < 2 * brief.control_dt:
        found.append(f"`limits.command_timeout` is under two control periods, {2 * brief.control_dt:g} s")
    return found


def signals_needed(subject: Subject) -> list[str]:
    """What the observation depends on beyond the IMU and the encoders, through whatever term."""
    state = standing(subject.robot, np.tile(subject.wiring.default_pose, (4, 1)))
    moved = replace(state, qpos=state.qpos.copy(), qvel=state.qvel.copy())
    moved.base_lin_vel_w[1] += 0.1
    moved.base_pos_w[2] += 0.05
    raised = Terrain((Box((0, 0, 0), (10, 10, 0.1)),))
    controller = subject.controller([Terrain(), Terrain(), Terrain(), raised])
    controller.step(state, np.zeros((4, 3)))  # some terms are relative to the start
    plain, *others = controller.observe(moved, np.zeros((4, 3)))
    names = "the base's linear velocity", "the base's position", "the terrain's height"
    return [name for name, other in zip(names, others, strict=True) if not np.allclose(plain, other, atol=1e-6)]


def cannot_run(rig: Rig, scenario: Scenario) -> str | None:
    """Why this rig cannot stage a scenario. It is never run with a part left out."""
    varied = scenario.variations.stated().keys()
    events = {type(event) for event in scenario.events}
    if isinstance(scenario.task, Track):
        return "a rig cannot start a robot in the first frame of a clip"
    if Switch in events or scenario.step_divisor > 1:
        return "a rig cannot switch policies or change the physics step"
    if not rig.program:
        if scenario.sight != Sight():
            return "a rig cannot change its sensors"
        if Push in events or scenario.trial(0).terrain.shapes:
            return "a rig cannot push the robot or lay terrain"
        return f"a rig cannot vary {', '.join(varied)}" if scenario.variations != Variations() else None
    if refused := [name for name in varied if name in OF_THE_CONTROLLER]:
        return f"a deploy program cannot be given another {', '.join(refused)}"
    walks = [part for part in (scenario.task, *scenario.events) if isinstance(part, Walk | Command)]
    speeds = [(w.vx, w.vy, w.yaw_rate) for w in walks] + [(getattr(scenario.task, "speed", 0), 0, 0)]
    if rig.unitree and (np.abs(speeds) > rig.unitree.full_stick).any():
        return "its command is past the end of the remote's stick"
    return None
