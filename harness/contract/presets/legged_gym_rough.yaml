# legged_gym on rough ground, with its scan of 17 by 11 heights.
extends: legged_gym
observation:
  terms:
    - {term: linear_velocity, scale: 2}
    - {term: angular_velocity, scale: 0.25}
    - gravity
    - {term: command, scale: [2, 2, 0.25]}
    - joint_position
    - {term: joint_velocity, scale: 0.05}
    - last_action
    - {term: height_scan, size: [1.6, 1], resolution: 0.1, order: y_first, cell: 0.1, offset: 0.5, clip: 1, scale: 5}
