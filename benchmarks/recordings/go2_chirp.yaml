# A Go2 on a stand, from iit-DLSLab/sim2real-robot-identification. The gains are those of that project's config.
file: ../../../shared/logs/go2_iit_dls_chirp/traj_0.npz
base: fixed
joints:
  [FL_hip_joint, FL_thigh_joint, FL_calf_joint, FR_hip_joint, FR_thigh_joint, FR_calf_joint,
   RL_hip_joint, RL_thigh_joint, RL_calf_joint, RR_hip_joint, RR_thigh_joint, RR_calf_joint]
time: {column: time, unit: s}
joint_pos: {columns: "dof_pos[{i}]", unit: rad}
target: {columns: "des_dof_pos[{i}]", unit: rad}
kp: 20
kd: 1.5
