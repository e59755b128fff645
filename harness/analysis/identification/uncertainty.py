"""How well a recording determines each parameter, and which it cannot tell apart."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from harness.analysis.identification.parameters import Parameter
from harness.frames import Array

LEAST_ERROR = 1e-3
"""In rad. No model is trusted to be closer than this, however well it fits."""
TIED = 0.9


def noise(errors: Array) -> Array:
    """For each joint of (excerpts, rows, joints) errors: the white noise that would hide as much.

    A model's errors last for many rows, so each counts only as its share of one independent sample.
    """
    excerpts, rows, _ = errors.shape
    power = np.abs(np.fft.rfft(errors, 2 * rows, axis=1)) ** 2
    autocovariance = np.fft.irfft(power, axis=1)[:, :rows].sum(axis=0) / (excerpts * rows)
    until_zero = np.cumprod(autocovariance > 0, axis=0)
    variance = 2 * (autocovariance * until_zero).sum(axis=0) - autocovariance[0]
    return np.asarray(np.sqrt(np.maximum(variance, LEAST_ERROR**2)))


def confounded(parameters: list[Parameter], spread: Array, is_determined: Array) -> Iterator[str]:
    """Groups of parameters whose errors go together or whose effects look alike, with one of them undetermined."""
    information, keys = np.linalg.inv(spread), np.array([each.key for each in parameters])
    if not is_determined[0]:  # the delay acts on every joint, so only a whole kind of value can stand in for it
        for key in dict.fromkeys(keys[1:].tolist()):
            kind = np.flatnonzero(keys == key)
            shared = information[0, kind] @ np.linalg.solve(information[np.ix_(kind, kind)], information[kind, 0])
            if shared > TIED**2 * information[0, 0]:
                yield f"delay and {key}"
    tied = (_are_related(spread) | _are_related(information)) & ~np.outer(is_determined, is_determined)
    count, groups = connected_components(tied[1:, 1:], directed=False)
    places: dict[str, dict[str | None, None]] = defaultdict(dict)
    for members in (1 + np.flatnonzero(groups == group) for group in range(count)):
        if len(members) > 1:
            places[" and ".join(dict.fromkeys(keys[members]))] |= {parameters[index].joint: None for index in members}
    yield from (f"{names}, at {', '.join(map(str, joints))}" for names, joints in places.items())


def _are_related(products: Array) -> Array:
    sizes = np.sqrt(np.diag(products))
    return np.asarray(np.abs(products / np.outer(sizes, sizes)) > TIED)
