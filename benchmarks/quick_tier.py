"""The quick tier in both default engines, against its own trials run one after another in a plain loop.

The loop steps each trial's engine and controller for as long as the trial ran, on its terrain and with its
commands. It has no start-up, noise, delay, recording, metrics or report.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import inputs, run_suite

from harness import load_subject
from harness.engines import ENGINES, JointCommand, World
from harness.rollout.loop import physics_of, start_state
from harness.trace import read_trace

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", nargs="?", default="unitree_rl_gym_g1")
name = parser.parse_args().name
subject = load_subject(**inputs(name))
wiring = subject.wiring

with TemporaryDirectory() as folder:
    suite, loop, paths = run_suite(name, Path(folder)), 0.0, sorted(Path(folder).glob("traces/*.npz"))
    for trace in map(read_trace, paths):
        trial, started = trace.trial, time.perf_counter()
        controller, world = subject.controller([trial.terrain]), World(trial.terrain, trial.variations)
        with ENGINES[trace.info.engine](subject.robot, physics_of(subject, trial.step_divisor), [world]) as engine:
            engine.reset(start_state(subject, [trial]))
            for command in trace.command:
                target = controller.step(engine.state, command[None]).target
                order = JointCommand(target[:, None], wiring.kp[None], wiring.kd[None])
                engine.step(order, wiring.substeps * trial.step_divisor)
        loop += time.perf_counter() - started

print(f"{name}: {len(paths)} trials; quick tier {suite.wall:.0f} s ({suite.cpu:.0f} CPU s), plain loop {loop:.0f} s")
print(f"ratio {suite.wall / loop:.2f}")
