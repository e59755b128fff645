import sys
from contextlib import nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Option

from harness.cli import options
from harness.errors import SetupError

if TYPE_CHECKING:
    from harness.rollout import Subject
    from harness.scenario import Scenario
    from harness.trace import Trace

WORTH_A_POOL = 16
WALK = "0.5,0,0"


def command(
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: options.Engine = "mujoco",
    velocity: Annotated[
        str | None, Option("--command", metavar="VX,VY,YAW", help="In m/s and rad/s.", show_default=WALK)
    ] = None,
    terrain: Annotated[
        str | None, Option(metavar="NAME[:DIFFICULTY]", help="Reach a goal on one of Gallant's terrains instead.")
    ] = None,
    seconds: Annotated[float, Option(help="The length of each trial.")] = 10.0,
    trials: Annotated[int, Option(min=1, max=100_000, help="Trial 0 is nominal; others start with joint noise.")] = 1,
    seed: Annotated[int, Option(min=0, help="The seed of that noise.")] = 0,
    view: Annotated[bool, Option("--view", help="Watch trial 0 in MuJoCo's viewer.")] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Run one velocity command, or the goal task, in one engine."""
    from harness.execution.choice import executor_for

    if velocity and terrain:
        raise SetupError("on a --terrain the robot is sent to a goal, so it takes no --command.")
    walk = _parse(velocity or WALK)
    # Workers start first, so that they import the engines while this process loads the robot.
    with executor_for(jobs, scheduler) if scheduler or trials >= WORTH_A_POOL else nullcontext(jobs) as workers:
        from harness.analysis.lint import lint
        from harness.execution.runner import stream_trials
        from harness.rollout import load_subject
        from harness.scenario import Scenario, Walk

        scenario = Scenario(Walk(*walk), seconds=seconds)
        subject = load_subject(policy, contract, robot)
        if velocity and subject.contract.sensors.goal:
            raise SetupError(
                f"{policy} takes a goal, and no --command. Choose where with --terrain, such as forest:0.5."
            )
        if terrain or subject.contract.sensors.goal:
            scenario = _goal_task(subject, terrain or "plane", seconds)
        for warning in lint(subject):
            print(f"note: {warning}", file=sys.stderr)
        traces = stream_trials(subject, scenario.trials(trials, seed), engine, workers)
        first = next(traces)
        summaries = [_summarise(trace) for trace in chain([first], traces)]
    if as_json:
        options.print_json({"engine": engine, "trials": summaries})
    else:
        _print_table(summaries)
    if view:
        from harness.report.viewer import view_trace

        view_trace(subject.robot, first)


def _parse(velocity: str) -> tuple[float, float, float]:
    try:
        vx, vy, yaw_rate = map(float, velocity.split(","))
    except ValueError:
        raise SetupError(f"--command is three numbers, VX,VY,YAW, such as 0.5,0,0; not {velocity!r}.") from None
    return vx, vy, yaw_rate


def _goal_task(subject: Subject, terrain: str, seconds: float) -> Scenario:
    from harness.errors import NotApplicable
    from harness.results import Envelope

    name, _, difficulty = terrain.partition(":")
    try:
        return Envelope(subject).reach(name, float(difficulty) if difficulty else None, seconds=seconds)
    except ValueError:
        raise SetupError(f"--terrain is a name and a difficulty, such as forest:0.5; not {terrain!r}.") from None
    except NotApplicable as reason:
        raise SetupError(f"--terrain needs a policy that takes a goal or can be steered, and {reason}.") from None


def _summarise(trace: Trace) -> dict[str, object]:
    from harness import metrics

    means = {
        "mean_vx": metrics.mean_vx,
        "mean_vy": metrics.mean_vy,
        "mean_yaw_rate": metrics.mean_yaw_rate,
        "mean_base_height": metrics.mean_base_height,
        "step_frequency_hz": metrics.step_frequency,
    }
    return {
        "trial": trace.trial.index,
        "fell": trace.ended_early,
        "ending": str(trace.info.ending),
        "seconds": round(trace.end_time, 6),
        **{name: None if trace.ended_early else metric(trace) for name, metric in means.items()},
    }


def _print_table(summaries: list[dict[str, object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table("trial", "ending", "at s", "vx m/s", "vy m/s", "yaw rad/s", "height m", "steps/s", box=None)
    for summary in summaries:
        cells = [value for key, value in summary.items() if key != "fell"]
        table.add_row(*(f"{c:.3f}" if isinstance(c, float) else "-" if c is None else str(c) for c in cells))
    Console().print(table)
