"""The joint at each motor index of Unitree's SDK. Unitree's configs hold only the indices."""

from collections.abc import Sequence

from harness.contract.partial import Unknown
from harness.contract.readers.base import Context


def _joints(*names: str, sides: Sequence[str] = ("left_", "right_")) -> list[str]:
    return [f"{side}{name}_joint" for side in sides for name in names]


_SHOULDER = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw")
_ARMS = _joints(*_SHOULDER, "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
_H1_2_BODY = [*_joints("hip_yaw", "hip_pitch", "hip_roll", "knee", "ankle_pitch", "ankle_roll"), "torso_joint"]
MOTORS = {
    "G1": [
        *_joints("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"),
        *_joints("yaw", "roll", "pitch", sides=["waist_"]),
        *_ARMS,
    ],
    "H1-2": [*_H1_2_BODY, *_ARMS],
    "H1-2 with its earlier names": [
        *_H1_2_BODY,
        *_joints(*_SHOULDER, "elbow_pitch", "elbow_roll", "wrist_pitch", "wrist_yaw"),
    ],
    "H1": [
        *_joints("hip_roll", "hip_pitch", "knee", sides=["right_", "left_"]),
        "torso_joint",
        *_joints("hip_yaw"),
        "no motor",
        *_joints("ankle"),
        *_joints(*_SHOULDER, "elbow", sides=["right_", "left_"]),
    ],
    "Go2": _joints("hip", "thigh", "calf", sides=["FR_", "FL_", "RR_", "RL_"]),
}


def motor_table(context: Context, used: Sequence[int]) -> list[str] | None:
    """The table of the robot under test: the one whose motors at the `used` indices it has."""
    names = context.robot().joint_names
    fitting = [
        table for table in MOTORS.values() if all(0 <= index < len(table) and table[index] in names for index in used)
    ]
    if len(fitting) > 1:  # G1 and H1-2 name their legs alike, but chain the hip's joints in another order
        fitting = [table for table in fitting if [name for name in names if name in table[:3]] == table[:3]]
    return max(fitting, key=lambda table: len(set(table) & set(names)), default=None)


def no_table(count: int) -> Unknown:
    return Unknown(
        "the file holds only motor indices, and the robot's joints are not those of G1, H1, H1-2 or Go2 at these "
        f"indices. Check --robot, or list the {count} joints in the policy's order as `joints: [NAME, ...]`."
    )
