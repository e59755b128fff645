# RobotEra XBot-L: the example policy in humanoid-gym.
extends: humanoid_gym
default_pose: 0
kp: {"*leg_roll*": 200, "*leg_yaw*": 200, "*leg_pitch*": 350, "*knee*": 350, "*ankle*": 15}
kd: 10
torque_limit: 200
commands: {vx: [-0.3, 0.6], vy: [-0.3, 0.3], yaw_rate: [-0.3, 0.3]}
