"""Put the mapped columns of a log, each with its own clock, on one grid."""

from collections import defaultdict
from hashlib import sha1
from typing import BinaryIO

import numpy as np

from harness.errors import SetupError
from harness.files import naming
from harness.frames import Array
from harness.recording.formats.base import MOST_VALUES, Log
from harness.recording.mapping import CHANNELS, SECONDS, Clock, Mapping, Signal
from harness.recording.timing import Grid, Samples

LEAST_ROWS = 2
PERIODS = (1e-5, 1.0)
"""In seconds. Joint positions that seem to come faster or slower are on a clock of another unit."""
MOST_FILLED = 20
"""Rows for each sample. Beyond this, a stray timestamp has stretched the log."""


class Resampler:
    """Reads the log into `store`, a temporary file, and takes one column at a time from there."""

    def __init__(self, log: Log, mapping: Mapping, signals: dict[str, list[Signal]], store: BinaryIO) -> None:
        self._log, self._signals = log, signals
        every = [signal for group in signals.values() for signal in group]
        clocks = {signal: log.clock(signal.column, signal.time) for signal in every}
        log.read(
            [signal.column for signal in every], [clock.column for clock in clocks.values() if clock.column], store
        )
        self._shared: dict[tuple[Clock, bytes], Samples] = {}
        self._notes: dict[str, dict[str, None]] = defaultdict(dict)
        self._samples = {s: self._sampled(name, s, clocks[s]) for name, group in signals.items() for s in group}
        self.grid = self._grid(mapping)

    @property
    def notes(self) -> list[str]:
        return [f"In {', '.join(channels)}, {note}." for note, channels in self._notes.items()]

    def channel(self, name: str) -> Array:
        """(rows, columns), in SI units. Until a column varies, it takes the room of one row."""
        signals, rows = self._signals[name], len(self.grid.time)
        resample = self.grid.held if CHANNELS[name].is_held else self.grid.interpolated
        columns = np.zeros((len(signals), 1), np.float32)
        for index, signal in enumerate(signals):
            values = resample(self._samples[signal], self._log.columns[signal.column].values())
            if columns.shape[1] == 1 and (values != values[0]).any():
                constants, columns = columns, np.empty((len(signals), rows), np.float32)
                columns[:index] = constants[:index]
            columns[index] = values[: columns.shape[1]] * signal.scale + signal.offset
        return np.broadcast_to(columns.T, (rows, len(signals))) if columns.shape[1] == 1 else columns.T

    def _sampled(self, name: str, signal: Signal, clock: Clock) -> Samples:
        present = np.isfinite(self._log.columns[signal.column].values())
        key = clock, sha1(present.data, usedforsecurity=False).digest()
        if key not in self._shared:
            if clock.column and clock.unit:
                time = self._log.columns[clock.column].values() * SECONDS[clock.unit]
            else:
                time = np.arange(len(present)) / (clock.rate or 1)
            with naming(f"column {signal.column!r}"):
                if len(time) != len(present):
                    raise SetupError(
                        f"it has {len(present):,} rows, and {clock.column!r} has {len(time):,}. "
                        f"Give {name} a `time` of its own."
                    )
                self._shared[key] = Samples.of(time, present)
        for note in self._shared[key].notes:
            self._notes[note][name] = None
        if missing := int((~present).sum()):
            self._notes[f"rows without a finite value are filled in from those around them: {missing:,}"][name] = None
        return self._shared[key]

    def _grid(self, mapping: Mapping) -> Grid:
        """Over the time that every channel covers, with rows where the joint positions were sampled."""
        spans = {(name, self._samples[signal]): None for name, group in self._signals.items() for signal in group}
        streams = [(name, samples) for name, samples in spans if CHANNELS[name].is_streamed]
        pace = min((samples for name, samples in spans if name == "joint_pos"), key=lambda samples: samples.period)
        if len(pace.time) < LEAST_ROWS or not PERIODS[0] <= pace.period <= PERIODS[1]:
            found = f"come {pace.period:.3g} s apart" if len(pace.time) > 1 else "have one time only"
            raise SetupError(f"the joint positions {found}. Check the `column` and `unit` of `time`.")
        dt = 1 / mapping.rate if mapping.rate else float(f"{pace.period:.9g}")
        start, late = max((samples.time[0], name) for name, samples in spans)
        end, early = min((s.time[-1] + s.period * CHANNELS[name].is_held, name) for name, s in streams)
        if end - start < dt:
            raise SetupError(f"{late} starts {start - end:.3g} s after {early} ends. Their clocks must be the same.")
        first = min(samples.time[0] for _, samples in streams)
        last = max(samples.time[-1] for _, samples in streams)
        for name, lost, edge in ((late, start - first, "first"), (early, last - end, "last")):
            if lost > dt:
                self._notes[f"the {edge} {lost:.3g} s of the log have no value, and are left out"][name] = None
        start = pace.time[min(np.searchsorted(pace.time, start + mapping.start - dt / 2), len(pace.time) - 1)]
        seconds = min(end - start, (mapping.end or np.inf) - mapping.start)
        if (rows := int(max(seconds, 0) / dt + 0.01) + 1) < LEAST_ROWS:
            raise SetupError(f"nothing lies between `start` and `end`; the log lasts {last - first:.3g} s.")
        if rows > MOST_FILLED * len(pace.time) or rows * len(self._samples) > MOST_VALUES:
            raise SetupError(
                f"{len(pace.time):,} samples would fill {rows:,} rows over {seconds:.3g} s. Remove any stray "
                "timestamp, or choose a part with `start` and `end`, or a lower `rate`."
            )
        grid = Grid(start, dt, rows)
        for name, samples in streams:
            grid.mark_gaps(samples)
            if len(gaps := samples.gaps):
                since, until = gaps[np.diff(gaps).argmax()] - start
                note = (
                    f"gaps are marked and never compared: {len(gaps):,}, the longest from {since:.3f} to {until:.3f} s"
                )
                self._notes[note][name] = None
            if samples.period < dt / 1.5:
                self._notes[f"samples at {1 / samples.period:.4g} Hz are thinned to {1 / dt:.4g} Hz"][name] = None
        return grid
