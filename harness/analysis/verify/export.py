"""Export parity: the TorchScript module and the ONNX graph must give the same actions."""

from pathlib import Path

import numpy as np

from harness.analysis.verify.parity import Parity
from harness.controller import Network, load_network
from harness.controller.normaliser import find_normaliser
from harness.controller.ports import WiredNetwork
from harness.errors import NotApplicable, SetupError
from harness.files import naming
from harness.frames import Array
from harness.robot import State
from harness.rollout import Subject, simulate
from harness.scenario import Scenario, Terrain, Walk

EPISODE = 100
"""Steps before the reset, and after it."""
TOLERANCE = 1e-4
"""As a share of the largest action, or of 1 if that is less."""
NOISE = 0.05
FILLED = 0.05
"""The share of a grid or an image that is set, at random."""


def export_parity(subject: Subject, torchscript: Path | None = None) -> Parity:
    """Feed both files the same sequence, with a reset in the middle. The file is the contract's by default."""
    path = torchscript or subject.contract.verify.torchscript
    if path is None:
        raise NotApplicable("no TorchScript file was given. Name it in the contract as `verify: {torchscript: FILE}`.")
    reference, controller = load_network(path), subject.controller([Terrain()])
    if reference.digest == subject.network.digest:
        raise SetupError(f"{path} is the policy itself. Compare the ONNX file with the TorchScript that it came from.")
    with naming(path):
        source, sensors = subject.contract.source("observation"), subject.contract.sensors
        other = WiredNetwork(reference, controller.observer, source, 1, sensors=sensors)
    ours, theirs, random = [], [], np.random.default_rng(0)
    for step, observation in enumerate(_observations(subject)):
        if step == EPISODE:
            controller.reset(np.array([0]))
            other.reset(np.array([0]))
        readings = {name: random.random(blank.shape) < FILLED for name, blank in sensors.blank(1).items()}
        ours.append(controller.network(observation, np.array([step % EPISODE]), readings)[0])
        theirs.append(other(observation, np.array([step]), readings)[0])
    if len(ours[0]) != len(theirs[0]):
        raise SetupError(f"{path} gives {len(theirs[0])} actions, and the policy {len(ours[0])}.")
    errors = np.abs(np.subtract(ours, theirs)).max(axis=1)
    differing = np.flatnonzero(~(errors <= TOLERANCE * np.maximum(1, np.abs(theirs).max(axis=1))))
    files = f"{subject.network.path.name} and {path.name}"
    if not len(differing):
        return Parity("export", True, f"{files} agree within {errors.max():.1e} over {len(errors)} steps with a reset.")
    first = differing[0]
    if first > 0 and (other.feedback or controller.network.feedback):
        cause = "They agree at the first step, so the recurrent state is miswired: check `recurrent`, and the export."
    else:
        cause = _first_step_cause(subject.network, controller.network.observed[0], reference, other.observed[0])
    return Parity("export", False, f"{files} differ from step {first}, by up to {errors.max():.3g}. {cause}")


def _observations(subject: Subject) -> Array:
    """(steps, 1, width): what the policy sees as it walks, with noise so that no input stays constant."""
    states: list[State] = []
    trial = Scenario(Walk(0.3), seconds=EPISODE * subject.contract.control_dt).trial(0)
    simulate(subject, "mujoco", [trial], states.append)
    controller = subject.controller([Terrain()])
    seen = np.array([controller.step(state, np.array([[0.3, 0, 0]])).observation for state in states])
    seen = np.nan_to_num(np.resize(seen, (2 * EPISODE, *seen.shape[1:])))
    noisy: Array = seen + np.random.default_rng(0).normal(scale=NOISE, size=seen.shape)
    return noisy


def _first_step_cause(policy: Network, port: str, reference: Network, reference_port: str) -> str:
    ours, theirs = find_normaliser(policy, port), find_normaliser(reference, reference_port)
    if (ours is None) != (theirs is None):
        return f"The normaliser is missing from {(policy if ours is None else reference).path.name}. Export it again."
    if ours and theirs and not np.allclose(ours[0], theirs[0], atol=1e-3):
        return "Their normalisers hold different statistics. Export both from the same checkpoint."
    return "They hold different weights, or start from different state. Export both from the same checkpoint."
