# The reference navigator: it walks to a goal, round obstacles and under ceilings, seeing a voxel grid.
robot: biped
control_hz: 100
physics_dt: 0.001
pd: explicit

joints:  # in the order of the actions
  - left_hip_pitch
  - left_hip_roll
  - left_hip_yaw
  - left_knee
  - left_ankle_pitch
  - left_ankle_roll
  - right_hip_pitch
  - right_hip_roll
  - right_hip_yaw
  - right_knee
  - right_ankle_pitch
  - right_ankle_roll
default_pose: {"*": 0, "*_pitch": -0.25, "*_knee": 0.5}
kp: {"*_hip_*": 120, "*_hip_yaw": 80, "*_knee": 150, "*_ankle_pitch": 60, "*_ankle_roll": 40}
kd: {"*_hip_*": 4, "*_hip_yaw": 2.5, "*_knee": 5, "*_ankle_pitch": 2.5, "*_ankle_roll": 1.5}
rated_torque: {"*_hip_*": 36, "*_hip_yaw": 24, "*_knee": 48, "*_ankle_pitch": 24, "*_ankle_roll": 12}  # 40% of the peak

observation:
  terms:
    - {term: clock, period: 0.7}
    - goal
    - {term: joint_position, scale: 2}
    - {term: joint_velocity, scale: 0.1}
    - {term: last_action, scale: 0.4}
    - {term: angular_velocity, scale: 0.5}
    - {term: euler_angles, scale: [4, 4, 0]}  # blind to yaw, so it acts alike at any heading

action: {scale: 0.25}

sensors:  # Gallant's, with the latency that its paper states
  goal: {frame: heading, hz: 25}
  lidars:
    front: &lidar
      position: [0.09, 0, 0.17]
      azimuth: [-96, 96]
      elevation: [-96, 96]
      rays: [128, 128]
      hz: 10
      latency: [0.1, 0.2]
      noise: 0.01
      missing: 0.02
      position_error: 0.005
      angle_error: 1
    rear: {<<: *lidar, position: [-0.09, 0, 0.17], angles: [0, 0, 180]}
  grid: {input: grid, axes: zxy, type: bool, corner: [-0.8, -0.8, -1.2]}

claims:
  terrains:
    {plane: 0.5, ceiling: 0.5, forest: 0.5, door: 0.5, upstairs: 0.5, downstairs: 0.5, slope: 0.5, undulating: 0.5}
  symmetric: true
gait:
  period: 0.7
  stance: {left_foot: [0.45, 0.05], right_foot: [0.95, 0.55]}
