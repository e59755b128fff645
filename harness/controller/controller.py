"""One controller for every engine, rig and replay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.contract import Contract, bind
from harness.contract.sensors import Readings
from harness.controller.clip import Clip, read_clip
from harness.controller.images import check_stacks
from harness.controller.loading import load_network
from harness.controller.network import Network
from harness.controller.observation import Observer
from harness.controller.ports import WiredNetwork
from harness.controller.terms import Inputs
from harness.errors import SetupError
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

    def __init__(
        self,
        contract: Contract,
        network: Network,
        robot: Robot,
        terrains: Sequence[Terrain],
        encoder: Network | None = None,
    ) -> None:
        """`encoder` is the contract's, if it is already loaded."""
        self._contract, self._robot, self._terrains = contract, robot, terrains
        self.wiring = bind(contract, robot)
        trials, source = len(terrains), contract.source("observation")
        self._steps = np.zeros(trials, dtype=int)
        self._raw, self._clipped, self._filtered = np.zeros((3, trials, len(contract.joints)))
        self._held_back = np.zeros((trials, contract.action.delay, len(contract.joints)))
        self._command_range = contract.commands.bounds()
        self._clip = _checked_clip(contract, network, robot)
        self._start = np.zeros((trials, 7))
        """The base's pose at each trial's first step, where its clip begins."""
        self._blank = contract.sensors.blank(trials)
        sample = self._inputs(at_rest(np.tile(self.wiring.default_pose, (trials, 1))), np.zeros((trials, 3)), None)
        self.encoder: tuple[Observer, WiredNetwork] | None = None
        if contract.encoder:
            encoder = encoder or load_network(contract.encoder.file)
            with naming(encoder.path):
                check_stacks(encoder, contract.encoder.observation, contract.sensors)
                observer = Observer(contract.encoder.observation, sample)
                self.encoder = observer, WiredNetwork(encoder, observer, contract.source("encoder"), trials)
            sample = replace(sample, encoded=np.zeros((trials, encoder.outputs[self.encoder[1].output].width)))
        with naming(f"{source}: observation"):
            self.observer = Observer(contract.observation, sample)
        self.inputs = sample
        """What the terms read at the latest step."""
        with naming(network.path):
            check_stacks(network, contract.observation, contract.sensors)
            self.network = WiredNetwork(
                network,
                self.observer,
                source,
                trials,
                output=contract.action.output,
                recurrent=contract.recurrent,
                initial_state=contract.initial_state,
                frame_input=contract.motion.input if contract.motion else None,
                sensors=contract.sensors,
            )
            if (gives := network.outputs[self.network.output].width) != len(contract.joints):
                raise SetupError(
                    f"the network gives {gives} actions, but {contract.source('joints')} lists "
                    f"{len(contract.joints)} joints."
                )

    def reset(self, trials: Array) -> None:
        """Forget everything about these trials: clock, history, last action and recurrent state."""
        self._raw, self._clipped = self._raw.copy(), self._clipped.copy()  # earlier `inputs` hold them
        for memory in (self._steps, self._raw, self._clipped, self._held_back, self._filtered):
            memory[trials] = 0
        for observer, network in filter(None, [(self.observer, self.network), self.encoder]):
            observer.reset(trials)
            network.reset(trials)

    def keep(self, trials: Array) -> None:
        """Go on with only these trials, numbered anew. One that is named twice forks, with all that it remembers."""
        self._steps, self._start, self._held_back = self._steps[trials], self._start[trials], self._held_back[trials]
        self._raw, self._clipped, self._filtered = self._raw[trials], self._clipped[trials], self._filtered[trials]
        self._terrains = [self._terrains[trial] for trial in trials]
        self._blank = self._contract.sensors.blank(len(trials))
        for observer, network in filter(None, [(self.observer, self.network), self.encoder]):
            observer.keep(trials)
            network.keep(trials)

    def step(self, state: State, command: Array, readings: Readings | None = None) -> Decision:
        """Decide from a (trials, ...) state and a (trials, 3) command: `observe`, `infer`, then `decode`.

        Without `readings`, the contract's sensors read zero, which serves only to probe the network.
        """
        observation = self.observe(state, command, readings)
        action = self.infer(observation)
        valid = np.asarray(np.isfinite(action).all(axis=1))
        usable = action if valid.all() else np.where(valid[:, None], action, 0)
        return Decision(observation, action, self.decode(usable), valid)

    def observe(self, state: State, command: Array, readings: Readings | None = None) -> Array:
        """Add a frame to the history, run the encoder if there is one, and return the observation."""
        if self._contract.commands.clamp:
            command = command.clip(*self._command_range)
        self.inputs = self._inputs(state, command, readings)
        if self.encoder:
            observer, network = self.encoder
            self.inputs = replace(self.inputs, encoded=network(observer(self.inputs), self._steps))
        return self.observer(self.inputs)

    def infer(self, observation: Array) -> Array:
        """The network alone: the raw action for a (trials, width) observation. Recurrent state moves on.

        Inputs that take a sensor's reading directly get the one that `observe` was last given.
        """
        return self.network(observation, self._steps, self.inputs.readings)

    def decode(self, action: Array) -> Array:
        """End the control step: remember the action, and return the targets for all of the robot's joints."""
        rule, wiring = self._contract.action, self.wiring
        self._steps += 1
        self._raw = action.astype(float)
        self._clipped = self._raw if rule.clip is None else self._raw.clip(*wiring.action_range)
        due = self._clipped
        if rule.delay:
            due, self._held_back = self._held_back[:, 0], np.hstack([self._held_back[:, 1:], due[:, None]])
        self._filtered = rule.filter * due + (1 - rule.filter) * self._filtered
        by_joint = np.zeros((len(action), len(wiring.kp)))
        by_joint[:, wiring.driven] = self._filtered
        target: Array = wiring.action_offset + wiring.action_scale * by_joint
        return target.clip(*wiring.target_range) if rule.clip_to_joint_range or rule.target_clip else target

    def _inputs(self, state: State, command: Array, readings: Readings | None) -> Inputs:
        time, reference = self._steps * self._contract.control_dt, None
        if self._clip:
            self._start = np.where(self._steps[:, None] == 0, state.qpos[:, :7], self._start)
            reference = self._clip.reference(self._clip.frame(self._steps), self._start)
        given = state, command, time, self._clipped, self._raw
        return Inputs(self._robot, self.wiring, *given, self._terrains, reference, readings=readings or self._blank)


def _checked_clip(contract: Contract, network: Network, robot: Robot) -> Clip | None:
    if contract.motion is None:
        return None
    with naming(network.path):
        clip = read_clip(network, contract.motion)
    with naming(f"{contract.source('motion')}: motion"):
        first, *_ = (robot.frame(name) for name in contract.motion.bodies)
        if first.link != 0:
            raise SetupError(f"the first of `bodies` must be the base, {robot.links[0].name!r}.")
        if (joints := clip.joint_pos.shape[1]) != len(contract.joints):
            raise SetupError(f"the clip has {joints} joints, but the policy drives {len(contract.joints)}.")
    return clip
