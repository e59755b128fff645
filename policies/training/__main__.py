"""Train a reference policy on one core: `python -m policies.training walker`."""

from pathlib import Path
from time import process_time
from typing import Annotated

import torch
import typer

from harness.contract import load_contract
from harness.errors import unknown
from harness.resources import ROOT
from policies.training.environment import Environment
from policies.training.networks import ActorCritic
from policies.training.ppo import learn
from policies.training.recipes import RECIPES, STARTS_FROM

ROBOTS = 512
UPDATES_BETWEEN_REPORTS = 20


def train(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(RECIPES)}.")],
    first_stage: Annotated[int, typer.Option(min=1, help="Resume from the checkpoint of the stage before.")] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train a policy from its contract and its recipe, and replace policies/NAME.onnx."""
    if name not in RECIPES:
        raise typer.BadParameter(unknown("policy", name, RECIPES))
    stages = RECIPES[name]
    if first_stage > len(stages):
        raise typer.BadParameter(f"{name} has no stage {first_stage}; its last is {len(stages)}.")
    start = _start(name, first_stage)
    torch.set_num_threads(1)
    policy = ROOT / "policies" / f"{name}.onnx"
    contract = load_contract(policy, policy.with_suffix(".yaml"))
    for number, stage in enumerate(stages[first_stage - 1 :], first_stage):
        torch.manual_seed(stage_seed := 100 * seed + number)
        environment = Environment(contract, stage, ROBOTS, stage_seed)
        model = ActorCritic(contract.observation, environment.truth_mirror)
        if start:
            model.load_state_dict(torch.load(start))
        checkpoint = _checkpoint(name, number)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        for update, progress in enumerate(learn(model, environment, stage)):
            if update % UPDATES_BETWEEN_REPORTS == 0:
                print(f"stage {number} of {len(stages)}: {progress}, {process_time():.0f} CPU s", flush=True)
                model.export(checkpoint.with_name("latest.onnx"))
        torch.save(model.state_dict(), start := checkpoint)
    model.export(policy)
    print(f"Wrote {policy}")


def _start(name: str, stage: int) -> Path | None:
    """The checkpoint that a stage starts from, unless it starts from scratch."""
    if stage == 1 and name not in STARTS_FROM:
        return None
    source, number = (name, stage - 1) if stage > 1 else (STARTS_FROM[name], len(RECIPES[STARTS_FROM[name]]))
    if not (checkpoint := _checkpoint(source, number)).exists():
        raise typer.BadParameter(f"there is no checkpoint {checkpoint}. Train {source} from its first stage.")
    return checkpoint


def _checkpoint(name: str, stage: int) -> Path:
    return ROOT / "reports" / "training" / name / f"stage{stage}.pt"


if __name__ == "__main__":
    typer.run(train)
