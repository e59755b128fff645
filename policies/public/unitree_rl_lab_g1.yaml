# Unitree G1 with 29 joints: the velocity policy v0 in unitree_rl_lab.
control_hz: 50
physics_dt: 0.002

joints:  # in the order of the actions
  - left_hip_pitch_joint
  - right_hip_pitch_joint
  - waist_yaw_joint
  - left_hip_roll_joint
  - right_hip_roll_joint
  - waist_roll_joint
  - left_hip_yaw_joint
  - right_hip_yaw_joint
  - waist_pitch_joint
  - left_knee_joint
  - right_knee_joint
  - left_shoulder_pitch_joint
  - right_shoulder_pitch_joint
  - left_ankle_pitch_joint
  - right_ankle_pitch_joint
  - left_shoulder_roll_joint
  - right_shoulder_roll_joint
  - left_ankle_roll_joint
  - right_ankle_roll_joint
  - left_shoulder_yaw_joint
  - right_shoulder_yaw_joint
  - left_elbow_joint
  - right_elbow_joint
  - left_wrist_roll_joint
  - right_wrist_roll_joint
  - left_wrist_pitch_joint
  - right_wrist_pitch_joint
  - left_wrist_yaw_joint
  - right_wrist_yaw_joint
default_pose:
  "*": 0
  "*hip_pitch*": -0.1
  "*knee*": 0.3
  "*ankle_pitch*": -0.2
  "*shoulder_pitch*": 0.3
  left_shoulder_roll_joint: 0.25
  right_shoulder_roll_joint: -0.25
  "*elbow*": 0.97
  left_wrist_roll_joint: 0.15
  right_wrist_roll_joint: -0.15
kp: {"*": 40, "*hip*": 100, "*knee*": 150, "waist*": 200}
kd: {"*": 10, "*hip*": 2, "*knee*": 4, "*ankle*": 2, "waist*": 5}

observation:
  terms:
    - {term: angular_velocity, scale: 0.2}
    - gravity
    - command
    - joint_position
    - {term: joint_velocity, scale: 0.05}
    - last_action
  history: {length: 5, layout: per_term, order: oldest_first, fill: first}

action: {scale: 0.25}

commands: {vx: [-0.5, 1], vy: [-0.3, 0.3], yaw_rate: [-0.2, 0.2], clamp: true}
