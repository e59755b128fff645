"""Options that the commands share."""

import json
import math
from pathlib import Path
from typing import Annotated

from typer import Option

Policy = Annotated[Path, Option("--policy", metavar="FILE", help="The exported policy.")]
Contract = Annotated[
    str | None, Option("--contract", metavar="FILE|PRESET", help="Its contract, if not in or beside the policy.")
]
Robot = Annotated[str | None, Option("--robot", metavar="FILE|NAME", help="The robot, if the contract names none.")]
Engine = Annotated[str, Option("--engine", metavar="NAME", help="The physics engine.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, max=1024, help="Worker processes; by default one for each core.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers then run the trials.")
]
Json = Annotated[bool, Option("--json", help="Print JSON alone.")]


def print_json(data: object) -> None:
    """Strict JSON: a number that is not finite is null."""

    def strict(value: object) -> object:
        if isinstance(value, dict):
            return {key: strict(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [strict(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(strict(data), indent=2))
