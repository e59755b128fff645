"""How far a trial was from the clip that its policy tracks."""

import numpy as np

from harness import frames
from harness.controller.clip import Clip, turn_between
from harness.frames import Array
from harness.robot import State
from harness.robot.kinematics import Kinematics
from harness.rollout.subject import Subject


def tracking_channels(subject: Subject, clip: Clip, state: State) -> dict[str, Array]:
    """The tracking channels of one trial, from its (rows, ...) states."""
    frame = clip.frame(np.arange(len(state.qpos)))
    kinematics = Kinematics(subject.robot, state)
    bodies = [kinematics.frame(subject.robot.frame(name)) for name in clip.motion.bodies]
    anchor, meant = bodies[clip.anchor], clip.body_pos_w[frame]
    turn = turn_between(clip.body_quat_w[frame, clip.anchor], anchor.quat)
    origin = np.column_stack([anchor.pos[:, :2], meant[:, clip.anchor, 2]])
    aligned = origin[:, None] + frames.rotate(turn[:, None], meant - meant[:, [clip.anchor]])
    joint_pos = np.tile(subject.wiring.default_pose, (len(frame), 1))
    joint_pos[:, subject.wiring.driven] = clip.joint_pos[frame]
    return {
        "reference_joint_pos": joint_pos,
        "body_error": np.linalg.norm(aligned - np.stack([body.pos for body in bodies], axis=1), axis=2),
        "anchor_error": np.linalg.norm(clip.reference(frame, state.qpos[:1]).anchor_pos_w - anchor.pos, axis=1),
    }
