"""One change to a policy's set-up. Planted, it is a fault; tried on a policy that fails, it may be the correction."""

from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np
import yaml

from harness import frames
from harness.contract import Contract
from harness.contract.partial import Partial, Values
from harness.controller import Network
from harness.files import validate
from harness.frames import Array
from harness.robot import State, load_robot
from harness.rollout import Subject
from harness.scenario import terrains

PROBE_TRIALS, PROBE_STEPS = 2, 6
PROBE_GROUND = terrains.rough(0.1, start=-1.5)
RARE = 0.3
"""One step of `Change.rarity`."""


@dataclass(frozen=True, eq=False)
class Change:
    kind: str
    description: str
    keys: Values = field(default_factory=dict)
    """What a contract that `extends` the present one would hold."""
    network: Network | None = None
    """What replaces the network, for a fault of the export."""
    typical: bool = False
    """Whether it stands for its kind, so that an audit plants it."""
    reversible: bool = True
    """False if it loses what was there, or lies outside the contract. Then it is never tried as a correction."""
    rarity: float = 0.0
    """How much better than a commoner correction it must do in a diagnosis's trials, in their badness."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.description}"

    def apply(self, subject: Subject) -> Subject:
        """Raises `SetupError` if the result could not be loaded."""
        contract = patched(subject.contract, self.keys)
        robot = load_robot(contract.robot) if "robot" in self.keys else subject.robot
        return replace(subject, network=self.network or subject.network, contract=contract, robot=robot)


def patched(contract: Contract, keys: Values) -> Contract:
    merged = Partial.of(contract.plain(), "").under(Partial.of(keys, ""))
    return validate(Contract, merged.nested()).model_copy(update={"sources": contract.sources})


def as_yaml(keys: Values) -> str:
    return yaml.safe_dump(keys, sort_keys=False, default_flow_style=None if _nests(keys) else False, width=100)


def _nests(keys: Values) -> bool:
    return any(isinstance(value, dict | list) for value in keys.values())


def conduct(subject: Subject) -> Array:
    """All that the motors are told in some seeded states on uneven ground, to tell equivalent set-ups by."""
    random, wiring = np.random.default_rng(0), subject.wiring
    controller, joints = subject.controller([PROBE_GROUND] * PROBE_TRIALS), len(wiring.kp)
    sensors = subject.contract.sensors
    layout = np.frombuffer(sha256(sensors.model_dump_json().encode()).digest(), np.uint8)  # readings are only drawn
    told = [wiring.kp, wiring.kd, np.array([subject.contract.control_hz]), layout]
    for step in range(PROBE_STEPS):
        state = State(*(random.normal(0, 0.2, (PROBE_TRIALS, base + joints)) for base in (7, 6)))
        state.base_pos_w[:, 2] += 0.5
        state.base_quat_w[:] = frames.from_axis_angle(frames.UP, random.uniform(-3, 3)) + state.base_quat_w / 2
        state.base_quat_w[:] /= np.linalg.norm(state.base_quat_w, axis=1, keepdims=True)
        command = random.uniform(-0.5, 0.5, (PROBE_TRIALS, 3)) * (step > 0)
        blank = sensors.blank(PROBE_TRIALS)
        readings = {name: (random.random(each.shape) < 0.5).astype(each.dtype) for name, each in blank.items()}
        told.append(controller.step(state, command, readings).target.ravel())
    return np.concatenate(told)


def alike(one: Array, others: Array | list[Array]) -> bool:
    """Whether a result of `conduct` differs from another, or from any of several, by no more than rounding."""
    return bool((np.abs(np.asarray(others) - one) <= 1e-4 * (1 + np.abs(one))).all(axis=-1).any())
