"""What is compared: the same excerpts of a recording and of a simulation."""

from dataclasses import dataclass

import numpy as np

from harness import frames
from harness.analysis.transfer.experiment import Experiment
from harness.frames import Array


@dataclass(frozen=True, eq=False)
class Motion:
    """Arrays are (excerpts, rows, ...), with the recording's joints and feet. What it lacks is None."""

    joint_pos: Array
    joint_vel: Array
    torque: Array | None
    contact: Array | None
    path: Array | None
    """As x + iy, from where the base was, and as it faced, at the latest start."""


def recorded_motion(experiment: Experiment, rows: Array, restart: int) -> Motion:
    """At (excerpts, rows) of the recording, with a simulation that starts anew every `restart` of them."""
    channels, path = experiment.trace.channels, None
    is_free = not experiment.fixed_base
    if is_free and {"base_pos_w", "base_quat_w"} <= channels.keys():
        runs = rows.reshape(-1, restart)
        path = path_from_start(channels["base_pos_w"][runs], channels["base_quat_w"][runs[:, 0]]).reshape(rows.shape)
    return Motion(
        channels["joint_pos"][rows].astype(float),
        experiment.at("joint_vel", rows)[..., experiment.joints],
        channels["torque"][rows].astype(float) if "torque" in channels else None,
        channels["foot_contact"][rows, 0] if is_free and "foot_contact" in channels else None,
        path,
    )


def path_from_start(position_w: Array, start_quat_w: Array) -> Array:
    """(runs, rows) from (runs, rows, 3) positions and each run's first orientation."""
    points = position_w[..., 0] + 1j * position_w[..., 1]
    return np.asarray((points - points[:, :1]) * np.exp(-1j * frames.heading(start_quat_w))[:, None])


def rms(values: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    return np.asarray(np.sqrt(np.mean(np.abs(values) ** 2, axis=axis)))
