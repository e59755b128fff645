# Gallant's policy for the 29-joint G1, where the paper and its supplement differ from the authors' code.
extends: gallant
kp: {"*hip_pitch*": 40.2, "*hip_yaw*": 40.2, waist_yaw_joint: 40.2}
kd: {waist_yaw_joint: 2.558}
observation:
  terms:
    - {term: goal, history: 1}
    - {term: countdown, seconds: 10, history: 1}
    - {term: last_action, history: 4}
    - angular_velocity
    - gravity
    - {term: joint_position, relative: false}
    - joint_velocity
sensors:
  goal: {frame: world}
  lidars:
    front: &lidar {latency: [0.1, 0.2], whole_scans: false, stagger: 0, mount_error: unknown}
    rear: *lidar
  grid: {corner: [-0.8, -0.8, -1.0], rounding: floor}
navigation: {aside: 0, summed: false}
