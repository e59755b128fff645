"""Train a reference policy on one core: `python -m policies.training walker`."""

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
from policies.training.recipes import RECIPES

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
    stages, folder = RECIPES[name], ROOT / "reports" / "training" / name
    if first_stage > len(stages):
        raise typer.BadParameter(f"{name} has {len(stages)} stages, not {first_stage}.")
    if first_stage > 1 and not (folder / f"stage{first_stage - 1}.pt").exists():
        raise typer.BadParameter(f"{folder} has no checkpoint of stage {first_stage - 1}. Start from an earlier one.")
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    policy = ROOT / "policies" / f"{name}.onnx"
    contract = load_contract(policy, policy.with_suffix(".yaml"))
    for number, stage in enumerate(stages[first_stage - 1 :], first_stage):
        torch.manual_seed(stage_seed := 100 * seed + number)
        environment = Environment(contract, stage, ROBOTS, stage_seed)
        model = ActorCritic(contract.observation, environment.truth_mirror)
        if number > 1:
            model.load_state_dict(torch.load(folder / f"stage{number - 1}.pt"))
        for update, progress in enumerate(learn(model, environment, stage)):
            if update % UPDATES_BETWEEN_REPORTS == 0:
                print(f"stage {number} of {len(stages)}: {progress}, {process_time():.0f} CPU s", flush=True)
                model.export(folder / "latest.onnx")
        torch.save(model.state_dict(), folder / f"stage{number}.pt")
    model.export(policy)
    print(f"Wrote {policy}")


if __name__ == "__main__":
    typer.run(train)
