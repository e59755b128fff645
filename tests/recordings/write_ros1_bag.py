"""Run by Debian's Python: write a bag with ROS 1's own library. It needs no master and opens no socket."""

import math
import sys

import rosbag
from genpy import Time
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Imu, JointState

for compression in ("none", "bz2", "lz4"):
    with rosbag.Bag(f"{sys.argv[1]}/{compression}.bag", "w", compression) as bag:
        for row in range(200):
            stamp, received = (
                Time(1_700_000_000, row * 5_000_000),
                Time(1_700_000_003, row * 5_000_000 + row % 3 * 10**6),
            )
            angles = {"knee": -row / 100, "hip": math.sin(row / 40)}
            names = sorted(angles, reverse=row % 2 == 0)
            state, imu, command = JointState(name=names, position=[angles[name] for name in names]), Imu(), Twist()
            state.header.stamp = imu.header.stamp = stamp
            imu.header.frame_id, imu.orientation.z, imu.orientation.w = "imu" * (row % 3), 0.6, 0.8
            for topic, message in (("/joint_states", state), ("/imu", imu), ("/cmd_vel", command)):
                bag.write(topic, message, received)
