from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness.cli import analyses, options


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: options.Engine = "mujoco",
    examples: Annotated[int, Option(min=1, max=100_000, help="The most scenarios to try.")] = 200,
    seed: analyses.Seed = 0,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Keep a failure here. The suite includes scenarios/failures.")
    ] = None,
    run: analyses.Run = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Search inside the policy's claims for a fall, and shrink it to the simplest one."""
    from harness.execution.choice import executor_for

    with executor_for(jobs, scheduler) as executor:  # first, so that workers start while the robot is loaded
        from harness.analysis.falsification import falsify
        from harness.analysis.lint import lint
        from harness.rollout import load_subject

        subject = load_subject(policy, contract, robot)
        for warning in lint(subject):
            analyses.note(f"note: {warning}")
        folder = analyses.checked_run(run, subject)
        result = falsify(subject, engine, examples=examples, seed=seed, executor=executor)
    if as_json:
        options.print_json(analyses.plain(result) | {"summary": result.summary})
    else:
        print(result.summary)
    if result.failure and save:
        analyses.note(f"saved: {result.failure.save(save, subject.robot)}")
    analyses.add_to_report(folder, (result, engine))
    if result.failure:
        raise Exit(1)
