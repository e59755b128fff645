"""Where every link is, as matrices. MuJoCo's kinematics take microseconds for a whole robot."""

from dataclasses import dataclass
from functools import lru_cache

import mujoco
import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot import Robot
from harness.robot.compiled import scalar_joints


@dataclass(frozen=True, eq=False, slots=True)
class Pose:
    """A frame as seen from another, or one for each link."""

    rotation: Array
    position: Array

    def __getitem__(self, link: int) -> Pose:
        return Pose(self.rotation[link], self.position[link])

    def then(self, inner: Pose) -> Pose:
        """A frame that is given in this one."""
        return Pose(self.rotation @ inner.rotation, self.position + self.rotation @ inner.position)

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.position @ self.rotation)

    @property
    def level(self) -> Pose:
        """With only its heading."""
        cos, sin = self.rotation[:2, 0] / (np.hypot(*self.rotation[:2, 0]) or 1)
        return Pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), self.position)

    @classmethod
    def of(cls, position: Array, degrees: Array) -> Pose:
        """From roll, pitch and yaw."""
        roll, pitch, yaw = frames.to_matrix(frames.from_axis_angle(np.eye(3), np.radians(degrees)))
        return cls(yaw @ pitch @ roll, np.asarray(position, float))


def place(robot: Robot, body: str) -> tuple[int, Pose]:
    """The link that carries a body or site, and where it is on that link."""
    frame = robot.frame(body)
    return frame.link, Pose(frames.to_matrix(frame.quat), frame.pos)


def link_poses(robot: Robot, qpos: Array) -> Pose:
    """In the world, from one state's `qpos`."""
    model, data, addresses = _model(robot)
    data.qpos[addresses] = qpos
    mujoco.mj_kinematics(model, data)
    return Pose(data.xmat[1:].reshape(-1, 3, 3).copy(), data.xpos[1:].copy())


@lru_cache(maxsize=4)
def _model(robot: Robot) -> tuple[mujoco.MjModel, mujoco.MjData, Array]:
    model = mujoco.MjModel.from_xml_string(robot.mjcf)
    return model, mujoco.MjData(model), np.r_[:7, model.jnt_qposadr[scalar_joints(model)]]
