# RobotEra XBot-L: the example policy in humanoid-gym.
control_hz: 100
physics_dt: 0.001

joints:  # in the order of the actions
  - left_leg_roll_joint
  - left_leg_yaw_joint
  - left_leg_pitch_joint
  - left_knee_joint
  - left_ankle_pitch_joint
  - left_ankle_roll_joint
  - right_leg_roll_joint
  - right_leg_yaw_joint
  - right_leg_pitch_joint
  - right_knee_joint
  - right_ankle_pitch_joint
  - right_ankle_roll_joint
default_pose: 0
kp: {"*leg_roll*": 200, "*leg_yaw*": 200, "*leg_pitch*": 350, "*knee*": 350, "*ankle*": 15}
kd: 10
torque_limit: 200

observation:
  terms:
    - {term: clock, period: 0.64}
    - {term: command, scale: [2, 2, 1]}
    - joint_position
    - {term: joint_velocity, scale: 0.05}
    - last_action
    - angular_velocity
    - euler_angles
  clip: 18
  history: {length: 15, layout: per_frame, order: oldest_first, fill: zeros}

action: {scale: 0.25, clip: 18}

commands: {vx: [-0.3, 0.6], vy: [-0.3, 0.3], yaw_rate: [-0.3, 0.3]}
