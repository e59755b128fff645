"""Recordings from a robot: import them, compare them with simulation, and fit the robot's model to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from harness.cli import analyses, options
from harness.errors import NotApplicable, SetupError

if TYPE_CHECKING:
    from harness.analysis.identification import Fit
    from harness.analysis.transfer import Experiment, Gap
    from harness.trace import Trace

Log = Annotated[Path, Argument(metavar="LOG", help="A log, a mapping that names its log, or an imported trace.")]
Mapping = Annotated[Path | None, Option(metavar="FILE", help="Says what the log's columns hold.")]
Policy = Annotated[Path | None, Option(metavar="FILE", help="The policy that ran. Its contract names the robot.")]


def import_(
    log: Log,
    mapping: Mapping = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The trace; by default NAME.trace.npz, here.")] = None,
    as_json: options.Json = False,
) -> None:
    """Make a trace from CSV, npz, MCAP or a ROS bag. Without a mapping, list the columns and draft one."""
    from harness.recording import load_recording
    from harness.trace import write_trace

    trace = load_recording(log, mapping)
    out = out or Path(f"{log.resolve().stem}.trace.npz")
    _check_is_no_input(out, trace, log, mapping)
    write_trace(trace, out)
    info, source = trace.info, trace.info.log
    if as_json:
        summary = {"trace": str(out), "rows": len(trace), "dt": info.dt, "channels": list(trace.channels)}
        options.print_json(
            summary | {"joints": [j.name for j in info.joints]} | (source.model_dump() if source else {})
        )
        return
    print(f"{out}: {trace.end_time:.1f} s of {len(info.joints)} joints at {1 / info.dt:.4g} Hz")
    print(f"channels: {', '.join(name for name in trace.channels if name != 'gap')}")
    _print_notes(trace)


def compare(
    log: Log,
    mapping: Mapping = None,
    robot: options.Robot = None,
    policy: Policy = None,
    contract: options.Contract = None,
    engines: analyses.Engines = None,
    run_policy: Annotated[
        bool, Option("--run-policy", help="Run the policy on the recorded commands, instead of replaying targets.")
    ] = False,
    seconds: Annotated[float, Option(min=1, max=3600, help="How much of the recording to simulate.")] = 30.0,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write the plots to this HTML page.")] = None,
    as_json: options.Json = False,
) -> None:
    """Set a recording beside each engine. With a policy, check the deploy program's actions too."""
    from harness.analysis.transfer import action_parity, policy_gap, replay_gap
    from harness.files import write_atomically

    if run_policy and policy is None:
        raise SetupError("--run-policy needs --policy FILE.")
    experiment = _experiment(log, mapping, robot, policy, contract)
    subject, parities, unchecked = experiment.subject, [], None
    with _applicable():
        gaps = [
            policy_gap(experiment, subject, engine, seconds)
            if subject and run_policy
            else replay_gap(experiment, engine, seconds)
            for engine in analyses.checked_engines(engines, ("mujoco", "pybullet"))
        ]
    try:
        parities = action_parity(experiment, subject) if subject else []
    except NotApplicable as reason:
        unchecked = str(reason)
    if report:
        from harness.report.recordings import recordings_html

        _check_is_no_input(report, experiment.trace, log, mapping)
        write_atomically(report, recordings_html(gaps, parities).encode())
    if as_json:
        found = [gap.model_dump(exclude={"curves"}) for gap in gaps]
        options.print_json({"gaps": found, "actions": list(map(asdict, parities)), "actions_not_checked": unchecked})
    else:
        _print_gaps(gaps)
        for parity in parities:
            print(f"{parity.check}: {'pass' if parity.passed else 'FAIL'}. {parity.detail}")
        print(f"actions not checked: {unchecked}.\n" * bool(unchecked) + f"plots: {report}\n" * bool(report), end="")
    if not all(parity.passed for parity in parities) or any(gap.ended_early for gap in gaps):
        raise Exit(1)


def fit(
    log: Log,
    mapping: Mapping = None,
    robot: options.Robot = None,
    policy: Policy = None,
    contract: options.Contract = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The overlay; by default NAME.robot.yaml, here.")] = None,
    seconds: Annotated[float, Option(min=1, max=120, help="How much of the recording to fit on.")] = 12.0,
    held_out: Annotated[float, Option(min=0.1, max=0.9, help="The last share, kept to try the result on.")] = 0.5,
    as_json: options.Json = False,
) -> None:
    """Estimate delay, armature, friction, damping and motor strength, and write an overlay for --robot."""
    from harness.analysis.identification import fit_robot, overlay_text
    from harness.files import write_atomically
    from harness.robot import read_robot_spec

    experiment = _experiment(log, mapping, robot, policy, contract)
    spec = experiment.subject.contract.robot if experiment.subject else read_robot_spec(Path(robot or ""))
    out = out or Path(f"{experiment.name}.robot.yaml")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise SetupError(f"{out}: --robot reads an overlay only from a file that ends in .yaml.")
    _check_is_no_input(out, experiment.trace, log, mapping, Path(robot) if robot else None)
    with _applicable():
        result = fit_robot(experiment, seconds, held_out)
        if is_better := result.error_after < result.error_before:
            write_atomically(out, overlay_text(result, spec, out.parent).encode())
    if as_json:
        found = {key: value for key, value in vars(result).items() if key != "robot"}
        source = experiment.trace.info.log
        found |= {"estimates": list(map(asdict, result.estimates)), "warnings": source.warnings if source else ()}
        options.print_json(found | {"overlay": str(out) if is_better else None})
    else:
        _print_fit(result)
        _print_notes(experiment.trace)
        print(f"wrote {out}; pass it as --robot" if is_better else "the fit is no better, so no overlay is written")
    if not is_better:
        raise Exit(1)


