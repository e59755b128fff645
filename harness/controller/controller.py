"""One controller for every engine, rig and replay."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.contract import Contract, bind
from harness.controller.network import Network
from harness.controller.observation import Observer
from harness.controller.terms import Inputs
from harness.errors import SetupError, unknown
from harness.files import naming
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.kinematics import at_rest
from harness.scenario import Terrain


@dataclass(frozen=True, eq=False)
class Decision:
    """One control step, with a row for each trial."""

    observation: Array
    action: Array
    """The network's raw output."""
    target: Array
    """Positions for all of the robot's joints, in the robot's order."""
    valid: Array
    """False where the network gave NaN or infinity. Such a row's target must not be used."""


class Controller:
    """Runs a policy for a batch of trials, one on each of the given terrains."""

    def __init__(self, contract: Contract, network: Network, robot: Robot, terrains: Sequence[Terrain]) -> None:
        self._contract, self._network, self._robot, self._terrains = contract, network, robot, terrains
        self.wiring = bind(contract, robot)
        trials = len(terrains)
        self._steps = np.zeros(trials, dtype=int)
        self._raw, self._clipped, self._filtered = np.zeros((3, trials, len(contract.joints)))
        self._joint_range = robot.joint_values("lower"), robot.joint_values("upper")
        self._command_range = contract.commands.bounds()
        sample = self._inputs(at_rest(np.tile(self.wiring.default_pose, (trials, 1))), np.zeros((trials, 3)))
        with naming(f"{contract.source('observation')}: observation"):
            self.observer = Observer(contract.observation, sample)
        with naming(network.path):
            self._feedback = _feedback(contract, network)
            self._input, self._output = self._find_ports()
        self._memory = {name: np.zeros((trials, network.inputs[name].width)) for name in self._feedback}

    def reset(self, trials: Array) -> None:
        """Forget everything about these trials: clock, history, last action and recurrent state."""
        for memory in (self._steps, self._raw, self._clipped, self._filtered, *self._memory.values()):
            memory[trials] = 0
        self.observer.reset(trials)

    def step(self, state: State, command: Array) -> Decision:
        """Decide from a (trials, ...) state and a (trials, 3) command."""
        if self._contract.commands.clamp:
            command = command.clip(*self._command_range)
        observation = self.observer(self._inputs(state, command))
        outputs = self._network({self._input: observation, **self._memory})
        self._memory = {name: outputs[source] for name, source in self._feedback.items()}
        action = outputs[self._output]
        valid = np.asarray(np.isfinite(action).all(axis=1))
        self._steps += 1
        return Decision(observation, action, self._decode(np.where(valid[:, None], action, 0)), valid)

    def _inputs(self, state: State, command: Array) -> Inputs:
        time = self._steps * self._contract.control_dt
        return Inputs(self._robot, self.wiring, state, command, time, self._clipped, self._raw, self._terrains)

    def _decode(self, action: Array) -> Array:
        rule, wiring = self._contract.action, self.wiring
        self._raw = action.astype(float)
        self._clipped = self._raw if rule.clip is None else self._raw.clip(*rule.clip)
        self._filtered = rule.filter * self._clipped + (1 - rule.filter) * self._filtered
        by_joint = np.zeros((len(action), len(wiring.kp)))
        by_joint[:, wiring.driven] = self._filtered
        target: Array = wiring.action_offset + wiring.action_scale * by_joint
        return target.clip(*self._joint_range) if rule.clip_to_joint_range else target

    def _find_ports(self) -> tuple[str, str]:
        """The observation's input and the action's output, checked against the contract's widths."""
        network, contract = self._network, self._contract
        inputs = [name for name in network.inputs if name not in self._feedback]
        outputs = [name for name in network.outputs if name not in self._feedback.values()]
        if len(inputs) != 1 or not outputs:
            raise SetupError(
                f"cannot tell the observation among the inputs {', '.join(network.inputs)}. Pair each state "
                f"input with its output ({', '.join(network.outputs)}) as `recurrent: {{INPUT: OUTPUT}}`."
            )
        takes, built = network.inputs[inputs[0]].width, len(self.observer.layout)
        if takes != built:
            raise SetupError(
                f"the network takes {takes} values, but the observation in {contract.source('observation')} "
                f"has {built}: {self.observer.describe()}."
            )
        action = next((name for name in outputs if "action" in name.lower()), outputs[0])
        if (gives := network.outputs[action].width) != len(contract.joints):
            raise SetupError(
                f"the network gives {gives} actions, but {contract.source('joints')} lists "
                f"{len(contract.joints)} joints."
            )
        return inputs[0], action


def _feedback(contract: Contract, network: Network) -> dict[str, str]:
    """Each recurrent input and its output. They pair by name, never by position."""
    if contract.recurrent is None:
        paired = {name: re.sub(r"_in$", "_out", name) for name in network.inputs if name.endswith("_in")}
        return {name: source for name, source in paired.items() if source in network.outputs}
    for name, source in contract.recurrent.items():
        for kind, port, ports in (("input", name, network.inputs), ("output", source, network.outputs)):
            if port not in ports:
                raise SetupError(f"recurrent: {unknown(kind, port, ports)}")
        if network.inputs[name].width != network.outputs[source].width:
            raise SetupError(f"recurrent: {source} does not have the size of {name}.")
    return contract.recurrent
