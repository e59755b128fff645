"""What engines share that take joint torques and hold each trial in a simulation of its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from harness import frames
from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.drive import Drive, has_run_away
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.kinematics import Kinematics, Motion


class Simulation(ABC):
    """One trial. A link's pose is that of its principal axes, at its centre of mass: its inertial frame."""

    def __init__(self, robot: Robot, physics: Physics, world: World) -> None:
        self.robot, self.physics, self.world = robot, physics, world
        self.links = world.links(robot)
        self._gains: bytes | None = None
        self._armature = np.full(len(robot.joints), np.nan)

    def set_gains(self, kp: Array, kd: Array) -> None:
        if (gains := kp.tobytes() + kd.tobytes()) != self._gains:
            self._gains, self.drive = gains, self.new_drive(kp.copy(), kd.copy())
            armature = self.world.armature(self.robot) + self.drive.extra_armature
            if (armature != self._armature).any():
                self._armature = armature
                self.set_armature(armature)

    def new_drive(self, kp: Array, kd: Array) -> Drive:
        return Drive(self.robot, self.physics, kp, kd)

    def base_motion(self, state: State) -> Motion:
        """The base's inertial frame in a state."""
        return Kinematics(self.robot, state).link(0).offset(self.links[0].com, self.links[0].inertia_quat)

    @abstractmethod
    def start(self, state: State) -> None:
        """Build the terrain, and the robot in this state. Called once, before anything else."""

    @abstractmethod
    def set_armature(self, armature: Array) -> None:
        """Called before the first step, and whenever gains that are taken implicitly change."""

    @abstractmethod
    def set_base_velocity(self, base: Motion) -> None:
        """Change the base's velocity, and keep the joints' speeds. Never called for a fixed base."""

    @abstractmethod
    def advance(self, bias: Array, start: State, motor: Array, after: Array, contact_force: Array) -> None:
        """Take a step under `self.drive` for each row of `bias`, and fill in that row of the last three arguments."""

    @abstractmethod
    def link_poses(self) -> tuple[Array, Array]:
        """Positions (links, 3) and orientations (links, 4)."""

    def close(self) -> None:  # noqa: B027
        """Release whatever the simulation holds outside Python."""


class SteppedSimulation(Simulation):
    """A simulation in this process, which is stepped once for each torque."""

    @abstractmethod
    def step(self, torque: Array, after: Array, contact_force: Array) -> None:
        """Take one step, with the joints' dry friction and limits, and fill in the last two arguments.

        `after` is the base's position, orientation, velocity and angular velocity in the world frame (13
        numbers), then the joints' positions, then their speeds. `contact_force` is (links, 3) zeros.
        """

    def advance(self, bias: Array, start: State, motor: Array, after: Array, contact_force: Array) -> None:
        position, speed, joints = start.joint_pos, start.joint_vel, bias.shape[1]
        for step, reading in enumerate(after):
            motor[step], torque = self.drive.torques(bias[step], position, speed)
            self.step(torque, reading, contact_force[step])
            position, speed = reading[13:-joints], reading[-joints:]
            if has_run_away(speed):
                after[step:] = np.nan
                return


class TorqueEngine(Engine):
    """Keeps a simulation for each trial, and converts between inertial frames and the links' own."""

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World]) -> None:
        super().__init__(robot, physics, worlds)
        self._simulations: dict[int, Simulation] = {}
        self._com = np.array([[link.com for link in world.links(robot)] for world in worlds])
        self._to_link = frames.conjugate(np.array([link.inertia_quat for link in robot.links]))

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        rolls = any(shape.resists_rolling for link in robot.links for shape in link.shapes)
        gaps = {
            "Contacts and joint limits are rigid; the file's `solref` and `solimp` are MuJoCo's alone.": True,
            "Friction against rolling (`condim` 6).": rolls,
            "The armature, damping or friction that the file gives the floating base.": robot.base_is_damped,
            "Self-collision is filtered by link, not by shape.": bool(robot.colliding_links),
        }
        return [*(gap for gap, applies in gaps.items() if applies), *super().not_honoured(robot)]

    @abstractmethod
    def _simulation(self, world: World) -> Simulation:
        """A simulation that has not started. Import the engine's own library here, and no earlier."""

    def link_poses(self) -> tuple[Array, Array]:
        pos, quat = zip(*(self._simulations[trial].link_poses() for trial in range(len(self.worlds))), strict=True)
        turned = frames.multiply(np.array(quat), self._to_link)
        return np.array(pos) - frames.rotate(turned, self._com), turned

    def close(self) -> None:
        while self._simulations:
            self._simulations.popitem()[1].close()

    def _reset(self, trials: Array) -> None:
        for trial in trials.tolist():
            if trial in self._simulations:  # only a fresh simulation is sure to remember no contacts
                self._simulations.pop(trial).close()
            self._simulations[trial] = self._simulation(self.worlds[trial])
            self._simulations[trial].start(self.state[trial])

    def _set_base_velocity(self, trials: Array) -> None:
        for trial in trials.tolist() if not self.physics.fixed_base else ():
            self._simulations[trial].set_base_velocity(self._simulations[trial].base_motion(self.state[trial]))

    def _step(self, command: JointCommand, trials: Array, result: Steps) -> None:
        _, steps, joints = result.torque.shape
        bias, after = command.bias(steps), np.empty((len(trials), steps, 13 + 2 * joints))
        for trial, readings in zip(trials.tolist(), after, strict=True):
            simulation = self._simulations[trial]
            simulation.set_gains(command.kp[trial], command.kd[trial])
            simulation.advance(
                bias[trial], self.state[trial], result.torque[trial], readings, result.contact_force[trial]
            )
        result.state.joint_pos[trials], result.state.joint_vel[trials] = after[..., 13:-joints], after[..., -joints:]
        self._convert_base(after, trials, result.state)

    def _convert_base(self, after: Array, trials: Array, states: State) -> None:
        quat, ang_vel = frames.multiply(after[..., 3:7], self._to_link[0]), after[..., 10:13]
        arm = frames.rotate(quat, self._com[trials, :1])
        states.base_pos_w[trials], states.base_quat_w[trials] = after[..., :3] - arm, quat
        states.base_lin_vel_w[trials] = after[..., 7:10] - frames.cross(ang_vel, arm)
        states.base_ang_vel_b[trials] = frames.rotate_inverse(quat, ang_vel)
