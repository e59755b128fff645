"""Lint for the network and what it is fed."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.lint.finding import Finding, some
from harness.controller import Controller
from harness.controller.normaliser import find_normaliser
from harness.frames import Array
from harness.rollout import Subject
from harness.rollout.loop import start_state
from harness.scenario import Scenario, Stand, Terrain
from harness.sensors import Perception

EMPTY_GAIN = 20
"""One gain this high on every input is 1 / epsilon: the variance is zero."""
UNSEEN = 10
"""In standard deviations of what training saw."""
NEEDS = {
    "linear_velocity": "a state estimator",
    "anchor_position": "odometry or motion capture",
    "height_scan": "an elevation map",
}


def changed_weights(subject: Subject) -> Iterator[Finding]:
    stated, network = subject.contract.weights, subject.network
    if stated and stated != network.digest:
        yield Finding(
            f"{subject.contract.source('weights')} was written for other weights ({stated[:12]}) than those of "
            f"{network.path.name} ({network.digest[:12]}). That is normal after retraining with the same settings. "
            "If they changed, so must the contract; `harness inspect --save` records the new hash."
        )


def missing_references(subject: Subject) -> Iterator[Finding]:
    for key, path in subject.contract.verify:
        if path and not path.is_file():
            source = subject.contract.source(f"verify.{key}")
            yield Finding(
                f"{source}: verify.{key}: {path} does not exist. Correct the path, or remove the key.", stops=True
            )


def degenerate_normaliser(subject: Subject) -> Iterator[Finding]:
    controller, name = subject.controller([Terrain()]), subject.network.path.name
    if len(controller.network.observed) != 1:
        return
    normaliser = find_normaliser(subject.network, controller.network.observed[0])
    again = "Export it again from a runner that has loaded the checkpoint, passing the normaliser in."
    if normaliser is None:
        if subject.contract.normalised:
            source = subject.contract.source("normalised")
            yield Finding(f"Training normalised the observation ({source}), but {name} has no normaliser. {again}")
        return
    mean, gain = normaliser
    is_uniform = not mean.any() and np.allclose(gain, gain[0])
    if not np.isfinite(np.stack([mean, gain])).all() or (is_uniform and gain[0] > EMPTY_GAIN):
        yield Finding(f"The normaliser in {name} has zeroed or invalid statistics. {again}", stops=True)
    elif is_uniform:
        yield Finding(
            f"The normaliser in {name} has a mean of 0 and one variance throughout, as if never fitted. {again}"
        )
    else:
        (at_start,) = _at_the_start(subject, controller)
        distance, terms = np.abs((at_start - mean) * gain), subject.contract.observation.terms
        newest = [distance[controller.observer.columns(index)[0]].max() for index in range(len(terms))]
        if unseen := [f"{term.term} by {far:.3g}" for term, far in zip(terms, newest, strict=True) if far > UNSEEN]:
            yield Finding(
                f"At the start, the observation is far from what the normaliser in {name} saw in training: "
                f"{some(unseen)} standard deviations. Check the order, scales and signs of the terms."
            )


def _at_the_start(subject: Subject, controller: Controller) -> Array:
    """(1, width): the first observation of a stand on the plane."""
    contract, trials = subject.contract, Scenario(Stand()).trials(1)
    state = start_state(subject, trials)
    perception = Perception(contract.sensors, subject.robot, subject.surfaces, trials, contract.control_dt)
    return controller.observe(state, np.zeros((1, 3)), perception.read(0, state, np.ones(1, bool)))


def unmeasurable_inputs(subject: Subject) -> Iterator[Finding]:
    for term in dict.fromkeys(term.term for term in subject.contract.terms if term.term in NEEDS):
        yield Finding(
            f"The policy reads {term}, which no sensor on a robot measures. Deploy it with {NEEDS[term]} that "
            "has been checked against ground truth, or train without it."
        )
