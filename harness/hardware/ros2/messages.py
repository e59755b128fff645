"""The standard ROS 2 messages that the link uses. Only here are quaternions (x, y, z, w)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from cyclonedds.idl.types import float64, int32, uint32

from harness.errors import SetupError
from harness.frames import Array
from harness.hardware.dds import Kind, array, sequence, struct
from harness.hardware.rigfile import Ros2
from harness.hardware.signals import MotorCommand, Odometry

COMMAND_ROWS = "position,velocity,effort,kp,kd"


def _message(name: str, /, **fields: Any) -> Any:
    return struct(name.replace("/", ".msg.dds_.") + "_", **fields)


_NUMBERS, _COVARIANCE_3, _COVARIANCE_6 = sequence[float64], array[float64, 9], array[float64, 36]
Time = _message("builtin_interfaces/Time", sec=int32, nanosec=uint32)
Header = _message("std_msgs/Header", stamp=Time, frame_id=str)
Vector = _message("geometry_msgs/Vector3", x=float64, y=float64, z=float64)
Point = _message("geometry_msgs/Point", x=float64, y=float64, z=float64)
Quaternion = _message("geometry_msgs/Quaternion", x=float64, y=float64, z=float64, w=float64)
Pose = _message("geometry_msgs/Pose", position=Point, orientation=Quaternion)
Twist = _message("geometry_msgs/Twist", linear=Vector, angular=Vector)
UncertainPose = _message("geometry_msgs/PoseWithCovariance", pose=Pose, covariance=_COVARIANCE_6)
UncertainTwist = _message("geometry_msgs/TwistWithCovariance", twist=Twist, covariance=_COVARIANCE_6)
Dimension = _message("std_msgs/MultiArrayDimension", label=str, size=uint32, stride=uint32)
Layout = _message("std_msgs/MultiArrayLayout", dim=sequence[Dimension], data_offset=uint32)
Matrix = _message("std_msgs/Float64MultiArray", layout=Layout, data=_NUMBERS)
JointState = _message(
    "sensor_msgs/JointState", header=Header, name=sequence[str], position=_NUMBERS, velocity=_NUMBERS, effort=_NUMBERS
)
Imu = _message(
    "sensor_msgs/Imu",
    header=Header,
    orientation=Quaternion,
    orientation_covariance=_COVARIANCE_3,
    angular_velocity=Vector,
    angular_velocity_covariance=_COVARIANCE_3,
    linear_acceleration=Vector,
    linear_acceleration_covariance=_COVARIANCE_3,
)
Motion = _message("nav_msgs/Odometry", header=Header, child_frame_id=str, pose=UncertainPose, twist=UncertainTwist)

JOINT_STATE = Kind(JointState, "1a19d37e467221c9e0b7fec17267")
IMU = Kind(Imu, "d4f981035a0ed7226ad9b481eecf")
ODOMETRY = Kind(Motion, "090585ef1f33dc4345afc87d2b18")
COMMAND = Kind(Matrix, "428a445bf0b56f22badb28ce5298")
VELOCITY = Kind(Twist, "28cf21564ebee5846f1b3cfb2b52")
STOP = Kind(_message("std_msgs/Bool", data=bool), "8d20ae0ed553622262c71ba72b47")
KINDS = [JOINT_STATE, IMU, ODOMETRY, COMMAND, VELOCITY, STOP]


def on_dds(topic: str) -> str:
    return f"rt{topic}" if topic.startswith("/") else topic


def header(stamp: float, frame: str = "") -> Any:
    return Header(Time(*divmod(round(stamp * 1e9), 10**9)), frame)


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def xyz(vector: Any) -> Array:
    return np.array([vector.x, vector.y, vector.z])


def wxyz(quaternion: Any) -> Array:
    return np.array([quaternion.w, quaternion.x, quaternion.y, quaternion.z])


def quaternion(quat: Array) -> Any:
    w, x, y, z = quat.tolist()
    return Quaternion(x, y, z, w)


def decode_odometry(message: Any) -> Odometry:
    pose = message.pose.pose
    return Odometry(stamp_of(message), xyz(pose.position), wxyz(pose.orientation), xyz(message.twist.twist.linear))


def encode_odometry(odometry: Odometry, stamp: float) -> Any:
    assert odometry.quat is not None
    assert odometry.lin_vel_b is not None
    assert odometry.ang_vel_b is not None
    pose, unknown = Pose(Point(*odometry.pos), quaternion(odometry.quat)), [0.0] * 36
    twist = Twist(Vector(*odometry.lin_vel_b), Vector(*odometry.ang_vel_b))
    return Motion(header(stamp, "odom"), "base_link", UncertainPose(pose, unknown), UncertainTwist(twist, unknown))


def command_order(config: Ros2, joints: Sequence[str]) -> Sequence[str]:
    if config.joints and sorted(config.joints) != sorted(joints):
        raise SetupError(f"ros2: `joints` must list each of the robot's joints once: {', '.join(joints)}.")
    return config.joints or joints


def encode_command(command: MotorCommand, joints: Sequence[str], order: Sequence[str]) -> Any:
    """A matrix whose labels name its rows and columns, so that a driver can check them."""
    values = command.values[:, [joints.index(name) for name in order]]
    dimensions = [Dimension(COMMAND_ROWS, 5, values.size), Dimension(",".join(order), len(order), len(order))]
    return Matrix(Layout(dimensions, 0), values.ravel().tolist())


def decode_command(message: Any, joints: Sequence[str], order: Sequence[str]) -> MotorCommand | None:
    """None unless it has five values for each joint. Without labels, the joints are in `order`."""
    if len(dimensions := message.layout.dim) == 2 and "," in dimensions[1].label:
        order = dimensions[1].label.split(",")
    if sorted(order) != sorted(joints) or len(message.data) != 5 * len(joints):
        return None
    return MotorCommand(np.reshape(message.data, (5, -1))[:, [order.index(name) for name in joints]])
