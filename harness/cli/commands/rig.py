"""Check a real robot's link, or play the robot for a deploy program."""

import math
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from harness.cli import options
from harness.errors import SetupError

RigFile = Annotated[Path, Option("--rig", metavar="FILE", help="The rig file.")]
NOT_READY = 1


def check(
    rig: RigFile,
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    as_json: options.Json = False,
) -> None:
    """Listen to the robot, and say whether this policy may be armed on it. No motor command is sent."""
    from harness.execution.rig import Driver, read_rig
    from harness.rollout import load_subject

    described = read_rig(rig)
    if described.program:
        raise SetupError(f"{rig}: the harness is this rig's robot, so there is nothing to listen to.")
    with Driver(load_subject(policy, contract, robot), described) as driver:
        found = driver.preflight
    refusals = found.unusable + found.unsafe
    if as_json:
        options.print_json({"ready": not refusals, "facts": found.facts, "refusals": refusals})
    else:
        lines = [f"{name}: {fact}" for name, fact in found.facts.items()] + [f"refused: {why}" for why in refusals]
        print("\n".join([*lines, "not ready to arm" if refusals else "ready to arm"]))
    raise Exit(NOT_READY if refusals else 0)


def serve(
    rig: RigFile,
    policy: options.Policy,
    contract: options.Contract = None,
    robot: options.Robot = None,
    engine: Annotated[str | None, Option(metavar="NAME", help="The physics engine, if not the rig file's.")] = None,
    seconds: Annotated[float, Option(min=0, help="Stop after this long.", show_default=False)] = math.inf,
    delay: Annotated[float | None, Option(help="Seconds by which the state is late.")] = None,
    jitter: Annotated[float | None, Option(help="Each message is late by up to this many seconds more.")] = None,
    loss: Annotated[float | None, Option(help="The share of messages that never arrive.")] = None,
) -> None:
    """Simulate the policy's robot in real time, behind the rig's protocol. The policy itself is not run."""
    from harness.execution.rig import console, read_rig
    from harness.execution.rig.server import Server
    from harness.files import validate
    from harness.hardware.rigfile import Simulator
    from harness.rollout import load_subject

    described = read_rig(rig)
    changes = {"engine": engine, "delay": delay, "jitter": jitter, "loss": loss}
    settings = dict(described.simulator or ()) | {key: value for key, value in changes.items() if value is not None}
    simulator = validate(Simulator, settings)
    with Server(load_subject(policy, contract, robot), described.model_copy(update={"simulator": simulator})) as server:
        print(f"simulating in {simulator.engine} at {1 / server.period:g} Hz; {console.HELP}", flush=True)
        try:
            console.serve(server, seconds, lambda line: print(line, flush=True), sys.stdin.fileno())
        finally:
            commands = f"{server.commands} commands taken, {server.port.rejected} rejected"
            print(f"simulated {server.time:.1f} s, {server.pace.lost:.2f} s behind real time; {commands}")


def recover(journal: Annotated[Path, Argument(help="A .journal file in a run's traces.")]) -> None:
    """Make a trace of a trial whose process was killed."""
    from harness.execution.rig.journal import read_journal
    from harness.trace import write_trace

    trace, path = read_journal(journal), journal.with_suffix(".npz")
    if path.exists():
        raise SetupError(f"{path} exists, so it is left alone.")
    write_trace(trace, path)
    print(f"{path}: {trace.end_time:.2f} s")


COMMANDS = {"check": check, "serve": serve, "recover": recover}
