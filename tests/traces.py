"""Traces made of signals whose answers are known."""

import numpy as np

from harness.scenario import Scenario, Walk
from harness.trace import Ending, Trace, TraceInfo
from harness.trace.trace import JointInfo

DT, SUBSTEPS, SECONDS, MASS = 0.02, 10, 10, 10.0
TIME = np.arange(round(SECONDS / DT)) * DT
FINE_TIME = np.arange(len(TIME) * SUBSTEPS) * DT / SUBSTEPS
JOINT = {"driven": True, "default": 0, "kp": 50, "lower": -1, "upper": 1, "torque_limit": 20, "speed_limit": 10}
SHAPES = {
    **dict.fromkeys(("base_pos_w", "base_lin_vel_b", "base_ang_vel_b", "command", "contact_force_peak"), (3,)),
    **dict.fromkeys(("joint_pos", "joint_vel", "target", "torque", "torque_rms", "torque_peak"), (2,)),
    **dict.fromkeys(("saturation", "joint_speed_peak", "foot_height"), (2,)),
    **dict.fromkeys(("foot_force_w", "foot_pos_w", "foot_vel_w"), (2, 3)),
}


def columns(*signals):
    """One column for each signal; a number is held constant."""
    return np.stack(np.broadcast_arrays(*signals, TIME)[:-1], axis=-1)


def stance(period=0.8, duty=(0.6, 0.6), offsets=(0, 0.5)):
    """Feet that are down for the first `duty` of each cycle."""
    down = (FINE_TIME[:, None] / period - offsets + 1e-9) % 1 < duty
    return down.reshape(len(TIME), SUBSTEPS, 2)


def make_trace(scenario=None, ending=Ending.TIME, index=0, gait=None, rated_torque=None, engine="toy", **channels):
    """Two joints and two feet. Channels that are not given are zero, with the base upright."""
    scenario = scenario or Scenario(Walk(), seconds=SECONDS)
    info = TraceInfo(
        trial=scenario.trial(index),
        engine=engine,
        ending=ending,
        dt=DT,
        mass=MASS,
        standing_height=0.5,
        joints=tuple(JointInfo(name=name, rated_torque=rated_torque, **JOINT) for name in ("hip", "knee")),
        links=("base", "left", "right"),
        feet=("left", "right"),
        gait=gait,
    )
    defaults = {name: np.zeros((len(TIME), *shape)) for name, shape in SHAPES.items()}
    return Trace(info, defaults | {"base_quat_w": columns(1, 0, 0, 0), "foot_contact": stance()} | channels)