def _experiment(
    log: Path, mapping: Path | None, robot: str | None, policy: Path | None, contract: str | None
) -> Experiment:
    from harness.analysis.transfer import Experiment
    from harness.analysis.transfer.listed import name_of
    from harness.files import naming
    from harness.recording import load_recording
    from harness.robot import load_robot
    from harness.rollout import load_subject

    if policy is None and (robot is None or contract):
        raise SetupError("pass --robot FILE, or --policy FILE whose contract names the robot; --contract needs it.")
    subject = load_subject(policy, contract, robot) if policy else None
    body, trace = subject.robot if subject else load_robot(robot or ""), load_recording(log, mapping)
    with naming(log):
        return Experiment(name_of(log), trace, body, subject)


@contextmanager
def _applicable() -> Iterator[None]:
    """What a suite would skip, a command was asked for by name."""
    try:
        yield
    except NotApplicable as reason:
        raise SetupError(f"{reason}.") from None


def _print_gaps(gaps: Sequence[Gap]) -> None:
    from harness.results.wording import quantity

    first, engines = gaps[0], [gap.engine for gap in gaps]
    print(f"{first.recording}: {first.seconds:.1f} s of {first.recorded_seconds:.1f} s, from its {first.mode}")
    figures = [[name, *(quantity(g.figures[name].value, f.unit) for g in gaps)] for name, f in first.figures.items()]
    joints = [
        [each[0].name, *(f"{j.position:.4f} rad" + ("" if j.torque is None else f", {j.torque:.2f} Nm") for j in each)]
        for each in zip(*(gap.joints for gap in gaps), strict=True)
    ]
    analyses.print_table([["", *engines], *figures, [""] * (len(gaps) + 1), *joints])
    for gap in gaps:
        for line in dict.fromkeys(filter(None, [gap.first_divergence or "none found", gap.ended_early])):
            print(f"first divergence in {gap.engine}: {line}")
    _print_lines(first.notes, first.warnings)


def _print_fit(result: Fit) -> None:
    delay, *others = result.estimates
    rows: dict[str, list[str]] = {"": [*dict.fromkeys(each.key for each in others)]}
    for each in others:
        cell = f"{each.value:.4f} +-{each.margin:.2g}" + "?" * (not each.is_determined)
        rows.setdefault(each.joint or "", []).append(cell)
    analyses.print_table([[joint, *cells] for joint, cells in rows.items()])
    print(f"delay: {1000 * delay.value:.1f} +-{1000 * delay.margin:.2g} ms" + "?" * (not delay.is_determined))
    print("+- is half of a 95% interval; ? marks a value that the recording does not determine to 10%")
    for group in result.confounded:
        print(f"cannot tell apart: {group}")
    before, after = result.error_before, result.error_after
    print(
        f"fitted on {result.fitted_seconds:.0f} s; on {result.tried_seconds:.0f} s that it never saw, the position "
        f"error goes from {before:.4f} to {after:.4f} rad ({after / max(before, 1e-12) - 1:+.0%})"
    )
    if not result.has_converged:
        print("warning: the fit stopped before it converged. Fit again with the overlay as --robot.")


def _print_lines(notes: Sequence[str], warnings: Sequence[str]) -> None:
    for kind, lines in (("note", notes), ("warning", warnings)):
        for line in lines:
            print(f"{kind}: {line}")


def _print_notes(trace: Trace) -> None:
    if source := trace.info.log:
        _print_lines(source.notes, source.warnings)


def _check_is_no_input(out: Path, trace: Trace, *inputs: Path | None) -> None:
    """Nothing is written over an input, least of all a log, which cannot be made again."""
    is_the_log = trace.info.log is not None and out.name == trace.info.log.file
    if out.exists() and (is_the_log or any(each and each.exists() and out.samefile(each) for each in inputs)):
        raise SetupError(f"{out} is an input, so it is left alone. Name another file.")


COMMANDS = {"import": import_, "compare": compare, "fit": fit}
