"""Watch a trace in MuJoCo's viewer."""

import time
import warnings
from itertools import cycle

import mujoco

from harness.engines.mujoco.model import build_model
from harness.errors import SetupError
from harness.robot import Robot
from harness.robot.compiled import scalar_joints
from harness.trace import Trace


def check_viewer() -> None:
    """Without a display MuJoCo would end the process, so find out first."""
    try:
        import glfw  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        raise SetupError('the viewer needs GLFW: pip install "mujoco-core[rendering]"') from None
    with warnings.catch_warnings(action="ignore"):
        if not glfw.init():
            raise SetupError("the viewer needs a display, and none could be opened. A run's report.html has a replay.")


def view_trace(robot: Robot, trace: Trace) -> None:
    """Play the trace in a loop, at its own speed, until the window is closed. Any engine's trace will do."""
    check_viewer()
    from mujoco import viewer

    model = build_model(robot, trace.trial.terrain, robot.timestep, "explicit", False)
    data = mujoco.MjData(model)
    with viewer.launch_passive(model, data) as window:
        window.cam.type, window.cam.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, 1
        for qpos in cycle(trace.poses.qpos):
            if not window.is_running():
                return
            data.qpos[:7], data.qpos[model.jnt_qposadr[scalar_joints(model)]] = qpos[:7], qpos[7:]
            mujoco.mj_forward(model, data)
            window.sync()
            time.sleep(trace.info.dt)
