# Unitree G1 with 12 joints: the LSTM policy in unitree_rl_gym's deploy/pre_train/g1.
control_hz: 50
physics_dt: 0.002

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
default_pose: {"*": 0, "*hip_pitch*": -0.1, "*knee*": 0.3, "*ankle_pitch*": -0.2}
kp: {"*hip*": 100, "*knee*": 150, "*ankle*": 40}
kd: {"*": 2, "*knee*": 4}

observation:
  terms:
    - {term: angular_velocity, scale: 0.25}
    - gravity
    - {term: command, scale: [2, 2, 0.25]}
    - joint_position
    - {term: joint_velocity, scale: 0.05}
    - last_action
    - {term: clock, period: 0.8, phases: [0.025]}  # upstream's first call comes 0.02 s into the cycle
recurrent: {h_in: h_out, c_in: c_out}

action: {scale: 0.25}

commands: {vx: [-1, 1], vy: [-1, 1], yaw_rate: [-1, 1]}
