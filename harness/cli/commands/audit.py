from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from harness.cli import analyses, options

if TYPE_CHECKING:
    from harness.analysis.audit import Planted


def command(
    policy: options.Policy,
    tests: Annotated[list[str] | None, Argument(help="Your suite; by default scenarios/, or the packaged one.")] = None,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: analyses.Engines = None,
    kind: Annotated[list[str] | None, Option(metavar="NAME", help="Only this kind of fault; repeat it.")] = None,
    baseline: Annotated[bool, Option(help="Whether a regression from the run with no fault counts as a catch.")] = True,
    report: Annotated[Path | None, Option(metavar="DIR", help="The run folder; by default under reports/.")] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Plant faults one at a time, and list which test catches each and which get through."""
    import os

    from harness.plugin.audit import audit
    from harness.resources import SUITE
    from harness.results import RunFolder
    from harness.rollout import load_subject

    subject = load_subject(policy, contract, robot)
    packaged = [str(SUITE), "-c", os.devnull, f"--rootdir={Path.cwd()}", "--noconftest"]
    arguments = [*(tests or (["scenarios"] if any(Path().glob("scenarios/test_*.py")) else packaged))]
    named = {"policy": policy, "contract": contract, "robot": robot}
    arguments += [f"--{name}={value}" for name, value in named.items() if value]
    arguments += [f"--engine={name}" for name in analyses.checked_engines(engine)]
    folder = RunFolder(report.absolute()) if report else RunFolder.fresh(Path("reports").absolute(), policy)
    analyses.note("running the suite with no fault")
    show = (lambda _: None) if as_json else _print
    result = audit(
        subject,
        arguments,
        folder,
        kinds=kind or (),
        with_baseline=baseline,
        jobs=jobs,
        scheduler=scheduler,
        on_fault=show,
    )
    if as_json:
        options.print_json(analyses.plain(result) | {"summary": result.summary})
    else:
        print(f"\n{result.summary}")
        if result.left_out:
            print(f"These failed with no fault, and so could catch nothing: {', '.join(result.left_out)}.")
    analyses.add_to_report(folder, (result, "all"))
    if result.having("missed"):
        raise Exit(1)


def _print(fault: Planted) -> None:
    outcome = "MISSED" if fault.outcome == "missed" else fault.outcome
    print(f"{outcome:<11}{fault.kind}: {fault.description}", flush=True)
    if fault.by:
        print(f"{'':<11}  by {fault.catcher}", flush=True)
