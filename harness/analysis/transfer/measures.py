"""Measure the gap between two motions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from harness.analysis.transfer.curves import curves, spectrum
from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import Figure, Gap, JointGap, Mode
from harness.analysis.transfer.motion import Motion, rms
from harness.frames import Array
from harness.metrics.contacts import contacts
from harness.recording.plausibility import LEAST_MOTION
from harness.trace import Trace, TraceInfo

JOINTS_APART, PATHS_APART = 0.1, 0.25
"""In rad and m: where the two are said to diverge."""
PORTRAIT_POINTS = 2000


def measure(
    experiment: Experiment,
    engine: str,
    mode: Mode,
    time: Array,
    real: Motion,
    simulated: Motion,
    more: Mapping[str, Figure] = {},
) -> Gap:
    """`time` is (excerpts, rows). With a policy in the loop the steps drift apart, so distributions are compared."""

    def error(recorded: Array, other: Array) -> Array:
        recorded, other = (values.reshape(-1, values.shape[-1]) for values in (recorded, other))
        return rms(recorded - other if mode == "targets" else np.sort(recorded, axis=0) - np.sort(other, axis=0), 0)

    dt, log = float(time[0, 1] - time[0, 0]), experiment.trace.info.log
    real, simulated = (
        _debounced(motion, experiment.trace.info.model_copy(update={"dt": dt})) for motion in (real, simulated)
    )
    how = "row by row" if mode == "targets" else "between the two distributions"
    position, torque = error(real.joint_pos, simulated.joint_pos), None
    figures = {
        "position_error": _figure(rms(position), "rad", f"The RMS difference in joint positions, {how}."),
        "worst_position_error": _figure(position.max(), "rad", "The position error of the joint that has most."),
    }
    if real.torque is not None and simulated.torque is not None:
        torque = error(real.torque, simulated.torque)
        size = max(rms(np.array([real.torque, simulated.torque])), 1e-9)
        figures["torque_error"] = _figure(rms(torque), "Nm", f"The RMS difference in torques, {how}.")
        figures["torque_gap"] = _figure(rms(torque) / size, "%", "The torque error as a share of the RMS torque.")
    is_still = bool(real.joint_pos.std(axis=1).max() < LEAST_MOTION)
    return Gap(
        recording=experiment.name,
        engine=engine,
        mode=mode,
        seconds=time.size * dt,
        recorded_seconds=len(experiment.trace) * experiment.trace.info.dt,
        figures=figures | dict(_whole_body(mode, real, simulated)) | dict(_shapes(real, simulated, dt)) | dict(more),
        joints=tuple(
            JointGap(name=name, position=position[index], torque=None if torque is None else torque[index])
            for index, name in enumerate(experiment.joint_names)
        ),
        first_divergence=_first_divergence(experiment, mode, time, real, simulated),
        notes=(*(log.notes if log else ()), *experiment.notes),
        warnings=(*(log.warnings if log else ()), *["The joints hardly move, so a small gap shows little."] * is_still),
        curves=tuple(curves(experiment, time, real, simulated)),
    )


def _debounced(motion: Motion, info: TraceInfo) -> Motion:
    if motion.contact is None or not info.feet:
        return motion
    stance = [contacts(Trace(info, {"foot_contact": excerpt[:, None]})).stance for excerpt in motion.contact]
    return replace(motion, contact=np.array(stance))


def _figure(value: Array | float, unit: str, definition: str) -> Figure:
    return Figure(value=float(value), unit=unit, definition=definition)


def _whole_body(mode: Mode, real: Motion, simulated: Motion) -> Iterator[tuple[str, Figure]]:
    if real.path is not None and simulated.path is not None:
        definition = "The RMS distance between the paths of the base, each from its latest start."
        yield "path_deviation", _figure(rms(real.path - simulated.path), "m", definition)
    if real.contact is None or simulated.contact is None:
        return
    if mode == "targets":
        definition = "The share of the time in which a foot is on the ground in one and not in the other."
        yield "contact_gap", _figure((real.contact != simulated.contact).mean(), "%", definition)
    else:
        difference = np.abs(real.contact.mean(axis=(0, 1)) - simulated.contact.mean(axis=(0, 1))).mean()
        yield "contact_gap", _figure(difference, "%", "The mean difference in each foot's share of time on the ground.")


def _shapes(real: Motion, simulated: Motion, dt: float) -> Iterator[tuple[str, Figure]]:
    from scipy.spatial import KDTree  # slow to import

    loops = np.array([[motion.joint_pos, motion.joint_vel] for motion in (real, simulated)])
    loops = loops.reshape(2, 2, -1, loops.shape[-1])
    size = np.ptp(loops, axis=2).max(axis=(0, 2))  # of the widest loop, so that still joints do not count
    loops = loops[:, :, :: -(-loops.shape[2] // PORTRAIT_POINTS)] / np.maximum(size, 1e-9)[:, None, None]
    distances = [KDTree(a).query(b)[0].mean() for pair in loops.transpose(3, 0, 2, 1) for a, b in (pair, pair[::-1])]
    definition = "The mean distance between the joints' position-speed loops, as a share of the loops' size."
    yield "phase_portrait_gap", _figure(float(np.mean(distances)), "%", definition)
    first, second = (spectrum(motion.joint_vel, dt)[1] for motion in (real, simulated))
    share = np.abs(first - second).sum() / max((first + second).sum(), 1e-30)
    yield "spectrum_gap", _figure(share, "%", "The share of the power in the joints' speeds that the two do not share.")


def _first_divergence(experiment: Experiment, mode: Mode, time: Array, real: Motion, simulated: Motion) -> str | None:
    if mode == "targets":
        error = np.abs(real.joint_pos - simulated.joint_pos)
        for excerpt, row, joint in np.argwhere(error > JOINTS_APART)[:1]:
            return f"at {time[excerpt, row]:.2f} s, {experiment.joint_names[joint]} is {JOINTS_APART:g} rad off"
    elif real.path is not None and simulated.path is not None:
        for apart in time[np.abs(real.path - simulated.path) > PATHS_APART][:1]:
            return f"at {apart:.2f} s, the paths are {PATHS_APART:g} m apart"
    return None
