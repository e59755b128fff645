# LimX TRON1 with point feet: the Isaac Gym policy in tron1-rl-deploy-python.
control_hz: 50
joints: [abad_L_Joint, hip_L_Joint, knee_L_Joint, abad_R_Joint, hip_R_Joint, knee_R_Joint]
default_pose: 0
kp: 42
kd: 3.5
torque_limit: 80

encoder:
  file: encoder.onnx
  observation:
    terms:
      - &gyro {term: angular_velocity, scale: 0.25}
      - gravity
      - joint_position
      - &speeds {term: joint_velocity, scale: 0.05}
      - last_action
      - &clock {term: clock, period: 0.5, phases: [0.04]}
      - &gait {term: constant, value: [2.0, 0.5, 0.5, 0.1]}  # frequency, offset, duration, swing height
    history: {length: 10, layout: per_frame, order: oldest_first, fill: first}

observation:
  terms: [encoder_output, *gyro, gravity, joint_position, *speeds, last_action, *clock, *gait,
          {term: command, scale: [1.5, 1, 0.5]}]
  clip: 100

action: {scale: 0.25, clip: 100}
commands: {vx: 0.5, vy: 0.5, yaw_rate: 0.5}
