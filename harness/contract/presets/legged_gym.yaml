# legged_gym on flat ground. Joints are in Isaac Gym's order: print env.dof_names.
control_hz: 50
physics_dt: 0.005
trained_armature: 0
observation:
  terms:
    - {term: linear_velocity, scale: 2}
    - {term: angular_velocity, scale: 0.25}
    - gravity
    - {term: command, scale: [2, 2, 0.25]}
    - joint_position
    - {term: joint_velocity, scale: 0.05}
    - last_action
  clip: 100
action: {clip: 100}
commands: {vx: 1, vy: 1, yaw_rate: 1}
