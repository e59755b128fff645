# MuJoCo Playground's joystick task for G1 and its other humanoids.
extends: playground_quadruped
physics_dt: 0.002
observation:
  terms:
    - {term: linear_velocity, body: imu}
    - {term: angular_velocity, body: imu}
    - {term: gravity, body: imu}
    - command
    - joint_position
    - joint_velocity
    - last_action
    - {term: clock, period: 0.6666666666666666, phases: [0, 0.5], order: cos_sin}  # 1.5 Hz, one for each foot
