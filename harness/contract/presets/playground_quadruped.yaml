# MuJoCo Playground's joystick task for Go1.
control_hz: 50
physics_dt: 0.004
pd: passive  # kd is the joints' own damping, outside the torque limit
joints: robot_order
observation:
  terms:
    - {term: linear_velocity, body: imu}
    - {term: angular_velocity, body: imu}
    - {term: gravity, body: imu}
    - joint_position
    - joint_velocity
    - last_action
    - command
action: {scale: 0.5, clip_to_joint_range: true}
