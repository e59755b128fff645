"""The few curves that show a gap, small enough to save with it."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import Curve, Points
from harness.analysis.transfer.motion import Motion
from harness.frames import Array

MOST_POINTS = 400
CLOSE_UP = 2.0
"""Seconds."""
HIGHEST_FREQUENCY = 25.0


def spectrum(values: Array, dt: float) -> tuple[Array, Array]:
    """Frequencies, and (frequencies, joints) power densities by Welch's method, from (excerpts, rows, joints)."""
    from scipy.signal import welch  # slow to import

    frequency, power = welch(values, 1 / dt, nperseg=min(values.shape[1], round(CLOSE_UP / dt)), axis=1)
    kept = frequency <= HIGHEST_FREQUENCY
    return frequency[kept], power.mean(axis=0)[kept]


def curves(experiment: Experiment, time: Array, real: Motion, simulated: Motion) -> Iterator[Curve]:
    """Of the joint and excerpt with most recorded motion, which are the same for every engine."""
    activity, dt = real.joint_vel.std(axis=1), time[0, 1] - time[0, 0]
    excerpt, joint = np.unravel_index(activity.argmax(), activity.shape)
    rows, name = slice(-round(CLOSE_UP / dt), None), experiment.joint_names[joint]

    def curve(title: str, note: str, x: str, y: str | tuple[str, ...], both: list[tuple[Array, Array]]) -> Curve:
        recorded, other = (_points(*pair) for pair in both)
        return Curve(title=title, note=note, x=x, y=y, recorded=recorded, simulated=other)

    def close_up(channel: str) -> list[Array]:
        return [getattr(motion, channel)[excerpt, rows] for motion in (real, simulated)]

    when, angles, speeds = time[excerpt, rows], close_up("joint_pos"), close_up("joint_vel")
    yield curve("Joint trajectory", name, "time (s)", "angle (rad)", [(when, each[:, joint]) for each in angles])
    loops = [(angle[:, joint], speed[:, joint]) for angle, speed in zip(angles, speeds, strict=True)]
    yield curve("Phase portrait", name, "angle (rad)", "speed (rad/s)", loops)
    if real.torque is not None:
        yield curve("Torque", name, "time (s)", "torque (Nm)", [(when, each[:, joint]) for each in close_up("torque")])
    spectra = [spectrum(motion.joint_vel, dt) for motion in (real, simulated)]
    decibels = [(frequency, 10 * np.log10(power.mean(axis=1) + 1e-12)) for frequency, power in spectra]
    yield curve("Spectrum", "of all joints' speeds", "frequency (Hz)", "power (dB)", decibels)
    if real.contact is not None:
        bars = [_bars(when, each) for each in close_up("contact")]
        yield curve("Footfalls", "bars: on the ground", "time (s)", experiment.trace.info.feet, bars)
    if real.path is not None and simulated.path is not None and len(time) == 1:
        paths = [(path[0].real, path[0].imag) for path in (real.path, simulated.path)]
        yield curve("Path from above", "", "x (m)", "y (m)", paths)


def _bars(time: Array, contact: Array) -> tuple[Array, Array]:
    """Each stance as a start, an end and a break."""
    edges = np.diff(contact.T.astype(int), axis=1, prepend=0, append=0)
    (feet, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    bars = np.stack([time[starts], time[ends - 1], np.full(len(feet), np.nan)], axis=1)
    return bars.ravel()[:MOST_POINTS], np.repeat(feet, 3)[:MOST_POINTS]


def _points(x: Array, y: Array) -> Points:
    every = max(1, -(-len(x) // MOST_POINTS))
    return tuple(x[::every].astype(float).round(4).tolist()), tuple(y[::every].astype(float).round(4).tolist())
