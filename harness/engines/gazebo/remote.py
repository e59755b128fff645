"""One trial, as a world in Gazebo's process."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from harness import frames
from harness.engines.base import Physics
from harness.engines.drive import Drive
from harness.engines.gazebo.armature import Armature
from harness.engines.gazebo.process import LOAD_SECONDS, Process
from harness.engines.gazebo.sdf import Sdf, terrain_centres
from harness.engines.masks import Masks
from harness.engines.scratch import scratch_folder
from harness.engines.simulation import Simulation
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.inertia import inertial_frames
from harness.robot.kinematics import Motion, at_rest

MOST_STEPS = 20
"""In one request, so that a slow answer means a hang, and the armature's correction keeps up with the pose."""


class RemoteWorld(Simulation):
    """Gazebo fixes inertias when it loads a world, so that happens at the first step after the armature is set."""

    def __init__(self, robot: Robot, physics: Physics, world: World, masks: Masks) -> None:
        super().__init__(robot, physics, world)
        self._masks = masks
        self._process: Process | None = None
        self._sent: Drive | None = None

    def start(self, state: State) -> None:
        base, *_ = placed = inertial_frames(self.robot, self.links, state)
        self._now = np.concatenate([base.pos, base.quat, base.lin_vel, base.ang_vel, state.joint_pos, state.joint_vel])
        self._start_poses = np.array([[*motion.pos, *motion.quat] for motion in placed])

    def set_armature(self, armature: Array) -> None:
        self.close()
        pose = at_rest(self._now[13 : -len(armature)])
        self._emulated = Armature(self.robot, self.links, armature, pose, self.physics.fixed_base)

    def set_base_velocity(self, base: Motion) -> None:
        self._now[7:10], self._now[10:13], self._is_pushed = base.lin_vel, base.ang_vel, True

    def advance(self, bias: Array, start: State, motor: Array, after: Array, contact_force: Array) -> None:
        for first in range(0, len(bias), MOST_STEPS):
            part = slice(first, first + MOST_STEPS)
            with nullcontext() if self._process else self._loading():
                motor[part], after[part], forces = self._call(bias[part])
            for (step, link), force in forces.items():
                contact_force[first + step, link] = force
            self._now = after[part][-1].copy()
            if np.isnan(self._now).any():
                after[first:] = np.nan
                return

    def _call(self, bias: Array) -> Any:
        """The drive and the base's velocity are sent only when they are new."""
        assert self._process
        drive = vars(self.drive) if self.drive is not self._sent else None
        velocities = self._now[7:13].reshape(2, 3)
        twist = frames.rotate_inverse(self._now[3:7], velocities).tolist() if self._is_pushed else None
        responses = self._emulated.responses(self._now[13 : -bias.shape[1]])
        seconds = LOAD_SECONDS if self._sent is None else None
        self._sent, self._is_pushed = self.drive, False
        return self._process.call("advance", self._key, bias.tolist(), responses, drive, twist, seconds=seconds)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Gazebo reads its meshes during the first step."""
        process, base = Process.shared(), Motion(*np.split(self._now[:13], [3, 7, 10]))
        self._sent, self._is_pushed = None, not self.physics.fixed_base
        with scratch_folder() as folder, process.watching_the_log():
            sdf = Sdf(self.robot, self.physics, self.world, self._masks, folder)
            file = str(sdf.write(self.links, self._emulated.inertias, base))
            centres = terrain_centres(self.world).tolist()
            self._key = process.load(file, self.physics.dt, self._now[13:], centres)
            self._process = process
            yield

    def link_poses(self) -> tuple[Array, Array]:
        poses = np.array(self._process.call("link_poses", self._key)) if self._process else self._start_poses
        return poses[:, :3], poses[:, 3:]

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.unload(self._key)
