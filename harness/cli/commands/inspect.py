import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from harness.cli import options
from harness.errors import SetupError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from harness.contract.partial import Partial
    from harness.controller.network import Port
    from harness.rollout import Subject


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    save: Annotated[bool, Option("--save", help="Write the contract, or a draft, beside the policy.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Let --save replace the contract there.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show the resolved contract with each value's source, and lint it."""
    from harness.analysis.lint import findings
    from harness.contract import dump, table
    from harness.contract.loading import IncompleteContract
    from harness.rollout import load_subject

    try:
        subject = load_subject(policy, contract, robot)
    except IncompleteContract as incomplete:
        text = _draft(incomplete.partial, policy, contract, robot)
        saved = _save(policy, text, overwrite=False) if save else None  # a draft holds only what is missing
        if as_json:
            options.print_json({"unknown": incomplete.partial.unknowns(), "draft": text, "saved": saved})
        else:
            print(text + (f"\nSaved this draft as {saved}." if saved else ""))
        if saved:
            return
        raise
    found, rows, saved = findings(subject), table(subject.contract), None
    stopping, warnings = ([finding.text for finding in found if finding.stops == stops] for stops in (True, False))
    if save and not stopping:
        hashed = subject.contract.model_copy(update={"weights": subject.network.digest})
        saved = _save(policy, dump(hashed, policy.parent.resolve()), overwrite)
    if as_json:
        values = [dict(zip(("key", "value", "source"), row, strict=True)) for row in rows]
        facts = {"policy": str(policy), "weights": subject.network.digest, "contract": values}
        options.print_json(facts | {"warnings": warnings, "errors": stopping, "saved": saved})
    else:
        _print_table(subject, rows)
        print("\n".join(f"warning: {text}" for text in warnings) if found else "Lint found nothing.")
        if saved:
            print(f"Saved as {saved}.")
    if stopping:
        raise SetupError("\n".join(stopping))


def _save(policy: Path, text: str, overwrite: bool) -> str:
    from harness.contract.discovery import contract_path
    from harness.files import write_atomically

    path = contract_path(policy)
    if path.exists() and not overwrite:
        raise SetupError(f"{path} exists. A complete contract can replace it with --overwrite.")
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise SetupError(f"{path}: cannot save the contract: {error.strerror}.") from None
    return str(path)


def _draft(partial: Partial, policy: Path, contract: str | None, robot: str | None) -> str:
    from harness.contract.draft import draft, fitting_layouts
    from harness.controller import load_network
    from harness.robot import load_robot

    def beside_policy(name: str | None) -> str | None:
        return os.path.relpath(name, policy.parent) if name and Path(name).is_file() else name

    network = load_network(policy)
    about = [f"{policy.name} takes {_listing(network.inputs)}, and gives {_listing(network.outputs)}."]
    if "observation.terms" not in partial.values:
        widths = (next((port.width for port in side.values()), 0) for side in (network.inputs, network.outputs))
        layouts = list(fitting_layouts(*widths))
        about += ["Layouts of that width; only your training config can tell which is right:", *layouts] * bool(layouts)
        about += ["No known layout has that width."] * (not layouts)
    known = {"extends": beside_policy(contract), "robot": beside_policy(robot)}
    return draft(partial, about, known, load_robot(robot).joint_names if robot else [])


def _listing(ports: Mapping[str, Port]) -> str:
    sizes = {name: " x ".join(str(size) for size in port.shape if size != 1) for name, port in ports.items()}
    return ", ".join(f"{name} ({size or 1})" for name, size in sizes.items())


def _print_table(subject: Subject, rows: list[tuple[str, str, str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    robot, network = subject.robot, subject.network
    folder = network.path.parent.resolve()
    table = Table("key", *(Column(name, overflow="fold") for name in ("value", "source")), box=box.SIMPLE_HEAD)
    table.columns[0].no_wrap = True
    for key, value, source in rows:
        for prefix in (folder, Path.cwd(), folder.parent):
            if prefix.name:
                source = source.replace(f"{prefix}{os.sep}", "")
        if key == "encoder":
            value = value.removeprefix(f"{folder}{os.sep}")
        table.add_row(key, value, source, style="yellow" if source.startswith("assumed") else None)
    print(f"policy  {network.path}, weights {network.digest[:12]}")
    print(f"robot   {robot.name}: {robot.mass:.1f} kg, {len(robot.joints)} joints, feet {', '.join(robot.foot_names)}")
    Console(markup=False, highlight=False, emoji=False).print(table)
