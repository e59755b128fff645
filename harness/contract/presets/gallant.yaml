# Gallant's policy for the 29-joint G1, as the authors' code sets it up: 504 values and the voxel grid.
# No weights are public, so this interface has only met the paper's network with random weights. docs/perception.md
# says which values are inferred.
control_hz: 50
physics_dt: 0.005
pd: implicit

joints: [
  left_hip_pitch_joint, right_hip_pitch_joint, waist_yaw_joint,
  left_hip_roll_joint, right_hip_roll_joint, waist_roll_joint,
  left_hip_yaw_joint, right_hip_yaw_joint, waist_pitch_joint,
  left_knee_joint, right_knee_joint, left_shoulder_pitch_joint, right_shoulder_pitch_joint,
  left_ankle_pitch_joint, right_ankle_pitch_joint, left_shoulder_roll_joint, right_shoulder_roll_joint,
  left_ankle_roll_joint, right_ankle_roll_joint, left_shoulder_yaw_joint, right_shoulder_yaw_joint,
  left_elbow_joint, right_elbow_joint, left_wrist_roll_joint, right_wrist_roll_joint,
  left_wrist_pitch_joint, right_wrist_pitch_joint, left_wrist_yaw_joint, right_wrist_yaw_joint,
]
default_pose:
  {"*": 0, "*hip_pitch*": -0.1, "*knee*": 0.3, "*ankle_pitch*": -0.2, "*elbow*": 0.6, "*shoulder_pitch*": 0.2,
   left_shoulder_roll_joint: 0.2, right_shoulder_roll_joint: -0.2}
kp:
  {"*": 14.25, "*hip_pitch*": 160.7, "*hip_yaw*": 80.4, "*hip_roll*": 99.1, "*knee*": 99.1, "*ankle*": 28.5,
   "waist*": 28.5, "*wrist_pitch*": 16.78, "*wrist_yaw*": 16.78}
kd:
  {"*": 0.907, "*hip*": 2.558, "*hip_roll*": 6.309, "*knee*": 6.309, "*ankle*": 1.814, "waist*": 1.814,
   "*wrist_pitch*": 1.068, "*wrist_yaw*": 1.068}
torque_limit:
  {"*": 25, "*hip*": 88, "*hip_roll*": 139, "*knee*": 139, "*ankle*": 50, "waist*": 50, "*wrist_pitch*": 5,
   "*wrist_yaw*": 5}
action:
  scale:
    {"*": 0.173, "*hip*": 0.548, "*hip_roll*": 0.351, "*knee*": 0.351, "*ankle*": 0.439, "waist*": 0.439,
     waist_yaw_joint: 0.541, "*wrist_pitch*": 0.293, "*wrist_yaw*": 0.293}

observation:
  terms:
    - {term: goal, history: 1}
    - {term: countdown, seconds: 10, history: 1}
    - angular_velocity
    - gravity
    - {term: joint_position, relative: false}
    - joint_velocity
    - {term: last_action, history: 4}
  history: {length: 6, layout: per_term, order: newest_first, fill: zeros}
normalised: true

sensors:
  goal: {body: torso_link, frame: heading, hz: 25}
  lidars:
    front: &lidar
      body: torso_link
      position: [0.12734, 0.00007, 0.17622]
      azimuth: [-96, 96]
      elevation: [-96, 96]
      rays: [128, 128]
      hz: 10
      latency: [0.11, 0.29]  # 6 to 14 control steps, which whole scans make 200 or 300 ms
      whole_scans: true
      noise: 0.01
      missing: 0.02
      position_error: 0.005
      angle_error: 1
      mount_error: shifts_origin
    rear: {<<: *lidar, position: [-0.11284, -0.0004, 0.17493], angles: [0, 0, 180], stagger: 0.08}
  grid: {input: grid_map_, axes: zxy, type: bool, body: torso_link, corner: [-0.8, -0.8, -1.2], rounding: truncate}

claims:
  terrains: {plane: 0.5, ceiling: 0.5, forest: 0.5, door: 0.5, platform: 0.5, pile: 0.5, upstairs: 0.5, downstairs: 0.5}
  symmetric: true
navigation: {aside: 2, body_links: [torso_link, "*_hip_*", "*knee*"], summed: true}
