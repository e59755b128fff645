# Unitree G1 with 29 joints: the joystick policy in MuJoCo Playground's sim2sim folder.
robot: {imu: imu_in_pelvis}  # the model also has one in the torso
control_hz: 50
physics_dt: 0.002
pd: passive  # kd is the joints' own damping, outside the torque limit

joints:  # in the order of the actions
  - left_hip_pitch_joint
  - left_hip_roll_joint
  - left_hip_yaw_joint
  - left_knee_joint
  - left_ankle_pitch_joint
  - left_ankle_roll_joint
  - right_hip_pitch_joint
  - right_hip_roll_joint
  - right_hip_yaw_joint
  - right_knee_joint
  - right_ankle_pitch_joint
  - right_ankle_roll_joint
  - waist_yaw_joint
  - waist_roll_joint
  - waist_pitch_joint
  - left_shoulder_pitch_joint
  - left_shoulder_roll_joint
  - left_shoulder_yaw_joint
  - left_elbow_joint
  - left_wrist_roll_joint
  - left_wrist_pitch_joint
  - left_wrist_yaw_joint
  - right_shoulder_pitch_joint
  - right_shoulder_roll_joint
  - right_shoulder_yaw_joint
  - right_elbow_joint
  - right_wrist_roll_joint
  - right_wrist_pitch_joint
  - right_wrist_yaw_joint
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

observation:
  terms:
    - {term: linear_velocity, body: imu}
    - {term: angular_velocity, body: imu}
    - {term: gravity, body: imu}
    - command
    - joint_position
    - joint_velocity
    - last_action
    - {term: clock, period: 0.6666666666666666, phases: [0, 0.5], order: cos_sin}  # 1.5 Hz, one per foot

action: {scale: 0.5, clip_to_joint_range: true}

commands: {vx: [-1, 1], vy: [-0.5, 0.5], yaw_rate: [-1, 1]}
