from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from harness.cli import options
from harness.errors import SetupError

if TYPE_CHECKING:
    from harness.engines.conformance.survey import Finding, Survey


def command(
    engines: Annotated[list[str] | None, Option("--engine", metavar="NAME", help="Only this one; repeatable.")] = None,
    robot: Annotated[
        str | None, Option(metavar="FILE|NAME", help="Measure how far each engine's model is from this robot's file.")
    ] = None,
    conformance: Annotated[bool, Option("--conformance", help="Run the whole conformance suite.")] = False,
    install: Annotated[str | None, Option(metavar="gazebo", help="Create Gazebo's environment (3 GB).")] = None,
    as_json: options.Json = False,
) -> None:
    """List the physics engines, check them, or install Gazebo.

    Exits 1 if a check fails that the engine does not declare.
    """
    from dataclasses import asdict
    from pathlib import Path

    from harness.engines import ENGINES
    from harness.engines.conformance.survey import survey
    from harness.robot import load_robot, read_robot_spec

    if install is not None:
        _install(install)
    for name in engines or ():
        ENGINES[name].version()
    body = load_robot(read_robot_spec(Path(robot))) if robot else None
    surveys = [survey(name, body, conformance) for name in dict.fromkeys(engines or ENGINES.names())]
    if as_json:
        options.print_json({"engines": [asdict(found) for found in surveys]})
    else:
        _print(surveys)
    if any(finding.outcome == "fail" for found in surveys for finding in found.checks.values()):
        raise Exit(1)


def _install(name: str) -> None:
    import sys

    from harness.engines import ENGINES
    from harness.engines.gazebo import environment

    if name != "gazebo":
        raise SetupError(
            f"--install is for gazebo alone. Install {name} with: {ENGINES.installed_or_not(name).install}"
        )
    if environment.installed_version() is None:
        print(f"Installing Gazebo in {environment.prefix()}. This can take minutes.", file=sys.stderr)
        environment.create()


def _print(surveys: list[Survey]) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False)
    listing = Table("engine", "version", "restitution", "most links", "also holds", box=None, pad_edge=False)
    for found in surveys:
        cells = "yes" if found.has_restitution else "no", str(found.most_links or "-"), ", ".join(found.features) or "-"
        listing.add_row(found.name, found.version or "not installed", *cells)
    console.print(listing)
    if checked := [found for found in surveys if found.checks]:
        errors = Table("error in", *(found.name for found in checked), "allowed", box=None, pad_edge=False)
        for name, first in checked[0].checks.items():
            row = [_cell(found.checks[name]) for found in checked]
            errors.add_row(name.replace("_", " "), *row, _amount(first.tolerance, first.unit))
        console.print("", errors, "* over what is allowed, for a reason that the engine declares below", sep="\n")
    for found in surveys:
        if found.version is None:
            console.print(f"\nInstall {found.name} with: {found.install}", soft_wrap=True)
        elif found.cannot_hold:
            console.print(f"\n{found.name} is not run: {found.cannot_hold}.")
        elif found.checks and found.not_honoured:
            console.print(f"\n{found.name} does not honour:", *(f"- {gap}" for gap in found.not_honoured), sep="\n")


def _cell(finding: Finding) -> str:
    return _amount(finding.error, finding.unit) + {"pass": "", "declared": " *", "fail": " FAIL"}[finding.outcome]


def _amount(value: float, unit: str) -> str:
    return f"{100 * value:.2f}%" if unit == "%" else f"{value:.2g} {unit}".strip()
