# Unitree Go1: the joystick policy in MuJoCo Playground's sim2sim folder.
extends: playground_quadruped
default_pose: {"?R_hip*": 0.1, "?L_hip*": -0.1, "*thigh*": 0.9, "*calf*": -1.8}
kp: 35
kd: 0.5
commands: {vx: [-1.5, 1.5], vy: [-0.8, 0.8], yaw_rate: [-1.2, 1.2]}
