"""How much room a robot takes in one pose."""

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot.description import Frame, Robot
from harness.robot.kinematics import Kinematics, standing


def outermost(robot: Robot, joint_pos: Array, direction: Array, solid_only: bool = False) -> tuple[Frame, float]:
    """The point of the standing robot that lies furthest in a direction, and how far along it that is.

    With `solid_only`, of the shapes that collide with the terrain.
    """
    kinematics, found = Kinematics(robot, standing(robot, joint_pos)), []
    for index, link in enumerate(robot.links):
        motion = kinematics.link(index)
        along = frames.rotate_inverse(motion.quat, direction)
        outlines = [shape.outline() for shape in link.shapes if shape.friction is not None or not solid_only]
        for centres, radius in outlines if solid_only else [(np.zeros((1, 3)), 0.0), *outlines]:
            point = centres[(centres @ along).argmax()] + radius * along
            found.append((Frame(index, point, frames.IDENTITY), float(motion.pos @ direction + point @ along)))
    return max(found, key=lambda pair: pair[1])
