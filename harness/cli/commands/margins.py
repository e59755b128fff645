from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from harness.cli import analyses, options
from harness.errors import SetupError

if TYPE_CHECKING:
    from harness.analysis.margins import Margins
    from harness.rollout import Subject


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: analyses.Engines = None,
    axis: Annotated[list[str] | None, Option(metavar="NAME", help="Only this axis; repeat it for more.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="RUN|POLICY", help="A run that holds margins, or an earlier policy.")
    ] = None,
    trials: Annotated[int, Option(min=8, max=10_000, help="About how many trials each axis gets.")] = 44,
    seed: analyses.Seed = 0,
    run: analyses.Run = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Find the most delay, noise, push, payload, slipperiness, gain error, slope and step that it tolerates."""
    from harness.execution.choice import executor_for

    with executor_for(jobs, scheduler) as executor:  # first, so that workers start while the robot is loaded
        from harness.analysis.lint import lint
        from harness.analysis.margins import Margins, find_margins
        from harness.rollout import Subject, load_subject

        engines, subject = analyses.checked_engines(engine), load_subject(policy, contract, robot)
        for warning in lint(subject):
            analyses.note(f"note: {warning}")
        folder = analyses.checked_run(run, subject)
        earlier = _earlier(baseline, subject, contract, robot) if baseline else None

        def measured(which: Subject) -> Margins:
            found = (find_margins(which, e, axis or (), trials=trials, seed=seed, executor=executor) for e in engines)
            return Margins(margins=tuple(margin for each in found for margin in each))

        result = measured(subject)
        if earlier is not None:
            before = measured(earlier) if isinstance(earlier, Subject) else earlier
            result = Margins(margins=result.margins, baseline=before.margins)
    if as_json:
        options.print_json(analyses.plain(result) | {"worse": [[m.axis, m.engine] for m in result.worse]})
    else:
        _print(result)
    analyses.add_to_report(folder, *result.parts())
    if result.worse:
        raise Exit(1)


def _earlier(baseline: Path, subject: Subject, contract: str | None, robot: str | None) -> Margins | Subject:
    from harness.rollout import load_subject

    if baseline.is_dir() or baseline.suffix == ".json":
        return _saved(baseline, subject.robot.digest)
    own = baseline.with_suffix(".yaml")
    earlier = load_subject(baseline, own if own.exists() and contract else contract, robot)
    if earlier.robot.digest != subject.robot.digest:
        raise SetupError(f"{baseline} runs on another robot, so its margins cannot be compared.")
    return earlier


def _saved(path: Path, robot: str) -> Margins:
    from harness.analysis.margins import Margins
    from harness.results import open_run

    folder = open_run(path)
    if folder.read().provenance.hashes["robot"] != robot:
        raise SetupError(f"{path} ran on another robot, so its margins cannot be compared.")
    if not (parts := Margins.attached(folder)):
        raise SetupError(f"{path} holds no margins. Add them with `harness margins --run`, or name its policy.")
    return Margins.merged(parts)


def _print(result: Margins) -> None:
    rows = [["axis", "engine", "margin", "95% interval", ""]]
    for margin in result.margins:
        earlier = result.earlier(margin)
        change = f"was {earlier.amount}: {margin.against(earlier)}" if earlier else ""
        remarks = "; ".join(filter(None, (change, margin.note)))
        rows.append([margin.axis, margin.engine, margin.amount, margin.spread, remarks])
    analyses.print_table(rows)
