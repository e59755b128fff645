# A Go2 on a stand, from lupinjia/genesis_lr. The file has no timestamps; its name gives the rate.
file: ../../../shared/logs/go2_genesis_lr_motor_response/20250617_motor_response_real_200Hz.csv
base: fixed
joints:
  [FL_hip_joint, FL_thigh_joint, FL_calf_joint, FR_hip_joint, FR_thigh_joint, FR_calf_joint,
   RL_hip_joint, RL_thigh_joint, RL_calf_joint, RR_hip_joint, RR_thigh_joint, RR_calf_joint]
time: {rate: 200}
joint_pos: {columns: "jpos{i}", unit: rad}
joint_vel: {columns: "jvel{i}", unit: rad/s}
target: {columns: "jpos{i}_des", unit: rad}
kp: {columns: kp, unit: Nm/rad}
kd: {columns: kd, unit: Nms/rad}
