"""The gap when an engine is given the recorded targets. It belongs to the robot's model, whatever the policy."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.transfer.excerpts import MOST_DELAY, Excerpts
from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import Figure, Gap
from harness.analysis.transfer.measures import measure
from harness.analysis.transfer.motion import rms
from harness.recording.plausibility import LEAST_MOTION

SECONDS = 30.0
DELAY_SECONDS = 4.0
LONGEST_ROW = 0.0051
"""In seconds. With fewer rows, the torques say too little about the delay."""


def replay_gap(experiment: Experiment, engine: str, seconds: float = SECONDS) -> Gap:
    """Over at most `seconds` of the recording, spread evenly."""
    excerpts = Excerpts(experiment, seconds)
    time, simulated = experiment.trace.time[excerpts.rows], excerpts.replay(engine)
    return measure(experiment, engine, "targets", time, excerpts.recorded, simulated, dict(_delays(excerpts)))


def _delays(excerpts: Excerpts) -> Iterator[tuple[str, Figure]]:
    few = Excerpts(excerpts.experiment, DELAY_SECONDS)
    if _targets_move(few):
        definition = "The delay of the targets with which MuJoCo's replay fits best. It takes up other errors too."
        yield "estimated_delay", Figure(value=1000 * _delay_by_replay(few), unit="ms", definition=definition)
    info = excerpts.experiment.trace.info
    if excerpts.recorded.torque is not None and info.log and info.dt < LONGEST_ROW and _targets_move(excerpts):
        definition = (
            "The delay with which the PD law best gives the recorded torques, to half a row. It needs no model."
        )
        yield "delay_by_torque", Figure(value=1000 * _delay_by_torque(excerpts), unit="ms", definition=definition)


def _targets_move(excerpts: Excerpts) -> bool:
    return bool(excerpts.experiment.trace.target[excerpts.rows].std(axis=1).max() > LEAST_MOTION)


def _delay_by_replay(excerpts: Excerpts) -> float:
    from scipy.optimize import minimize_scalar  # slow to import, and every run collects the suite

    def error(delay: float) -> float:
        simulated = excerpts.replay("mujoco", excerpts.with_delay(delay))
        return float(rms(simulated.joint_pos - excerpts.recorded.joint_pos) ** 2)

    return float(minimize_scalar(error, bounds=(0, MOST_DELAY), options={"xatol": 3e-4}).x)


def _delay_by_torque(excerpts: Excerpts) -> float:
    experiment, rows = excerpts.experiment, excerpts.rows
    kp, kd = (experiment.gain(name, rows[:, 0])[:, None] for name in ("kp", "kd"))
    feedback = kp * experiment.at("joint_pos", rows) + kd * experiment.at("joint_vel", rows)
    torque, dt = experiment.at("torque", rows), experiment.trace.info.dt

    def error(lag: int) -> float:
        target, speed, extra = (experiment.at(n, (rows - lag).clip(0)) for n in ("target", "target_vel", "feedforward"))
        return float(rms((kp * target + kd * speed + extra - feedback - torque)[..., experiment.joints]))

    # A row's torque is from just before it, so a lag of n rows is a delay of between n - 1 and n.
    return max(min(range(int(np.ceil(MOST_DELAY / dt)) + 1), key=error) - 0.5, 0) * dt
