"""The robot: read from MJCF or URDF, compiled by MuJoCo, and described for every other engine."""

from harness.robot.description import Feature, Frame, Joint, Link, Robot, Shape
from harness.robot.loading import RobotSpec, load_robot, read_robot_spec
from harness.robot.state import State

__all__ = [
    "Feature",
    "Frame",
    "Joint",
    "Link",
    "Robot",
    "RobotSpec",
    "Shape",
    "State",
    "load_robot",
    "read_robot_spec",
]
