"""Watch a trace in MuJoCo's viewer."""

import sys
import time
import warnings

import mujoco

from harness.engines.mujoco.model import build_model
from harness.errors import SetupError
from harness.robot import Robot
from harness.robot.compiled import scalar_joints
from harness.trace import Trace

GROUND_COLOUR = (0.4, 0.48, 0.58, 1.0)


def check_viewer() -> None:
    """Without a display MuJoCo would end the process, so find out first."""
    try:
        import glfw  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        raise SetupError('the viewer needs GLFW: pip install "mujoco-core[rendering]"') from None
    with warnings.catch_warnings(action="ignore"):
        if sys.platform == "linux" and not glfw.init():
            raise SetupError("the viewer needs a display, and none could be opened. A run's report.html has a replay.")


def view_trace(robot: Robot, trace: Trace) -> None:
    """Play the trace in a loop, at its own speed, until the window is closed. Any engine's trace will do."""
    check_viewer()
    from mujoco import viewer

    model = build_model(robot, trace.trial.terrain, robot.timestep, "explicit", False)
    model.vis.headlight.ambient[:] = 0.35
    model.geom_rgba[model.geom_bodyid == 0] = GROUND_COLOUR
    model.geom_group[:], model.geom_rgba[:, 3] = 0, 1  # files often hide the collision shapes, which are all we have
    data, poses, start = mujoco.MjData(model), trace.poses.qpos, time.monotonic()
    try:
        window = viewer.launch_passive(model, data, show_left_ui=False, show_right_ui=False)
    except RuntimeError as error:  # on macOS it must run under mjpython, and says so
        raise SetupError(f"the viewer did not open: {error}") from None
    with window:
        window.cam.type, window.cam.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, 1
        window.cam.distance, window.cam.elevation, window.cam.azimuth = 4 * trace.info.standing_height, -15, 60
        while window.is_running():
            qpos = poses[int((time.monotonic() - start) / trace.info.dt) % len(poses)]
            data.qpos[:7], data.qpos[model.jnt_qposadr[scalar_joints(model)]] = qpos[:7], qpos[7:]
            mujoco.mj_forward(model, data)
            window.sync()
            time.sleep(trace.info.dt)
