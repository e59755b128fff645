# Unitree G1 with 29 joints: the joystick policy in MuJoCo Playground's sim2sim folder.
extends: playground_humanoid
robot: {imu: imu_in_pelvis}  # the model also has one in the torso
default_pose:
  "*": 0
  "*hip_pitch*": -0.312
  "*knee*": 0.669
  "*ankle_pitch*": -0.363
  waist_pitch_joint: 0.073
  "*shoulder_pitch*": 0.2
  left_shoulder_roll_joint: 0.2
  right_shoulder_roll_joint: -0.2
  "*elbow*": 0.6
kp: {"*": 75, "*ankle_pitch*": 20, "*ankle_roll*": 2, "*wrist*": 2}
kd: {"*": 2, "*ankle_pitch*": 1, "*ankle_roll*": 0.2, "*wrist*": 0.2}
commands: {vx: [-1, 1], vy: [-0.5, 0.5], yaw_rate: [-1, 1]}
