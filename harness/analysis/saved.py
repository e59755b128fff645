"""The robot of a saved run."""

from harness.errors import SetupError
from harness.files import read_bytes
from harness.results import RunFolder
from harness.robot import Robot
from harness.robot.compiled import describe
from harness.robot.loading import MAX_ROBOT_BYTES


def saved_robot(folder: RunFolder) -> Robot:
    content = read_bytes(folder.robot, "run's robot", MAX_ROBOT_BYTES)
    try:
        return describe(content.decode())
    except (ValueError, AttributeError) as error:  # it does not compile, or lacks the harness's annotations
        raise SetupError(f"{folder.robot}: not the robot that a run saved: {' '.join(str(error).split())}") from None
