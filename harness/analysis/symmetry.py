"""The mirror test: a mirrored state and mirrored readings should give the mirrored action."""

from dataclasses import dataclass, replace

import numpy as np

from harness import frames
from harness.contract import Contract
from harness.contract.sensors import Readings, Sensors
from harness.controller import Controller
from harness.errors import NotApplicable
from harness.frames import Array
from harness.metrics import Metric
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, at_rest
from harness.rollout import Subject
from harness.scenario import Box, Terrain
from harness.scenario.terrain import FLAT
from harness.trace import Trace

VECTOR, ROTATION = np.array([1, -1, 1]), np.array([-1, 1, -1])
TOLERANCE = 0.02
"""How far from each other's mirror image two joints may be: in m, and between their unit axes."""
ASKEW = 0.1
"""The sine of the roll or yaw past which a flipped image is not that of the mirrored scene."""
DEFINITION = (
    "The RMS gap between the joint targets for a mirrored trial and the mirror of the trial's own, "
    "as a share of how much the targets vary."
)


@dataclass(frozen=True, eq=False)
class Episode:
    """What a policy is shown, row by row, whatever it answers."""

    states: State
    command: Array
    actions: Array
    readings: Readings
    terrain: Terrain = FLAT


def mirror_error(subject: Subject) -> Metric:
    """A metric: 0 for a symmetric policy, and above 1 where a mirrored situation gets an unrelated answer."""
    mirror = Mirror(subject)

    def measure(trace: Trace) -> float:
        readings = {name: trace.seen(name) for name in trace.readings}
        episode = Episode(trace.states, trace.command.astype(float), trace.action, readings, trace.trial.terrain)
        return mirror.error(episode, subject.contract.sensors)

    return Metric("mirror_error", "%", DEFINITION, measure, "lower", margin=0.05)


class Mirror:
    """Raises `NotApplicable` unless the robot, the joints that the policy drives and its view are symmetric."""

    def __init__(self, subject: Subject) -> None:
        self._subject, driven = subject, subject.wiring.driven.tolist()
        self._partner, self._sign = joint_mirror(subject.robot)
        if set(self._partner[driven].tolist()) != set(driven):
            raise NotApplicable("the policy drives a joint on one side only")
        grid, depth = subject.contract.sensors.grid, subject.contract.sensors.depth
        if grid and abs(grid.corner[1] + grid.cells[1] * grid.cell[1] / 2) > grid.cell[1] / 2:
            raise NotApplicable("the grid is not centred between left and right")
        if depth and (depth.crop[2] != depth.crop[3] or np.abs(np.sin(np.radians(depth.angles[::2]))).max() > ASKEW):
            raise NotApplicable("the depth image is not centred between left and right")
        self._action_order = [driven.index(joint) for joint in self._partner[driven].tolist()]

    def error(self, episode: Episode, sensors: Sensors) -> float:
        """`sensors` says how the readings are laid out."""
        contract, mirrored = self._subject.contract, self._mirrored(episode, sensors)
        own = self._targets(contract, episode)
        gaps = [
            self._targets(told, mirrored) - self._by_action(own) for told in (contract, *_half_a_cycle_on(contract))
        ]
        return float(np.sqrt(min(np.mean(gap**2) for gap in gaps) / max(own.var(axis=0).mean(), 1e-12)))

    def _by_action(self, values: Array) -> Array:
        return np.asarray(values[:, self._action_order] * self._sign[self._subject.wiring.driven])

    def _mirrored(self, episode: Episode, sensors: Sensors) -> Episode:
        states = episode.states
        joint_pos, joint_vel = (
            values[:, self._partner] * self._sign for values in (states.joint_pos, states.joint_vel)
        )
        qpos = np.hstack([states.base_pos_w * VECTOR, states.base_quat_w * (1, *ROTATION), joint_pos])
        qvel = np.hstack([states.base_lin_vel_w * VECTOR, states.base_ang_vel_b * ROTATION, joint_vel])
        readings = {name: _mirrored_reading(name, values, sensors) for name, values in episode.readings.items()}
        command, terrain = episode.command * (1, -1, -1), _mirrored_terrain(episode.terrain)
        wiring = self._subject.wiring
        signs = np.copysign(1, wiring.action_scale[wiring.driven])
        return Episode(State(qpos, qvel), command, signs * self._by_action(signs * episode.actions), readings, terrain)

    def _targets(self, contract: Contract, episode: Episode) -> Array:
        subject, driven, answers = self._subject, self._subject.wiring.driven, []
        controller = Controller(contract, subject.network, subject.robot, [episode.terrain], subject.encoder)
        for row in (slice(index, index + 1) for index in range(len(episode.actions))):
            readings = {name: values[row] for name, values in episode.readings.items()}
            answers.append(controller.infer(controller.observe(episode.states[row], episode.command[row], readings))[0])
            controller.decode(episode.actions[row])
        return np.asarray(
            subject.wiring.action_offset[driven] + subject.wiring.action_scale[driven] * np.array(answers)
        )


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


def _half_a_cycle_on(contract: Contract) -> list[Contract]:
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
