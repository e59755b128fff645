"""Find the first term of an observation that differs from a recorded one, and say how."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from harness.analysis.verify.differences import agree, explain, largest
from harness.analysis.verify.imu import FROM_IMU, other_frames
from harness.analysis.verify.recording import Recording
from harness.contract import Observation, Term
from harness.controller import Inputs, Observer
from harness.frames import Array

BETTER_FIT = 0.96
"""Another scale or frame that leaves this share of a small difference explains it better than lateness."""
LATE_READING = 3
"""An IMU read one physics step late is off by up to this many times an even share of a control step's change."""


class Comparison:
    """The observation that a contract builds from a recording's inputs, against the recorded one."""

    def __init__(
        self, observation: Observation, inputs: Sequence[Inputs], recorded: Array, recording: Recording
    ) -> None:
        self._observation, self._inputs, self._theirs, self._recording = observation, inputs, recorded, recording
        self._observer = Observer(observation, inputs[0])
        self._ours = self._build(observation)
        self.width = self._ours.shape[1]
        self.read_late: list[str] = []
        """Terms that differ by no more than a sensor that is read one physics step late."""

    def first_difference(self) -> str | None:
        ours, theirs, step = self._ours, self._theirs, self._recording.step
        if ours.shape != theirs.shape:
            return f"The trace's observation has {theirs.shape[1]} values, and the contract's {ours.shape[1]}."
        same = agree(ours, theirs)
        for index, term in enumerate(self._observation.terms):
            if not same[:, columns := self._observer.columns(index)].all() and self._is_read_late(index):
                self.read_late.append(term.term)
                same[:, columns] = True
        if same.all():
            return None
        first = np.flatnonzero(~same.all(axis=1))[0]
        index = next(i for i in range(len(self._observation.terms)) if not same[:, self._observer.columns(i)].all())
        name = self._observation.terms[index].term
        if first > 0 and step[first] == 0:
            return (
                f"{name} differs at the reset in row {first}, though the first episode agrees: something survives "
                "a reset in the program that recorded the trace, such as the last action, the history or the clock."
            )
        return f"{name} differs in {next(self._other_histories(), None) or self._how(index)}."

    def _build(self, observation: Observation) -> Array:
        observer, rows = Observer(observation, self._inputs[0]), []
        for inputs, step in zip(self._inputs, self._recording.step, strict=True):
            if step == 0:
                observer.reset(np.array([0]))
            rows.append(observer(inputs)[0])
        return np.array(rows, dtype=float)

    def _is_read_late(self, index: int) -> bool:
        term, columns = self._observation.terms[index], self._observer.columns(index)
        ours, theirs = self._ours[:, columns], self._theirs[:, columns]
        if term.term not in (*FROM_IMU, "encoder_output") or explain(ours[:, 0], theirs[:, 0], self._labels(index)):
            return False
        if term.term == "encoder_output" and self._recording.encoder_observation is not None:
            return False  # it was run on the recorded input, so it inherits no lag
        change = np.diff(ours[:, 0], axis=0)[self._recording.step[1:] > 0]
        share = min(0.5, LATE_READING / self._inputs[0].wiring.substeps)
        if max(_rms(ours[:, age] - theirs[:, age]) for age in range(len(columns))) > share * _rms(change):
            return False
        own, other = ours[:, 0], theirs[:, 0]
        rescaled = own * (own * other).sum(axis=0) / np.maximum((own * own).sum(axis=0), 1e-30)
        rivals = [rescaled, *(values for _, values in other_frames(term, self._inputs[0], self._recording.state))]
        return all(_rms(rival - other) >= BETTER_FIT * _rms(own - other) for rival in rivals)

    def _other_histories(self) -> Iterator[str]:
        history = self._observation.history
        if history is None or self._fits_but_for_imu():
            return
        uniform = len(set(self._observer.lengths)) == 1
        layouts = ("per_term", "per_frame") if uniform else (history.layout,)
        for layout, order, fill in product(layouts, ("oldest_first", "newest_first"), ("first", "zeros")):
            changes = {"layout": layout, "order": order, "fill": fill}
            changes = {key: value for key, value in changes.items() if getattr(history, key) != value}
            other = self._observation.model_copy(update={"history": history.model_copy(update=changes)})
            if changes and Comparison(other, self._inputs, self._theirs, self._recording)._fits_but_for_imu():
                yield "history: the trace fits " + ", ".join(f"`{key}: {value}`" for key, value in changes.items())

    def _fits_but_for_imu(self) -> bool:
        same, terms = agree(self._ours, self._theirs), enumerate(self._observation.terms)
        return all(same[:, self._observer.columns(index)].all() for index, term in terms if term.term not in FROM_IMU)

    def _how(self, index: int) -> str:
        term, columns, labels = self._observation.terms[index], self._observer.columns(index), self._labels(index)
        age = next(
            age for age, each in enumerate(columns) if not agree(self._ours[:, each], self._theirs[:, each]).all()
        )
        ours, theirs = self._ours[:, columns[age]], self._theirs[:, columns[age]]
        if age > 0:
            return f"history, {age} steps back, and there in {largest(ours, theirs, labels)}"
        return (
            next(self._other_places(index), None)
            or explain(ours, theirs, labels)
            or self._other_frame(term, ours, theirs)
            or largest(ours, theirs, labels)
        )

    def _other_places(self, index: int) -> Iterator[str]:
        """Where else in the recorded observation this term's values lie."""
        own = self._observer.columns(index)[0]
        ours, taken = self._ours[:, own], self._observer.columns(index)[1:, 0]
        for start in np.flatnonzero(agree(ours[:, :1], self._theirs).all(axis=0)):
            window = self._theirs[:, start : start + len(own)]
            if start not in taken and ours.any() and window.shape == ours.shape and agree(ours, window).all():
                yield f"the order of the terms: the trace has it from index {start}, and the contract from {own[0]}"

    def _other_frame(self, term: Term, ours: Array, theirs: Array) -> str | None:
        rivals = other_frames(term, self._inputs[0], self._recording.state)
        errors = {how: round(_rms(values - theirs), 5) for how, values in rivals}
        best = min(errors, key=errors.__getitem__, default=None)
        return f"frame: the trace has {best}" if best and errors[best] < _rms(ours - theirs) / 2 else None

    def _labels(self, index: int) -> Sequence[str]:
        term, inputs, width = self._observation.terms[index], self._inputs[0], self._observer.widths[index]
        if term.term in ("joint_position", "joint_velocity", "last_action"):
            return [inputs.robot.joint_names[joint] for joint in inputs.joints(term.options.get("joints"))]
        return ["x", "y", "z"] if width == 3 and term.term in FROM_IMU else [f"value {i}" for i in range(width)]


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
