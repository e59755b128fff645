"""Build the network's input from terms and their history."""

from collections.abc import Callable
from functools import cache, partial
from inspect import Parameter, signature
from typing import Any, get_type_hints

import numpy as np
from pydantic import create_model

from harness.contract import History, Observation, Term
from harness.controller.terms import TERMS, Inputs
from harness.errors import SetupError
from harness.files import Schema, naming, validate
from harness.frames import Array

NO_HISTORY = History(length=1, layout="per_frame", order="oldest_first", fill="first")


class Observer:
    """One observation for a batch of trials. `sample` is any input of that batch, to learn the widths from."""

    def __init__(self, observation: Observation, sample: Inputs) -> None:
        self._observation, self._history = observation, observation.history or NO_HISTORY
        self._functions = [_bind_options(term) for term in observation.terms]
        self.widths = [_width(*bound, sample) for bound in zip(observation.terms, self._functions, strict=True)]
        """The width of one sample of each term."""
        self.lengths = [term.history or self._history.length for term in observation.terms]
        scales = zip(observation.terms, self.widths, strict=True)
        self._scale = np.concatenate([np.broadcast_to(term.scale, width) for term, width in scales])
        self._frames = np.zeros((len(sample.time), max(self.lengths), sum(self.widths)), np.float32)
        self._starting = np.ones(len(sample.time), dtype=bool)
        self.layout = self._layout()
        """For each input of the network, its index in the flattened (frames, oldest first; values) history."""

    def reset(self, trials: Array) -> None:
        self._frames[trials], self._starting[trials] = 0, True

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

    def _layout(self) -> Array:
        grid = np.arange(self._frames[0].size).reshape(self._frames.shape[1:])
        direction = 1 if self._history.order == "oldest_first" else -1
        if self._history.layout == "per_frame":
            return grid[::direction].ravel()
        blocks = zip(np.split(grid, np.cumsum(self.widths)[:-1], axis=1), self.lengths, strict=True)
        return np.concatenate([block[-length:][::direction].ravel() for block, length in blocks])

    def describe(self) -> str:
        """How the width adds up, such as `gravity 3x5 + command 3x5`."""
        parts = zip(self._observation.terms, self.widths, self.lengths, strict=True)
        return " + ".join(f"{term.term} {width}" + f"x{length}" * (length > 1) for term, width, length in parts)


def _bind_options(term: Term) -> Callable[[Inputs], Array]:
    function = TERMS[term.term]
    return partial(function, **dict(validate(_options_schema(function), term.options, term.term)))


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
        width: int = function(sample).shape[1]
        if isinstance(term.scale, tuple) and len(term.scale) != width:
            raise SetupError(f"{len(term.scale)} scales for {width} values.")
    return width
