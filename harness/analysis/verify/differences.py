"""Say how two (rows, width) series differ: in order, sign, scale, offset, delay or clip."""

from collections.abc import Iterator, Sequence

import numpy as np

from harness.analysis.lint.finding import some
from harness.frames import Array

TOLERANCE = 1e-3
"""Absolute, and again as a share of the recorded value."""
LONGEST_DELAY = 10


def agree(ours: Array, theirs: Array) -> Array:
    return np.isclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE)


def explain(ours: Array, theirs: Array, labels: Sequence[str]) -> str | None:
    """The first simple change that turns ours into theirs. `labels` name the columns."""
    wrong = np.flatnonzero(~agree(ours, theirs).all(axis=0))
    rules = (_order, _scale, _offset, _delay, _clip)
    return next((text for rule in rules for text in rule(ours, theirs, wrong, labels)), None)


def _order(ours: Array, theirs: Array, wrong: Array, labels: Sequence[str]) -> Iterator[str]:
    # A list of default angles in the wrong order adds an offset, so try without the means too.
    for own, other in ((ours, theirs), (ours - ours.mean(axis=0), theirs - theirs.mean(axis=0))):
        moved: dict[int, int] = {}
        for column in wrong:
            fits = [i for i in wrong[agree(own[:, wrong], other[:, [column]]).all(axis=0)] if i not in moved.values()]
            if not fits or agree(own[:, column], other[:, column]).all():
                break
            moved[column] = fits[0]
        else:
            swaps = [f"{labels[source]} where the contract has {labels[column]}" for column, source in moved.items()]
            yield f"order: the trace has {some(swaps)}"


def _scale(ours: Array, theirs: Array, wrong: Array, labels: Sequence[str]) -> Iterator[str]:
    own, other = ours[:, wrong], theirs[:, wrong]
    factors = (own * other).sum(axis=0) / np.maximum((own * own).sum(axis=0), 1e-30)
    if agree(own * factors, other).all():
        if np.allclose(factors, -1, atol=0.01):
            yield f"sign: the trace has the opposite sign at {some([labels[column] for column in wrong])}"
        yield f"scale: the trace has {_each(factors, wrong, labels, '{:.3g} times ours')}"


def _offset(ours: Array, theirs: Array, wrong: Array, labels: Sequence[str]) -> Iterator[str]:
    offsets = (theirs - ours).mean(axis=0)
    if agree(ours + offsets, theirs).all():
        yield f"offset: the trace has {_each(offsets[wrong], wrong, labels, 'ours {:+.3g}')}"


def _delay(ours: Array, theirs: Array, _wrong: Array, _labels: Sequence[str]) -> Iterator[str]:
    for steps in range(1, min(LONGEST_DELAY + 1, len(ours) // 2)):
        for early, late, word in ((ours, theirs, "behind"), (theirs, ours, "ahead of")):
            fits = agree(early[:-steps], late[steps:]).all(axis=1).mean()
            if fits > max(0.9, agree(ours, theirs).all(axis=1).mean()):  # not every row, since a reset breaks it
                yield f"delay: the trace is {steps} control step{'s' * (steps > 1)} {word} ours"


def _clip(ours: Array, theirs: Array, wrong: Array, _labels: Sequence[str]) -> Iterator[str]:
    for free, clipped, which in ((ours, theirs, "trace"), (theirs, ours, "contract")):
        if agree(free.clip(clipped.min(axis=0), clipped.max(axis=0)), clipped).all():
            kept = clipped[:, wrong]
            yield f"clip: only the {which} keeps it within {kept.min():.3g} to {kept.max():.3g}"


def _each(values: Array, columns: Array, labels: Sequence[str], form: str) -> str:
    if len(columns) == len(labels) and np.allclose(values, values[0], rtol=0.01):
        return form.format(values[0])
    return some([f"{form.format(value)} at {labels[column]}" for value, column in zip(values, columns, strict=True)])


def largest(ours: Array, theirs: Array, labels: Sequence[str]) -> str:
    """For a difference that nothing simple explains."""
    row, column = np.unravel_index(np.abs(ours - theirs).argmax(), ours.shape)
    first = np.flatnonzero(~agree(ours, theirs).all(axis=1))[0]
    values = f"{theirs[row, column]:.4g} in the trace against our {ours[row, column]:.4g}"
    return f"value, from row {first}: the worst is {labels[column]} at row {row}, with {values}"
