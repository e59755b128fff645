"""What is under test: a network, its contract and the robot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.contract import Contract, Wiring, bind, load_contract
from harness.controller import Controller, Network, load_network
from harness.errors import SetupError
from harness.robot import Robot, load_robot, read_robot_spec
from harness.robot.kinematics import standing
from harness.scenario import Terrain


@dataclass(frozen=True, eq=False)
class Subject:
    """Checked when it is made, so a subject that exists can be run. It can be sent to a worker."""

    network: Network
    contract: Contract
    robot: Robot
    companion: "Subject | None" = None

    def __post_init__(self) -> None:
        self.controller([Terrain()])
        if self.companion and self.companion.contract.control_hz != self.contract.control_hz:
            raise SetupError(
                f"{self.companion.network.path}: the companion runs at {self.companion.contract.control_hz:g} Hz "
                f"and the policy at {self.contract.control_hz:g} Hz. They must match."
            )

    def controller(self, terrains: Sequence[Terrain]) -> Controller:
        return Controller(self.contract, self.network, self.robot, terrains)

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
    resolved = load_contract(Path(policy), contract)
    stated = resolved.robot.overridden_by(read_robot_spec(Path(robot))) if robot else resolved.robot
    body = load_robot(stated)
    companion = None
    if resolved.companion:
        companion = Subject(load_network(resolved.companion), load_contract(resolved.companion), body)
    return Subject(network, resolved, body, companion)
