"""How long the controller takes on this machine, one call at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.frames import Array
from harness.metrics import Metric
from harness.results import Ledger, Measurement, Sample
from harness.results.provenance import host
from harness.rollout import Subject
from harness.trace import Trace

CALLS, ROUNDS = 200, 5
METHOD = f"wall-clock time of one call; each of {CALLS} calls is the fastest of {ROUNDS} rounds"


@dataclass(frozen=True)
class Timing:
    """Milliseconds of each call."""

    sample: Sample
    ledger: Ledger

    def percentile(self, percent: float) -> Measurement:
        return Measurement("max" if percent == 100 else f"p{percent:g}", [self.sample], self.ledger)


@dataclass(frozen=True)
class Latency:
    inference: Timing
    """The network alone."""
    step: Timing
    """Observation, network and action together."""
    period: float
    """The control period, in ms."""


def measure_latency(subject: Subject, trace: Trace, ledger: Ledger) -> Latency:
    """Time the controller on the states of a trace.

    Another process can delay any one call, but not the same call in every round. What the network or the
    controller does slowly, it does slowly each time, so that stays in the figures.
    """
    states, command = trace.states, trace.command.astype(float)
    inputs = [
        (states[row : row + 1], command[row : row + 1], {name: trace.seen(name, row)[None] for name in trace.readings})
        for row in (np.arange(CALLS) % len(trace)).tolist()
    ]
    controller = subject.controller([trace.trial.terrain])
    observations = [controller.step(*given).observation for given in inputs]

    def timing(name: str, what: str, call: Callable[[int], object]) -> Timing:
        metric = Metric(name, "ms", f"{what}: {METHOD}.", float)
        return Timing(Sample(metric, _fastest_of_rounds(call), note=f"on {host()}"), ledger)

    return Latency(
        inference=timing("inference_time", "The network alone", lambda i: controller.infer(observations[i])),
        step=timing("step_time", "Observation, network and action", lambda i: controller.step(*inputs[i])),
        period=1000 * subject.contract.control_dt,
    )


def _fastest_of_rounds(call: Callable[[int], object]) -> Array:
    times = np.empty((ROUNDS, CALLS))
    for index in np.ndindex(ROUNDS, CALLS):
        start = time.perf_counter()
        call(index[1])
        times[index] = time.perf_counter() - start
    fastest: Array = 1000 * times.min(axis=0)
    return fastest
