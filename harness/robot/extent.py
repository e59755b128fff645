"""How much room a robot takes in one pose."""

import numpy as np

from harness import frames
from harness.frames import Array
from harness.robot.description import Frame, Robot
from harness.robot.kinematics import Kinematics, standing


def outermost(robot: Robot, joint_pos: Array, direction: Array) -> tuple[Frame, float]:
    """The point of the standing robot that lies furthest in a direction, and how far along it that is."""
    kinematics, found = Kinematics(robot, standing(robot, joint_pos)), []
    for index, link in enumerate(robot.links):
        motion = kinematics.link(index)
        along = frames.rotate_inverse(motion.quat, direction)
        for centres, radius in [(np.zeros((1, 3)), 0.0), *(shape.outline() for shape in link.shapes)]:
            point = centres[(centres @ along).argmax()] + radius * along
            found.append((Frame(index, point, frames.IDENTITY), float(motion.pos @ direction + point @ along)))
    return max(found, key=lambda pair: pair[1])
