from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness.cli import options
from harness.errors import SetupError


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    torchscript: Annotated[Path | None, Option(metavar="FILE", help="The module that it was exported from.")] = None,
    trace: Annotated[Path | None, Option(metavar="FILE", help="An .npz trace recorded in training.")] = None,
    as_json: options.Json = False,
) -> None:
    """Check the export against TorchScript, and the contract against a recorded trace."""
    from harness.analysis.verify import export_parity, trace_parity
    from harness.rollout import load_subject

    subject = load_subject(policy, contract, robot)
    stated = subject.contract.verify
    torchscript, trace = torchscript or stated.torchscript, trace or stated.trace
    if not torchscript and not trace:
        raise SetupError("there is nothing to compare with. Pass --torchscript FILE, --trace FILE or both.")
    results = [export_parity(subject, torchscript)] if torchscript else []
    results += trace_parity(subject, trace) if trace else []
    not_checked = [] if torchscript and trace else ["observation", "action"] if torchscript else ["export"]
    passed = all(result.passed for result in results)
    if as_json:
        options.print_json({"passed": passed, "checks": list(map(asdict, results)), "not_checked": not_checked})
    else:
        for result in results:
            print(f"{result.check:<12} {'pass' if result.passed else 'FAIL'}  {result.detail}")
        for check in not_checked:
            print(f"{check:<12} not checked: it needs {'--trace' if torchscript else '--torchscript'}")
    if not passed:
        raise Exit(1)
