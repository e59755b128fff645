"""PyBullet, on a model generated from the compiled robot."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Robot

if TYPE_CHECKING:
    from harness.engines.pybullet.client import Client

MAX_LINKS = 127


class PyBullet(Engine):
    package = "pybullet"
    batch_size = 4
    step_cost = 12.0

    def __init__(self, robot: Robot, physics: Physics, worlds: Sequence[World]) -> None:
        super().__init__(robot, physics, worlds)
        self._clients: dict[int, Client] = {}

    @classmethod
    def cannot_hold(cls, robot: Robot) -> str | None:
        if len(robot.links) > MAX_LINKS:
            return f"the robot has more than the {MAX_LINKS} links that this engine can hold"
        return super().cannot_hold(robot)

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        shapes = [shape for link in robot.links for shape in link.shapes if shape.friction is not None]
        mixed = [
            link.name
            for link in robot.links
            if len({s.friction for s in link.shapes if s.friction is not None or s.touches_links}) > 1
        ]
        gaps = {
            "Contacts and joint limits are rigid; the file's `solref` and `solimp` are MuJoCo's alone.": True,
            "Friction against rolling (`condim` 6).": any(s.resists_rolling for s in shapes),
            "The armature, damping or friction that the file gives the floating base.": robot.base_is_damped,
            "Meshes and ellipsoids are hulls within 1 mm of their shape.": any(
                s.kind in ("mesh", "ellipsoid") for s in shapes
            ),
            f"A link has one friction, that of its lowest shape: {', '.join(mixed)}.": bool(mixed),
            "Self-collision is filtered by link, not by shape.": bool(robot.colliding_links),
        }
        return [gap for gap, applies in gaps.items() if applies]

    def link_poses(self) -> tuple[Array, Array]:
        pos, quat = zip(*(self._clients[trial].link_poses() for trial in range(len(self.worlds))), strict=True)
        return np.array(pos), np.array(quat)

    def _reset(self, trials: Array) -> None:
        with _no_stderr():  # PyBullet prints its build time
            from harness.engines.pybullet.client import Client

        with TemporaryDirectory(prefix="harness-") as folder:
            for trial in trials.tolist():
                if trial in self._clients:  # a fresh client remembers no contacts
                    self._clients.pop(trial).close()
                self._clients[trial] = Client(self.robot, self.physics, self.worlds[trial], Path(folder))
                self._clients[trial].set_state(self.state[trial])

    def _set_base_velocity(self, trials: Array) -> None:
        for trial in trials.tolist():
            self._clients[trial].set_base_velocity(self.state[trial])

    def _step(self, command: JointCommand, trials: Array, result: Steps) -> None:
        bias = command.bias(result.torque.shape[1])
        for trial in trials.tolist():
            client = self._clients[trial]
            client.set_gains(command.kp[trial], command.kd[trial])
            client.step(
                bias[trial],
                self.state[trial],
                result.state[trial],
                result.torque[trial],
                result.contact_force[trial],
            )

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()


@contextmanager
def _no_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
