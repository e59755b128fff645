"""How well `harness log fit` does on the Go2: on a made-up robot whose values are known, and on two real ones."""

import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np
import yaml
from common import ROOT, inputs

from harness.analysis.identification import Fit, fit_robot
from harness.analysis.transfer import Experiment
from harness.recording import load_recording
from harness.robot import Robot, load_robot
from harness.trace import Trace

GO2 = inputs("rl_sar_go2_himloco")["robot"]
STEP, KP, KD, DELAY = 5e-4, 20.0, 0.5, 0.0125
RANGES = {"armature": (0.01, 0.04), "joint_friction": (0.2, 0.6), "joint_damping": (0.1, 0.3)}
RANGES |= {"motor_strength": (0.8, 1.1)}


def made_up(robot: Robot, truth: dict[str, np.ndarray], random: np.random.Generator) -> Trace:
    """24 s in a plain MuJoCo loop at a quarter of the model's step, logged at 200 Hz with noise."""
    spec = mujoco.MjSpec.from_file(str(GO2))
    spec.delete(spec.joints[0])
    spec.body("base_link").pos[2], spec.option.timestep = 2, STEP
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    for key in spec.keys:
        spec.delete(key)
    model = spec.compile()
    model.dof_armature, model.dof_frictionloss, model.dof_damping = (truth[key] for key in list(RANGES)[:3])
    data, pose, rows = mujoco.MjData(model), np.tile([0.0, 0.8, -1.7], 4), []
    mujoco.mj_setConst(model, data)
    data.qpos = pose
    paces, phases = np.array([[1.3], [4.0], [11.0], [27.0]]), random.uniform(0, 7, (4, 12))
    sent = deque([pose] * round(DELAY / STEP))
    for step in range(round(24 / STEP)):
        sent.append(sent[-1] if step % 40 else pose + [0.2, 0.1, 0.08, 0.08] @ np.sin(paces * step * STEP + phases))
        if step % 10 == 0:
            rows.append(np.array([data.qpos, data.qvel, sent[-1]]))
        data.qfrc_applied = truth["motor_strength"] * (KP * (sent.popleft() - data.qpos) - KD * data.qvel)
        mujoco.mj_step(model, data)
    noisy = np.array(rows) + random.normal(size=np.shape(rows)) * [[0.001], [0.05], [0]]
    units = {"joint_pos": "rad", "joint_vel": "rad/s", "target": "rad"}
    mapping = {"file": "log.npz", "base": "fixed", "joints": robot.joint_names, "time": {"rate": 200}}
    mapping |= {name: {"columns": f"{name}[{{i}}]", "unit": unit} for name, unit in units.items()}
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "log.npz"), **dict(zip(units, noisy.swapaxes(0, 1), strict=True)))
        Path(folder, "map.yaml").write_text(yaml.safe_dump(mapping | {"kp": KP, "kd": KD}))
        return load_recording(Path(folder, "map.yaml"))


def fitted(name: str, trace: Trace, robot: Robot) -> Fit:
    start = time.process_time()
    fit = fit_robot(Experiment(name, trace, robot))
    before, after, determined = fit.error_before, fit.error_after, sum(each.is_determined for each in fit.estimates)
    print(
        f"{name}: second half {before:.4f} -> {after:.4f} rad ({after / before - 1:+.0%}), {determined} of "
        f"{len(fit.estimates)} values determined, delay {1000 * fit.robot.delay:.1f} ms, "
        f"{time.process_time() - start:.0f} s of CPU"
    )
    return fit


def main() -> None:
    robot, random = load_robot(GO2), np.random.default_rng(0)
    truth = {key: random.uniform(*bounds, 12) for key, bounds in RANGES.items()}
    fit = fitted(f"made up, delay {1000 * DELAY} ms", made_up(robot, truth, random), robot)
    for key, values in truth.items():
        found = [each for each in fit.estimates if each.key == key]
        errors = np.abs([each.value for each in found] / values - 1)
        determined = errors[[each.is_determined for each in found]]
        print(f"  {key}: worst {errors.max():.1%}; of the {len(determined)} determined {determined.max(initial=0):.2%}")
    chirp, steps = (load_recording(ROOT / "benchmarks" / "recordings" / f"go2_{n}.yaml") for n in ("chirp", "steps"))
    fitted("chirp", chirp, robot)
    fitted("steps", steps, robot)


if __name__ == "__main__":
    main()
