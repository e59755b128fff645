from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from harness.cli import options

if TYPE_CHECKING:
    from harness.trace import Trace


def command(
    trace: Annotated[Path, Argument(metavar="RUN/traces/NAME", help="A trial of a saved run.")],
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="The policy, if it has moved, or another to try.")
    ] = None,
    view: Annotated[bool, Option("--view", help="Watch it in MuJoCo's viewer.")] = False,
    trust: Annotated[bool, Option("--trust", help="Run the Python files that the run's contract names.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run a saved trial again. Exits 0 if it reproduces exactly, and 1 if not."""
    from harness.analysis.replay import replay
    from harness.report.viewer import check_viewer, view_trace

    if view:
        check_viewer()
    result = replay(trace, policy, trust)
    parts_at, outcomes = result.parts_at, {"saved": result.saved, "replayed": result.again}
    if as_json:
        endings = {name: {"ending": t.info.ending, "seconds": round(t.end_time, 6)} for name, t in outcomes.items()}
        facts = {"reproduced": parts_at is None, "parts_at": parts_at, "differences": result.differences}
        options.print_json({"engine": result.saved.info.engine, **facts, **endings})
    else:
        lines = [f"reproduced exactly: {_outcome(result.saved)}"]
        if parts_at is not None:
            lines = [f"not reproduced: it parts from the saved trial at {parts_at:.2f} s"]
            lines += [f"{name}: {_outcome(each)}" for name, each in outcomes.items()]
        print(*lines, *result.differences, sep="\n  ")
    if view:
        view_trace(result.robot, result.saved if result.is_same_policy else result.again)
    raise Exit(0 if parts_at is None else 1)


def _outcome(trace: Trace) -> str:
    x, y, _ = trace.base_pos_w[-1]
    return (
        f"trial {trace.trial.index} in {trace.info.engine}, {trace.info.ending} "
        f"({trace.end_time:.2f} s, at x {x:.3f} m, y {y:.3f} m)"
    )
