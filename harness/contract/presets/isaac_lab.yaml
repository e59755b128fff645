# Isaac Lab's stock velocity task on flat ground. Joints are in the simulator's order: print robot.joint_names.
control_hz: 50
physics_dt: 0.005
pd: implicit
observation:
  terms:
    - {term: linear_velocity, at_com: true}
    - angular_velocity
    - gravity
    - command
    - joint_position
    - joint_velocity
    - last_action
