"""Faults that lie in the deploy program or the export, where no key of a contract could mend them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from harness.analysis.faults import miswired
from harness.analysis.faults.change import Change
from harness.analysis.faults.observation import by_name, edited, with_options
from harness.contract import Term
from harness.contract.partial import Values
from harness.controller import Network
from harness.controller.normaliser import find_normaliser
from harness.frames import Array
from harness.rollout import Subject
from harness.scenario import Terrain

MISWIRED = [
    ("frame", "angular_velocity", miswired.rotated_twice, "is rotated into the base's frame twice"),
    ("quaternion order", "gravity", miswired.misread_quaternion, "comes from xyzw read as wxyz"),
    ("quaternion order", "euler_angles", miswired.misread_quaternion, "comes from xyzw read as wxyz"),
]


@dataclass(frozen=True, eq=False)
class _Tampered(Network):
    """A network of which some inputs are scaled and then shifted."""

    tampering: dict[str, tuple[Array | float, Array | float]] = field(default_factory=dict)

    def __call__(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        changed = {name: feeds[name] * scale + shift for name, (scale, shift) in self.tampering.items()}
        return super().__call__({**feeds, **changed})


def in_the_program(subject: Subject) -> Iterator[Change]:
    contract, terms = subject.contract, by_name(subject.contract)
    for kind, name, function, how in MISWIRED:

        def miswire(term: Values, name: str = name, function: str = function.__name__) -> Values:
            if term["term"] != name:
                return term
            common = {key: value for key, value in term.items() if key in Term.model_fields}
            own = {key: value for key, value in term.items() if key not in common}
            return common | {"term": f"{miswired.__file__}:{function}", "of": name, "options": own}

        if name in terms:
            keys = edited(contract, lambda observation: {"terms": list(map(miswire, observation["terms"]))})
            yield Change(kind, f"{name} {how}", keys, typical=True, reversible=False)
    for name in ("last_action", "linear_velocity", "height_scan"):
        if name in terms:
            keys = with_options(contract, {name: {"scale": 0}})
            yield Change("missing input", f"{name} is left at zero", keys, typical=True, reversible=False)


def in_the_export(subject: Subject) -> Iterator[Change]:
    network, wired = subject.network, subject.controller([Terrain()]).network

    def fault(kind: str, how: str, tampering: dict[str, tuple[Array | float, Array | float]]) -> Change:
        values = {each.name: getattr(network, each.name) for each in fields(Network)}
        tampered = _Tampered(**values, tampering=tampering)
        return Change(kind, how, network=tampered, typical=True, reversible=False)

    if wired.feedback:
        yield fault("recurrent state", "it is dropped at every step", dict.fromkeys(wired.feedback, (0.0, 0.0)))
    normaliser = find_normaliser(network, wired.observed[0]) if len(wired.observed) == 1 else None
    if normaliser and np.all(normaliser[1]):
        mean, gain = normaliser
        yield fault("normaliser", "it was left out of the export", {wired.observed[0]: (1 / gain, mean)})
    if len(wired.feedback) == 2:
        crossed = dict(zip(wired.feedback, reversed(wired.feedback.values()), strict=True))
        yield Change("recurrent state", "its two parts are crossed", {"recurrent": crossed}, typical=True)
