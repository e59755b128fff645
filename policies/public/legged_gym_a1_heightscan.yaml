# Unitree A1 with a height scan: legged_gym's rough-terrain task.
extends: legged_gym_rough
joints: [FL_hip_joint, FL_thigh_joint, FL_calf_joint, FR_hip_joint, FR_thigh_joint, FR_calf_joint,
         RL_hip_joint, RL_thigh_joint, RL_calf_joint, RR_hip_joint, RR_thigh_joint, RR_calf_joint]
default_pose: {"?L_hip*": 0.1, "?R_hip*": -0.1, "F?_thigh*": 0.8, "R?_thigh*": 1.0, "*calf*": -1.5}
kp: 20
kd: 0.5
action: {scale: 0.25}
claims: {stair_height: 0.08}
