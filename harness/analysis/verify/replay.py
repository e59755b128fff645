"""Observation and action parity: replay a recording's states and actions through the controller."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.analysis.verify.differences import agree, explain, largest
from harness.analysis.verify.observations import Comparison
from harness.analysis.verify.parity import Parity
from harness.analysis.verify.recording import Recording, read_recording
from harness.controller import Inputs
from harness.controller.ports import WiredNetwork
from harness.errors import NotApplicable
from harness.frames import Array
from harness.rollout import Subject
from harness.scenario import Terrain

AXES = np.array(["vx", "vy", "yaw rate"])
LEAST_MOTION = 0.01
"""In rad. A recording in which the joints move less cannot show most faults."""


def trace_parity(subject: Subject, trace: Path | None = None) -> tuple[Parity, Parity]:
    """The parity of the observation, and of the action. The recorded trace is the contract's by default."""
    path = trace or subject.contract.verify.trace
    if path is None:
        raise NotApplicable("no recorded trace was given. Name it in the contract as `verify: {trace: FILE}`.")
    recording, controller = read_recording(path, subject), subject.controller([Terrain()])
    fits = recording.observation.shape[1] == len(controller.observer.layout)
    inputs, actions, targets = [], [], []
    for row in np.arange(len(recording.step))[:, None]:
        if recording.step[row] == 0:
            controller.reset(np.array([0]))
        readings = {name: values[row] for name, values in recording.readings.items()}
        controller.observe(recording.state[row], recording.command[row], readings)
        inputs.append(controller.inputs)
        if fits:
            actions.append(controller.infer(recording.observation[row])[0])
        targets.append(controller.decode(recording.action[row])[0])
    observed = _observation_parity(subject, recording, inputs)
    if not fits:
        return observed, Parity("action", False, "The network cannot take the trace's observation.")
    return observed, _action_parity(subject, recording, np.array(actions), np.array(targets))


def _observation_parity(subject: Subject, recording: Recording, inputs: list[Inputs]) -> Parity:
    contract, rows = subject.contract, len(inputs)
    if not np.isclose(recording.dt, contract.control_dt, rtol=0.01):
        rates = f"The trace runs at {1 / recording.dt:.4g} Hz, and the contract at {contract.control_hz:g} Hz."
        return Parity("observation", False, f"{rates} Correct `control_hz`, or record every call of the policy.")
    comparisons = {}
    wired = subject.controller([Terrain()]).encoder
    if contract.encoder and wired and (recorded := recording.encoder_observation) is not None:
        encoder = Comparison(contract.encoder.observation, inputs, recorded, recording)
        comparisons["In the encoder's observation, "] = encoder
        if recorded.shape[1] == encoder.width:
            inputs = _encoded_again(wired[1], recording, recorded, inputs)
    comparisons[""] = Comparison(contract.observation, inputs, recording.observation, recording)
    for where, comparison in comparisons.items():
        if difference := comparison.first_difference():
            return Parity("observation", False, where + difference)
    if np.ptp(recording.state.joint_pos, axis=0).max() < LEAST_MOTION:
        return Parity(
            "observation", False, "The robot does not move in the trace, so it proves nothing. Record a walk."
        )
    detail = f"All {len(contract.observation.terms)} terms agree over {rows} rows."
    if late := dict.fromkeys(term for comparison in comparisons.values() for term in comparison.read_late):
        detail += f" {', '.join(late)}: only as closely as an IMU that is read one physics step late."
    if subject.takes_commands and (idle := AXES[~recording.command.any(axis=0)].tolist()):
        detail += f" The command's {' and '.join(idle)} stayed 0, which leaves that scale and sign unchecked."
    return Parity("observation", True, detail)


def _encoded_again(encoder: WiredNetwork, recording: Recording, recorded: Array, inputs: list[Inputs]) -> list[Inputs]:
    """With the encoder run on its recorded input, so that its own faults show apart from those of its terms."""
    again = []
    for row, each in enumerate(inputs):
        if recording.step[row] == 0:
            encoder.reset(np.array([0]))
        again.append(replace(each, encoded=encoder(recorded[[row]], recording.step[[row]])))
    return again


def _action_parity(subject: Subject, recording: Recording, actions: Array, targets: Array) -> Parity:
    contract, wiring = subject.contract, subject.wiring
    if len(differing := np.flatnonzero(~agree(actions, recording.action).all(axis=1))):
        how = explain(actions, recording.action, contract.joints)
        cause = "The weights or the normaliser are not those that ran, or the trace holds sampled actions."
        if differing[0] > 0 and subject.controller([Terrain()]).network.feedback:
            cause = "The first row agrees, so the recurrent state is miswired, or was not reset: check `recurrent`."
        detail = f"{how}." if how else f"{largest(actions, recording.action, contract.joints)}. {cause}"
        return Parity("action", False, f"On the recorded observation, the network's action differs in {detail}")
    if recording.target is None:
        return Parity(
            "action", True, "The network gives the recorded actions. Without `target`, decoding is unchecked."
        )
    recorded = recording.target
    if contract.action.clip_to_joint_range:  # simulators clamp after the target is recorded
        recorded = recorded.clip(subject.robot.joint_values("lower"), subject.robot.joint_values("upper"))
    ours, theirs = ((each - wiring.action_offset)[:, wiring.driven] for each in (targets, recorded))
    if not agree(ours, theirs).all():
        how = explain(ours, theirs, contract.joints) or largest(ours, theirs, contract.joints)
        return Parity("action", False, f"The joint target, less its offset, differs in {how}.")
    return Parity("action", True, f"Actions and joint targets agree over {len(actions)} rows.")
