"""Train a reference policy on one core: `python -m policies.training walker`."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from harness.errors import unknown
from harness.resources import ROOT
from policies.training.navigator import stages as navigator
from policies.training.recipes import RECIPES, STARTS_FROM
from policies.training.run import Run

STAGES = {name: len(stages) for name, stages in RECIPES.items()} | {"navigator": navigator.LAST}


def train(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(STAGES)}.")],
    first_stage: Annotated[int, typer.Option(min=1, help="Resume from the checkpoint of the stage before.")] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train a policy from its contract and its recipe, and replace policies/NAME.onnx."""
    if name not in STAGES:
        raise typer.BadParameter(unknown("policy", name, STAGES))
    if first_stage > STAGES[name]:
        raise typer.BadParameter(f"{name} has no stage {first_stage}; its last is {STAGES[name]}.")
    run, start = Run(ROOT, name, seed), _start(name, first_stage)
    torch.set_num_threads(1)
    if name == "navigator":
        navigator.train(run, first_stage)
    else:
        for number, stage in enumerate(RECIPES[name][first_stage - 1 :], first_stage):
            model, start = run.practise(number, stage, run.contract, start), run.checkpoint(number)
        model.export(run.policy)
    print(f"Wrote {run.policy}")


def _start(name: str, stage: int) -> Path | None:
    """The checkpoint that a stage starts from, unless it starts from scratch."""
    if stage == 1 and name not in STARTS_FROM:
        return None
    source, number = (name, stage - 1) if stage > 1 else (STARTS_FROM[name], STAGES[STARTS_FROM[name]])
    if not (checkpoint := Run(ROOT, source).checkpoint(number)).exists():
        raise typer.BadParameter(f"there is no checkpoint {checkpoint}. Train {source} from its first stage.")
    return checkpoint


if __name__ == "__main__":
    typer.run(train)
