"""Build the network's input from terms and their history."""

import runpy
from collections.abc import Callable
from functools import cache, partial
from inspect import Parameter, isfunction, signature
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import create_model

from harness.contract import History, Observation, Term
from harness.controller.terms import TERMS, Inputs
from harness.errors import SetupError, unknown
from harness.files import Schema, naming, read_bytes, validate
from harness.frames import Array

MAX_HISTORY_VALUES = 1_000_000
MAX_TERM_BYTES = 1_000_000
NO_HISTORY = History(length=1, layout="per_frame", order="oldest_first", fill="first")


class Observer:
    """One observation for a batch of trials. `sample` is any input of that batch, to learn the widths from."""

    def __init__(self, observation: Observation, sample: Inputs) -> None:
        self._observation, self._history = observation, observation.history or NO_HISTORY
        self._functions = [bind_options(term) for term in observation.terms]
        self.widths = [_width(*bound, sample) for bound in zip(observation.terms, self._functions, strict=True)]
        """The width of one sample of each term."""
        self.lengths = [observation.length(term) for term in observation.terms]
        scales = zip(observation.terms, self.widths, strict=True)
        self._scale = np.concatenate([np.broadcast_to(term.scale, width) for term, width in scales])
        depth = (max(self.lengths) - 1) * self._history.stride + 1
        if depth * sum(self.widths) > MAX_HISTORY_VALUES:
            raise SetupError(f"its history holds more than {MAX_HISTORY_VALUES:,} values.")
        self._frames = np.zeros((len(sample.time), depth, sum(self.widths)), np.float32)
        self._starting = np.ones(len(sample.time), dtype=bool)
        layouts = {name: self._layout(name) for name in dict.fromkeys(term.input for term in observation.terms)}
        self.input_widths = {name: len(layout) for name, layout in layouts.items()}
        """The observation is the network's inputs side by side. One that the contract does not name is None."""
        self.layout = np.concatenate(list(layouts.values()))
        """For each value of the observation, its index in the flattened (frames, oldest first; values) history."""

    def reset(self, trials: Array) -> None:
        self._frames[trials], self._starting[trials] = 0, True

    def keep(self, trials: Array) -> None:
        self._frames, self._starting = self._frames[trials], self._starting[trials]

    def __call__(self, inputs: Inputs) -> Array:
        """Add a frame to the history, and return the (trials, width) observation."""
        parts = [
            function(inputs) if term.clip is None else np.clip(function(inputs), *term.clip)
            for term, function in zip(self._observation.terms, self._functions, strict=True)
        ]
        frame = np.concatenate(parts, axis=1) * self._scale
        if self._observation.clip is not None:
            frame = frame.clip(*self._observation.clip)
        self._frames[:, :-1] = self._frames[:, 1:]
        self._frames[:, -1] = frame
        if self._history.fill == "first" and self._starting.any():
            self._frames[self._starting] = frame[self._starting, None]
            self._starting[:] = False
        return self._frames.reshape(len(frame), -1).take(self.layout, axis=1)

    def columns(self, term: int) -> Array:
        """(samples, width): where a term lies in the observation, with its newest sample first."""
        position = np.zeros(self._frames[0].size, dtype=int)
        position[self.layout] = np.arange(len(self.layout))
        columns: Array = position[self._samples(term)]
        return columns

    def _samples(self, term: int) -> Array:
        grid = np.arange(self._frames[0].size).reshape(self._frames.shape[1:])
        start = sum(self.widths[:term])
        return grid[:: -self._history.stride, start : start + self.widths[term]][: self.lengths[term]]

    def _layout(self, name: str | None) -> Array:
        direction = -1 if self._history.order == "oldest_first" else 1
        terms = enumerate(self._observation.terms)
        blocks = [self._samples(index)[::direction] for index, term in terms if term.input == name]
        if self._history.layout == "per_frame":
            return np.hstack(blocks).ravel()
        return np.concatenate([block.ravel() for block in blocks])

    def describe(self, name: str | None = None) -> str:
        """How an input's width adds up, such as `gravity 3x5 + command 3x5`."""
        parts = zip(self._observation.terms, self.widths, self.lengths, strict=True)
        return " + ".join(
            f"{term.term} {width}" + f"x{length}" * (length > 1) for term, width, length in parts if term.input == name
        )


def bind_options(term: Term) -> Callable[[Inputs], Array]:
    """A term's function, before its clip and scale."""
    function = TERMS[term.term] if term.file is None else _own_term(term.file, term.term.rpartition(":")[2])
    return partial(function, **dict(validate(_options_schema(function), term.options, term.term)))


def _own_term(file: Path, name: str) -> Callable[..., Array]:
    defined = _run_file(file, read_bytes(file, "file of terms", MAX_TERM_BYTES))
    functions = {key: value for key, value in defined.items() if isfunction(value)}
    if name not in functions:
        raise SetupError(f"{file}: {unknown('function', name, functions)}")
    return functions[name]


@cache
def _run_file(file: Path, _content: bytes) -> dict[str, Any]:
    """Each process runs the file for itself, and again if it has changed."""
    try:
        return runpy.run_path(str(file))
    except Exception as error:  # the user's code
        raise SetupError(f"{file}: {error!r}") from error


@cache
def _options_schema(function: Callable[..., Array]) -> type[Schema]:
    """A term's options are its function's parameters after the first."""
    hints = get_type_hints(function, include_extras=True)
    options: dict[str, Any] = {
        name: (hints.get(name, Any), ... if parameter.default is Parameter.empty else parameter.default)
        for name, parameter in list(signature(function).parameters.items())[1:]
    }
    return create_model("Options", __base__=Schema, **options)


def _width(term: Term, function: Callable[[Inputs], Array], sample: Inputs) -> int:
    with naming(term.term):
        try:
            shape = np.shape(function(sample))
        except SetupError:
            raise
        except Exception as error:  # it may be the user's code
            raise SetupError(f"failed on a robot at rest: {error!r}") from error
        if len(shape) != 2 or shape[0] != len(sample.time):
            raise SetupError(f"a term must return an array shaped (trials, width), not {shape}.")
        width: int = shape[1]
        if isinstance(term.scale, tuple) and len(term.scale) != width:
            raise SetupError(f"{len(term.scale)} scales for {width} values.")
    return width
