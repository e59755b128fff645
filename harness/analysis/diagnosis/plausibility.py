"""How little a set-up looks like one that a trainer wrote. Trials alone cannot tell a cure from a crutch."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from harness.analysis.faults import conventions
from harness.analysis.faults.change import RARE
from harness.analysis.faults.joints import scale_by_torque
from harness.analysis.faults.observation import by_name
from harness.analysis.lint import joints, model
from harness.controller import Network
from harness.controller.normaliser import find_normaliser
from harness.rollout import Subject

ODD = 2 * RARE
RULES = (joints.implausible_gains, joints.asymmetry, joints.pose_outside_limits, model.unstable_pd)
"""The lint that a correction can satisfy or offend."""


def oddities(subject: Subject) -> dict[str, float]:
    """What is unusual about it, in words, each with a weight in units of badness."""
    linted = {finding.text.partition(". ")[0]: ODD for rule in RULES for finding in rule(subject)}
    return linted | dict(_scales(subject)) | {words: ODD for words, applies in _habits(subject) if applies}


def _scales(subject: Subject) -> Iterator[tuple[str, float]]:
    """Against the stack that they are most like, since a stack's scales come as a set."""
    scales = {name: term.scale for name, term in by_name(subject.contract).items()}

    def unlike(stack: str) -> list[str]:
        return [name for name, scale in scales.items() if not _is(scale, conventions.STACKS[stack].get(name, 1))]

    nearest = min(conventions.STACKS, key=lambda stack: len(unlike(stack)))
    for name in unlike(nearest):
        if any(_is(scales[name], usual) for usual in conventions.usual_scales(name)):
            yield f"{name} is not scaled as in {nearest}, unlike the other terms", RARE
        else:
            is_lost = bool(np.all(np.less_equal(scales[name], 0)))
            yield f"{name} has an unusual scale, {np.array(scales[name]).tolist()}", ODD * (1 + is_lost)
    if _normalises(subject.network):
        scaled = (name for name, scale in scales.items() if not _is(scale, 1))
        yield from ((f"{name} is scaled, although the network normalises it", RARE) for name in scaled)


def _habits(subject: Subject) -> Iterator[tuple[str, bool]]:
    contract, wiring = subject.contract, subject.wiring
    for name, term in by_name(contract).items():
        yield f"{name} is in the world's frame", term.options.get("frame") == "world"
        yield f"{name} is not relative to the default pose", term.options.get("relative") is False
    yield "the goal is in the world's frame", bool(contract.sensors.goal and contract.sensors.goal.frame == "world")
    yield "an action of zero does not ask for the default pose", not _is(wiring.action_offset, wiring.default_pose)
    scale = np.abs(wiring.action_scale[wiring.driven])
    is_usual = scale.max() in conventions.ACTION_SCALES or _is(scale, scale_by_torque(subject))
    yield "the action scale is unusual", not is_usual
    yield f"{contract.control_hz:g} Hz is an unusual rate", contract.control_hz not in conventions.CONTROL_RATES
    yield "actions are held back", contract.action.delay > 0


def _is(value: object, usual: object) -> bool:
    """To the three decimals that exporters write."""
    one, other = np.asarray(value, dtype=float), np.asarray(usual, dtype=float)
    return (one.shape == other.shape or not one.ndim * other.ndim) and np.allclose(one, other, rtol=0.005, atol=0.001)


@lru_cache(maxsize=4)
def _normalises(network: Network) -> bool:
    return any(find_normaliser(network, port) for port in network.inputs)
