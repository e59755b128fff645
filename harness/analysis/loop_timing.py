"""Where the time goes between a robot's measurement and the command that answers it."""

from dataclasses import dataclass

import numpy as np

from harness.analysis.latency import Timing
from harness.metrics import Metric
from harness.results import Measurement, Sample, Trials

STAGES = {
    "state_age": "From the robot's measurement until the controller has it.",
    "observation_time": "Reading the link and building the observation.",
    "inference_time": "The network, and decoding its action.",
    "send_time": "From the decision until the watchdog has put it on the link.",
    "loop_time": "From when a control step is due until its command is on the link.",
}


@dataclass(frozen=True)
class LoopTiming:
    """Every control step of some trials on a rig. A stage that was not measured raises `NotMeasured`."""

    trials: Trials

    @property
    def period(self) -> float:
        """The control period, in ms."""
        return 1000 * self.trials[0].info.dt

    def stage(self, name: str) -> Timing:
        return self._timing(name, STAGES[name], name)

    def age(self, sensor: str) -> Timing:
        """Of the `goal`, `grid`, `height_map` or `depth`."""
        return self._timing(
            f"{sensor}_age", "From the oldest measurement in a reading until the controller uses it.", f"{sensor}_age"
        )

    @property
    def delay(self) -> Timing:
        """What the policy's delay margin must cover. Without the rig armed, there is no time to send."""
        stages = [name for name in STAGES if name != "loop_time"]
        stages = stages if "send_time" in self.trials[0].channels else stages[:-1]
        return self._timing("sense_to_command", "From the robot's measurement to the command that answers it.", *stages)

    @property
    def missed_deadlines(self) -> Measurement:
        share = float(np.mean(self.stage("loop_time").sample.values > self.period))
        return self.trials.measured("missed_deadlines", share, "%", "Control steps that ended after the next was due.")

    def _timing(self, name: str, definition: str, *stages: str) -> Timing:
        seconds = np.concatenate([sum(getattr(trace, stage) for stage in stages) for trace in self.trials], dtype=float)
        return Timing(Sample(Metric(name, "ms", definition, float), 1000 * seconds), self.trials.ledger)
