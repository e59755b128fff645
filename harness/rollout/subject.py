"""What is under test: a network, its contract and the robot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.contract import Contract, Export, Wiring, bind, resolve
from harness.controller import Controller, Network, load_network
from harness.controller.clip import Clip, read_clip
from harness.errors import SetupError
from harness.files import naming
from harness.robot import Robot, read_robot_spec
from harness.robot.kinematics import standing
from harness.robot.surfaces import Surfaces, collision_surfaces, visual_surfaces
from harness.scenario import Terrain
from harness.sensors import check_sensors


@dataclass(frozen=True, eq=False)
class Subject:
    """Checked when it is made, so a subject that exists can be run. It can be sent to a worker."""

    network: Network
    contract: Contract
    robot: Robot
    companion: Subject | None = None

    def __post_init__(self) -> None:
        self.controller([Terrain()])
        if self.perceives:
            with naming(f"{self.contract.source('sensors')}: sensors"):
                check_sensors(self.contract.sensors, self.robot, self.surfaces, self.contract.control_dt)
        if self.companion and self.companion.perceives and self.companion.contract.sensors != self.contract.sensors:
            raise SetupError(f"{self.companion.network.path}: the companion's `sensors` must be the policy's, or none.")
        if self.companion and self.companion.contract.control_hz != self.contract.control_hz:
            raise SetupError(
                f"{self.companion.network.path}: the companion runs at {self.companion.contract.control_hz:g} Hz "
                f"and the policy at {self.contract.control_hz:g} Hz. They must match."
            )

    def controller(self, terrains: Sequence[Terrain]) -> Controller:
        return Controller(self.contract, self.network, self.robot, terrains, self.encoder)

    @cached_property
    def encoder(self) -> Network | None:
        return load_network(self.contract.encoder.file) if self.contract.encoder else None

    @property
    def hashes(self) -> dict[str, str]:
        """Of each of its parts, as a run's provenance keeps them."""
        own = {"policy": self.network.digest, "contract": self.contract.digest, "robot": self.robot.digest}
        return own | ({"companion": self.companion.network.digest} if self.companion else {})

    @property
    def perceives(self) -> bool:
        return bool(self.contract.sensors.goal or self.contract.sensors.images)

    @cached_property
    def surfaces(self) -> Surfaces | None:
        """The robot as its own sensors see it. It travels with the subject, so workers need no mesh files."""
        sensors, stated = self.contract.sensors, self.contract.robot
        if sensors.self_scan == "none" or not (sensors.lidars or sensors.depth):
            return None
        if sensors.self_scan == "visual" and stated.file:
            return visual_surfaces(self.robot, stated.file, stated.base)
        return collision_surfaces(self.robot)

    @property
    def clip(self) -> Clip | None:
        """The motion that the policy tracks, if it tracks one."""
        return read_clip(self.network, self.contract.motion) if self.contract.motion else None

    @property
    def clip_seconds(self) -> float | None:
        return None if self.clip is None else len(self.clip) * self.contract.control_dt

    @cached_property
    def takes_commands(self) -> bool:
        """Whether the velocity command reaches the network, through whatever term."""
        state = standing(self.robot, np.tile(self.wiring.default_pose, (2, 1)))
        backward, forward = self.controller([Terrain()] * 2).observe(state, np.array([[-1.0] * 3, [1.0] * 3]))
        return not np.array_equal(backward, forward)

    @cached_property
    def wiring(self) -> Wiring:
        return bind(self.contract, self.robot)

    @cached_property
    def standing_height(self) -> float:
        """The height of the base in the default pose, which stands for the length of a leg."""
        return float(standing(self.robot, self.wiring.default_pose).base_pos_w[2])


def load_subject(policy: Path | str, contract: Path | str | None = None, robot: Path | str | None = None) -> Subject:
    """Read and check everything that `--policy`, `--contract` and `--robot` name."""
    network = load_network(Path(policy))
    resolved, body = resolve(_export(network), contract, read_robot_spec(Path(robot)) if robot else None)
    companion = None
    if resolved.companion:
        other = load_network(resolved.companion)
        companion = Subject(other, resolve(_export(other), None, resolved.robot)[0], body)
    return Subject(network, resolved, body, companion)


def _export(network: Network) -> Export:
    return Export(network.path, network.metadata, lambda: network(network.random_feeds(2)))
