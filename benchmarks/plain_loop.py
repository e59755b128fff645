"""The script that people write today for unitree_rl_lab's G1: one trial at a time, recording nothing.

Usage: python benchmarks/plain_loop.py BUNDLE TRIALS SECONDS [PUSHES]

PUSHES is an .npz file with each trial's `start` pose and the `row` and `velocity` of its push. A trial then stops
when the robot falls, and the script prints which trials stayed up.
"""

import sys
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
import yaml

bundle, trials, seconds = Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
config = yaml.safe_load((bundle / "deploy.yaml").read_text().replace("!!python/object/apply:builtins.slice", ""))
order, default = np.array(config["joint_ids_map"]), np.array(config["default_joint_pos"])
kp, kd = np.array(config["stiffness"]), np.array(config["damping"])
settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads = 1
network = onnxruntime.InferenceSession(bundle / "policy.onnx", settings)
model = mujoco.MjModel.from_xml_path(str(bundle / "model" / "scene.xml"))
data = mujoco.MjData(model)
command, rotation = np.array([0.5, 0, 0]), np.empty(9)
pushes, upright = dict(np.load(sys.argv[4])) if sys.argv[4:] else None, [1] * trials

for trial in range(trials):
    mujoco.mj_resetData(model, data)
    position, speed = data.qpos[7:], data.qvel[6:]
    position[order] = default
    if pushes:
        data.qpos[:] = pushes["start"][trial]
    action, target, history = np.zeros(29), np.zeros(29), None
    for row in range(round(seconds * 50)):
        mujoco.mju_quat2Mat(rotation, data.qpos[3:7])
        if pushes and (rotation[8] < 0.5 or data.qpos[2] < 0.4 * pushes["start"][trial, 2]):
            upright[trial] = 0
            break
        if pushes and row == pushes["row"][trial]:
            turned = complex(*pushes["velocity"][trial]) * np.exp(1j * np.arctan2(rotation[3], rotation[0]))
            data.qvel[:2] += turned.real, turned.imag
        frame = [0.2 * data.qvel[3:6], -rotation[6:], command, position[order] - default, 0.05 * speed[order], action]
        history = [frame] * 5 if history is None else [*history[1:], frame]
        observation = np.concatenate([past[term] for term in range(6) for past in history], dtype=np.float32)
        action = network.run(None, {"obs": observation[None]})[0][0]
        target[order] = default + 0.25 * action
        for _ in range(10):
            data.ctrl[:] = kp * (target - position) - kd * speed
            mujoco.mj_step(model, data)
print(upright if pushes else data.qpos[0])
