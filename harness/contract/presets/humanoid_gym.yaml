# humanoid-gym, as its sim2sim script runs it.
control_hz: 100
physics_dt: 0.001
joints: robot_order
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
