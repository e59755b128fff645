"""The motion clip that a tracking policy carries inside its graph."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harness import frames
from harness.contract.schema import Motion
from harness.controller.network import Network
from harness.errors import SetupError, unknown
from harness.frames import Array
from harness.robot import State

OUTPUTS = ("joint_pos", "joint_vel", "body_pos_w", "body_quat_w", "body_lin_vel_w", "body_ang_vel_w")
MAX_FRAMES = 100_000
FRAMES_AT_ONCE = 250


@dataclass(frozen=True, eq=False)
class Reference:
    """A frame of the clip for each trial, placed where that trial started."""

    anchor: str
    joint_pos: Array
    joint_vel: Array
    anchor_pos_w: Array
    anchor_quat_w: Array


@dataclass(frozen=True, eq=False)
class Clip:
    """One frame for each control step. Joints are in the order of the actions, and body 0 is the base."""

    motion: Motion
    joint_pos: Array
    joint_vel: Array
    body_pos_w: Array
    body_quat_w: Array
    body_lin_vel_w: Array
    body_ang_vel_w: Array

    def __len__(self) -> int:
        return len(self.joint_pos)

    @property
    def anchor(self) -> int:
        return self.motion.bodies.index(self.motion.anchor)

    def frame(self, step: Array | int) -> Array:
        """The frame at a control step. The last one is held."""
        return np.asarray(np.minimum(step, len(self) - 1))

    def reference(self, frame: Array, start: Array) -> Reference:
        """These frames, with the clip moved and turned to begin at the base pose in the qpos `start`."""
        turn = turn_between(self.body_quat_w[0, 0], start[:, 3:7])
        level = np.array([1, 1, 0])
        travelled = self.body_pos_w[frame, self.anchor] - self.body_pos_w[0, 0] * level
        return Reference(
            self.motion.anchor,
            self.joint_pos[frame],
            self.joint_vel[frame],
            start[:, :3] * level + frames.rotate(turn, travelled),
            frames.multiply(turn, self.body_quat_w[frame, self.anchor]),
        )

    def launch(self, state: State, driven: Array) -> None:
        """Give a standing state the first frame's height, lean and velocities. It keeps its heading."""
        quat = self.body_quat_w[0, 0]
        turn = frames.from_axis_angle(frames.UP, frames.heading(state.base_quat_w) - frames.heading(quat))
        state.base_pos_w[:, 2] = self.body_pos_w[0, 0, 2]
        state.base_quat_w[:] = frames.multiply(turn, quat / np.linalg.norm(quat))
        state.base_lin_vel_w[:] = frames.rotate(turn, self.body_lin_vel_w[0, 0])
        state.base_ang_vel_b[:] = frames.rotate_inverse(quat, self.body_ang_vel_w[0, 0])
        state.joint_vel[:, driven] = self.joint_vel[0]


def turn_between(source: Array, target: Array) -> Array:
    """The yaw of the rotation from one orientation to another, as a quaternion."""
    return frames.facing(frames.multiply(target, frames.conjugate(source)))


@lru_cache(maxsize=4)
def read_clip(network: Network, motion: Motion) -> Clip:
    """Play the clip out of the graph. Nothing states its length, so it ends where the frames stop changing."""
    if motion.input not in network.inputs:
        raise SetupError(f"motion: {unknown('input', motion.input, network.inputs)}")
    if missing := [name for name in OUTPUTS if name not in network.outputs]:
        raise SetupError(f"motion: the graph holds no clip: it lacks the outputs {', '.join(missing)}.")
    if (bodies := network.outputs["body_pos_w"].width // 3) != len(motion.bodies):
        raise SetupError(f"motion: the clip has {bodies} bodies, but `bodies` lists {len(motion.bodies)}.")

    def play(steps: Array) -> Array:
        feeds = {name: np.zeros((len(steps), port.width)) for name, port in network.inputs.items()}
        try:
            outputs = network(feeds | {motion.input: steps[:, None]})
        except Exception:  # onnxruntime's errors share no base
            raise SetupError(f"motion: the graph must hold its last frame, but fails by frame {steps[-1]}.") from None
        return np.hstack([outputs[name] for name in OUTPUTS])

    last, played = play(np.array([MAX_FRAMES])), []
    for first in range(0, MAX_FRAMES, FRAMES_AT_ONCE):
        played.append(play(first + np.arange(FRAMES_AT_ONCE)))
        if first and (played[-1] == last).all():
            break
    else:
        raise SetupError(f"motion: the clip does not end within {MAX_FRAMES:,} frames.")
    rows = np.concatenate(played).astype(float)
    length = np.flatnonzero((rows != last).any(axis=1)).max(initial=-1) + 2
    ends = np.cumsum([network.outputs[name].width for name in OUTPUTS])
    joint_pos, joint_vel, *of_bodies = np.split(rows[:length], ends[:-1], axis=1)
    return Clip(motion, joint_pos, joint_vel, *(part.reshape(length, bodies, -1) for part in of_bodies))
