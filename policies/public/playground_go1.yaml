# Unitree Go1: the joystick policy in MuJoCo Playground's sim2sim folder.
control_hz: 50
physics_dt: 0.004
pd: passive  # kd is the joints' own damping, outside the torque limit

joints:  # in the order of the actions
  - FR_hip_joint
  - FR_thigh_joint
  - FR_calf_joint
  - FL_hip_joint
  - FL_thigh_joint
  - FL_calf_joint
  - RR_hip_joint
  - RR_thigh_joint
  - RR_calf_joint
  - RL_hip_joint
  - RL_thigh_joint
  - RL_calf_joint
default_pose: {"?R_hip*": 0.1, "?L_hip*": -0.1, "*thigh*": 0.9, "*calf*": -1.8}
kp: 35
kd: 0.5

observation:
  terms:
    - {term: linear_velocity, body: imu}  # off the trunk's centre, which shows in a turn
    - {term: angular_velocity, body: imu}
    - {term: gravity, body: imu}
    - joint_position
    - joint_velocity
    - last_action
    - command

action: {scale: 0.5, clip_to_joint_range: true}

commands: {vx: [-1.5, 1.5], vy: [-0.8, 0.8], yaw_rate: [-1.2, 1.2]}
