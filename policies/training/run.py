"""One policy's training: its stages in order, each of which leaves a checkpoint."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from time import process_time

import torch
from torch import nn

from harness.contract import Contract, load_contract
from policies.training.environment import Environment
from policies.training.networks import ActorCritic
from policies.training.ppo import learn
from policies.training.recipes import Stage

ROBOTS = 512
UPDATES_BETWEEN_REPORTS = 20


@dataclass(frozen=True)
class Run:
    root: Path
    name: str
    seed: int = 0

    @property
    def policy(self) -> Path:
        return self.root / "policies" / f"{self.name}.onnx"

    @property
    def contract(self) -> Contract:
        return load_contract(self.policy, self.policy.with_suffix(".yaml"))

    def checkpoint(self, number: int) -> Path:
        return self.root / "reports" / "training" / self.name / f"stage{number}.pt"

    def begin(self, number: int) -> int:
        """Seed torch for a stage, and give that seed."""
        self.checkpoint(number).parent.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(seed := 100 * self.seed + number)
        return seed

    def follow(self, number: int, model: nn.Module, updates: Iterable[object], every: int) -> None:
        """Make a stage's updates, and keep the result."""
        for update, progress in enumerate(updates):
            if update % every == 0:
                said = f"loss {progress:.3f}" if isinstance(progress, float) else progress
                print(f"stage {number}: {said}, {process_time():.0f} CPU s", flush=True)
                if isinstance(model, ActorCritic):
                    model.export(self.checkpoint(number).with_name("latest.onnx"))
        torch.save(model.state_dict(), self.checkpoint(number))

    def practise(
        self, number: int, stage: Stage, contract: Contract, start: Path | None, kind: type[Environment] = Environment
    ) -> ActorCritic:
        """A stage of PPO, from a checkpoint, from an exported actor or from scratch."""
        environment = kind(contract, stage, ROBOTS, self.begin(number))
        model = ActorCritic(contract.observation, environment.truth_mirror, environment.cue_mirror)
        if start and start.suffix == ".onnx":
            model.adopt(start)
        elif start:
            model.load_state_dict(torch.load(start))
        self.follow(number, model, learn(model, environment, stage), UPDATES_BETWEEN_REPORTS)
        return model
