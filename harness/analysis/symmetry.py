"""The mirror test: a mirrored state and mirrored readings should give the mirrored action."""

from dataclasses import replace

import numpy as np

from harness import frames
from harness.contract import Contract
from harness.contract.sensors import Sensors
from harness.controller import Controller
from harness.errors import NotApplicable
from harness.frames import Array
from harness.metrics import Metric
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, at_rest
from harness.rollout import Subject
from harness.scenario import Box, Terrain
from harness.trace import Trace

VECTOR, ROTATION = np.array([1, -1, 1]), np.array([-1, 1, -1])
TOLERANCE = 0.02
"""How far from each other's mirror image two joints may be: in m, and between their unit axes."""
DEFINITION = (
    "The RMS gap between the joint targets for a mirrored trial and the mirror of the trial's own, "
    "as a share of how much the targets vary."
)


def mirror_error(subject: Subject) -> Metric:
    """A metric: 0 for a symmetric policy, and above 1 where a mirrored situation gets an unrelated answer."""
    partner, sign = joint_mirror(subject.robot)
    contract, driven = subject.contract, subject.wiring.driven.tolist()
    if set(partner[driven].tolist()) != set(driven):
        raise NotApplicable("the policy drives a joint on one side only")
    action_order = [driven.index(joint) for joint in partner[driven].tolist()]

    def targets(told: Contract, trace: Trace, is_mirrored: bool) -> Array:
        """Open loop: the policy is shown the trial's states, readings and earlier actions."""
        states, command, actions = trace.states, trace.command.astype(float), trace.action
        seen, terrain = {name: trace.seen(name) for name in trace.readings}, trace.trial.terrain
        if is_mirrored:
            qpos = np.hstack([states.base_pos_w * VECTOR, states.base_quat_w * (1, *ROTATION)])
            qvel = np.hstack([states.base_lin_vel_w * VECTOR, states.base_ang_vel_b * ROTATION])
            joint_pos, joint_vel = states.joint_pos[:, partner] * sign, states.joint_vel[:, partner] * sign
            states = State(np.hstack([qpos, joint_pos]), np.hstack([qvel, joint_vel]))
            command, actions = command * (1, -1, -1), actions[:, action_order] * sign[driven]
            seen = {name: _mirrored_reading(name, values, told.sensors) for name, values in seen.items()}
            terrain = _mirrored_terrain(terrain)
        controller, given = Controller(told, subject.network, subject.robot, [terrain], subject.encoder), []
        for row in (slice(index, index + 1) for index in range(len(trace))):
            observation = controller.observe(states[row], command[row], {name: v[row] for name, v in seen.items()})
            given.append(controller.infer(observation)[0])
            controller.decode(actions[row])
        return np.asarray(subject.wiring.action_offset[driven] + subject.wiring.action_scale[driven] * np.array(given))

    def measure(trace: Trace) -> float:
        own = targets(contract, trace, is_mirrored=False)
        variants = [contract, *_half_a_cycle_later(contract)]
        gaps = [targets(told, trace, is_mirrored=True) - own[:, action_order] * sign[driven] for told in variants]
        return float(np.sqrt(min(np.mean(gap**2) for gap in gaps) / max(own.var(axis=0).mean(), 1e-12)))

    return Metric("mirror_error", "%", DEFINITION, measure, "lower", margin=0.05)


def joint_mirror(robot: Robot) -> tuple[Array, Array]:
    """Each joint's partner on the other side, and the sign between them, from the geometry and not from names."""
    kinematics = Kinematics(robot, at_rest(np.zeros(len(robot.joints))))
    links = [kinematics.link(joint.link) for joint in robot.joints]
    places = np.array([link.offset(joint.anchor).pos for link, joint in zip(links, robot.joints, strict=True)])
    axes = np.array([frames.rotate(link.quat, joint.axis) for link, joint in zip(links, robot.joints, strict=True)])
    mirrored = axes * [ROTATION if joint.kind == "hinge" else VECTOR for joint in robot.joints]
    alignment = mirrored @ axes.T
    misfit = np.linalg.norm(places[:, None] * VECTOR - places, axis=-1) + 1 - np.abs(alignment)
    partner, joints = misfit.argmin(axis=1), np.arange(len(robot.joints))
    if len(unmatched := np.flatnonzero((misfit.min(axis=1) > TOLERANCE) | (partner[partner] != joints))):
        raise NotApplicable(f"the robot is not symmetric: {robot.joints[unmatched[0]].name} has no mirror image")
    return partner, np.sign(alignment[joints, partner])


def _half_a_cycle_later(contract: Contract) -> list[Contract]:
    """Where a clock says which leg to swing, the mirrored gait is the same one half a cycle on."""
    terms = [
        term.model_copy(update={"phases": [phase + 0.5 for phase in term.options.get("phases", [0])]})
        if term.term == "clock"
        else term
        for term in contract.observation.terms
    ]
    later = contract.model_copy(update={"observation": contract.observation.model_copy(update={"terms": tuple(terms)})})
    return [later] * any(term.term == "clock" for term in terms)


def _mirrored_reading(name: str, values: Array, sensors: Sensors) -> Array:
    if name == "goal":
        return np.asarray(values * VECTOR[:2])
    image = sensors.images[name]
    across = 1 + getattr(image, "axes", "zy").index("y")
    return np.flip(values.reshape(-1, *image.shape), across).reshape(values.shape)


def _mirrored_terrain(terrain: Terrain) -> Terrain:
    moved = (replace(shape, center=(shape.center[0], -shape.center[1], shape.center[2])) for shape in terrain.shapes)
    return Terrain(tuple(replace(shape, yaw=-shape.yaw) if isinstance(shape, Box) else shape for shape in moved))
