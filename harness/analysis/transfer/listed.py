"""The recordings that a project's settings list, as the suite's tests use them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from harness.analysis.transfer.commands import command_scenarios
from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import FIGURES, Figure, Gap
from harness.analysis.transfer.replay import replay_gap
from harness.errors import NotApplicable, SetupError, unknown
from harness.files import naming
from harness.metrics import Metric
from harness.recording import load_recording
from harness.results import Envelope, Ledger, RunFolder
from harness.results.checks import Check, Limit
from harness.results.measurement import Measurement, Sample
from harness.scenario import Scenario

_load = cache(load_recording)


def name_of(path: Path) -> str:
    return path.resolve().stem.removesuffix(".trace")


def _experiments(envelope: Envelope) -> list[Experiment]:
    if not envelope.recordings:
        raise NotApplicable("the settings file lists no `recordings`")
    found: dict[str, Experiment] = {}
    for path in envelope.recordings:
        if (name := name_of(path)) in found:
            raise SetupError(f"recordings: two are named {name!r}. Rename {path}.")
        trace = _load(path)
        with naming(path):
            found[name] = Experiment(name, trace, envelope.subject.robot, envelope.subject)
    return list(found.values())


def recorded_commands(envelope: Envelope) -> dict[str, Scenario]:
    """For `@scenario`: the commands of every recording, as cases."""
    found = [command_scenarios(each.name, each.trace) for each in _experiments(envelope)]
    if not any(found):
        raise NotApplicable("no recording has both a free base and `command`")
    return {case: scenario for cases in found for case, scenario in cases.items()}


class Recordings(Sequence[Gap]):
    """The gap of each recording in one engine, from its recorded targets. Each is saved for the report."""

    def __init__(self, envelope: Envelope, engine: str, ledger: Ledger, folder: RunFolder) -> None:
        self._ledger, self._gaps, reasons = ledger, [], {}
        for experiment in _experiments(envelope):
            try:
                self._gaps.append(gap := replay_gap(experiment, engine))
            except NotApplicable as reason:
                reasons[experiment.name] = str(reason)
            else:
                gap.attach(folder, f"{gap.recording}-{engine}")
        if not self._gaps:
            raise NotApplicable("; ".join(reasons.values()))
        for name, why in reasons.items():
            self._measured("position_error", {name: Figure(value=np.nan, unit="rad", definition="")}).not_gated(why)
        for name in dict.fromkeys(name for gap in self._gaps for name in gap.figures):
            self._figure(name)

    def __len__(self) -> int:
        return len(self._gaps)

    def __getitem__(self, index: int) -> Gap:  # type: ignore[override]
        return self._gaps[index]

    def within(self, figure: str, limit: Limit | float) -> Check:
        """Hold one of the gaps' figures to a limit, in each recording that has the channels for it."""
        if figure not in FIGURES:
            raise SetupError(unknown("figure", figure, FIGURES))
        return self._figure(figure) <= limit

    @property
    def warnings(self) -> Measurement:
        """How many signs each recording gives that it cannot be trusted."""
        counts = {
            gap.recording: Figure(value=len(gap.warnings), unit="", definition=" ".join(gap.warnings)) for gap in self
        }
        return self._measured("warnings", counts)

    def _figure(self, name: str) -> Measurement:
        return self._measured(name, {gap.recording: gap.figures[name] for gap in self if name in gap.figures})

    def _measured(self, name: str, figures: dict[str, Figure]) -> Measurement:
        samples = [
            Sample(Metric(name, figure.unit, figure.definition, float), np.array([figure.value]), recording)
            for recording, figure in figures.items()
        ]
        return Measurement("median", samples, self._ledger)
