from pathlib import Path
from typing import Annotated

import typer

from harness.errors import SetupError
from harness.resources import DEMO_POLICY, SUITE

CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(
    context: typer.Context,
    demo: Annotated[bool, typer.Option("--demo", help="Run the built-in walker on the built-in robot.")] = False,
) -> None:
    """Run the packaged release suite. It takes pytest's options, such as --policy FILE, --engine NAME and -k."""
    import os

    import pytest

    arguments = [f"--policy={DEMO_POLICY}"] * demo + context.args
    if not any(argument.partition("=")[0] == "--policy" for argument in arguments):
        raise SetupError("no policy was given. Pass --policy FILE, or see the built-in one with `harness run --demo`.")
    # No project's config or conftest applies; the run goes under the working folder, where harness.yaml is read.
    isolated = ["-c", os.devnull, f"--rootdir={Path.cwd()}", "--noconftest", "-p", "no:cacheprovider"]
    code = pytest.main([str(SUITE), *isolated, *arguments])
    raise typer.Exit(130 if code == pytest.ExitCode.INTERRUPTED else int(code))
