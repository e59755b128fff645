"""One trial, as a world in Gazebo's process."""

from contextlib import suppress

import numpy as np

from harness import frames
from harness.engines.base import Physics
from harness.engines.gazebo.armature import Armature
from harness.engines.gazebo.process import LOAD_SECONDS, Process
from harness.engines.gazebo.sdf import Sdf, terrain_centres
from harness.engines.masks import Masks
from harness.engines.scratch import scratch_folder
from harness.engines.simulation import Simulation
from harness.engines.world import World
from harness.errors import SimulationError
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.inertia import inertial_frames
from harness.robot.kinematics import Motion, at_rest


class RemoteWorld(Simulation):
    """Gazebo fixes inertias when it loads a world, so that happens at the first step after the armature is set."""

    def __init__(self, robot: Robot, physics: Physics, world: World, masks: Masks) -> None:
        super().__init__(robot, physics, world)
        self._masks = masks
        self._process: Process | None = None

    def start(self, state: State) -> None:
        base, *_ = placed = inertial_frames(self.robot, self.links, state)
        self._now = np.concatenate([base.pos, base.quat, base.lin_vel, base.ang_vel, state.joint_pos, state.joint_vel])
        self._positions, self._speeds = self._now[13:].reshape(2, -1)
        self._start_poses = np.array([[*motion.pos, *motion.quat] for motion in placed])

    def set_armature(self, armature: Array) -> None:
        self.close()
        self._armature = Armature(self.robot, self.links, armature, at_rest(self._positions), self.physics.fixed_base)

    def set_base_velocity(self, base: Motion) -> None:
        self._now[7:10], self._now[10:13], self._is_pushed = base.lin_vel, base.ang_vel, True

    def step(self, torque: Array, after: Array, contact_force: Array) -> None:
        torque = self._armature.correct(torque)
        if self._process:
            after[:], forces = self._process.call("step", id(self), torque.tolist(), self._new_twist())
        else:
            after[:], forces = self._load_and_step(torque)
        self._armature.observe(torque, (after[-len(torque) :] - self._speeds) / self.physics.dt)
        self._now[:] = after
        for link, force in forces.items():
            contact_force[link] = force

    def _load_and_step(self, torque: Array) -> tuple[list[float], dict[int, list[float]]]:
        process, base = Process.shared(), Motion(*np.split(self._now[:13], [3, 7, 10]))
        self._is_pushed = not self.physics.fixed_base
        with scratch_folder() as folder:  # Gazebo reads meshes during the first step
            file = Sdf(self.robot, self.physics, self.world, self._masks, folder).write(
                self.links, self._armature.inertias, base
            )
            arrays = self._positions, self._speeds, terrain_centres(self.world)
            process.call("load", id(self), str(file), *(array.tolist() for array in arrays), seconds=LOAD_SECONDS)
            self._process = process
            state, forces = process.call("step", id(self), torque.tolist(), self._new_twist(), seconds=LOAD_SECONDS)
        process.check_log()
        return state, forces

    def _new_twist(self) -> list[list[float]] | None:
        if not self._is_pushed:
            return None
        self._is_pushed = False
        twist: list[list[float]] = frames.rotate_inverse(self._now[3:7], self._now[7:13].reshape(2, 3)).tolist()
        return twist

    def link_poses(self) -> tuple[Array, Array]:
        poses = np.array(self._process.call("link_poses", id(self))) if self._process else self._start_poses
        return poses[:, :3], poses[:, 3:]

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.is_alive:
            with suppress(SimulationError):  # the trial's results are in, and the next gets a new process
                process.call("unload", id(self))
