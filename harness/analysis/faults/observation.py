"""Changes to what the network is shown. Each applies to the encoder's observation too."""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import Any

import numpy as np

from harness.analysis.faults.change import RARE, Change
from harness.analysis.faults.conventions import usual_scales
from harness.analysis.verify.imu import FROM_IMU
from harness.contract import Contract, Term
from harness.contract.partial import Values

FACTORS: dict[str, list[float | tuple[float, ...]]] = {
    "angular_velocity": [0.25, 0.2, 0.5],
    "linear_velocity": [2],
    "joint_position": [2],
    "joint_velocity": [0.05, 0.1, 0.5],
    "last_action": [0.25, 0.5],
    "command": [(2, 2, 0.25), (2, 2, 1), (1, 1, 0.25), (1, 1, 0.5), 2],
    "height_scan": [5],
}
"""The ratios between the scales that trainers use. The first is the commonest scale that is not 1."""
OFTEN_SCALED = ("angular_velocity", "joint_velocity", "command")
SIGNED = ("gravity", "angular_velocity", "linear_velocity", "euler_angles", "height_scan", "goal")
OPTIONS: list[tuple[str, str, str, tuple[Any, Any]]] = [
    ("frame", "angular_velocity", "frame", ("body", "world")),
    ("frame", "linear_velocity", "frame", ("body", "world")),
    ("quaternion order", "orientation", "order", ("wxyz", "xyzw")),
    ("default pose", "joint_position", "relative", (True, False)),
    ("clock", "clock", "order", ("sin_cos", "cos_sin")),
    ("clock", "clock", "interleaved", (False, True)),
    ("height scan", "height_scan", "order", ("x_first", "y_first")),
]
"""Kind, term, option, and its two values with any default first."""
HISTORY = {
    "layout": ("history layout", ("per_term", "per_frame")),
    "order": ("history direction", ("oldest_first", "newest_first")),
    "fill": ("history fill", ("first", "zeros")),
}


def edited(contract: Contract, edit: Callable[[Values], Values], brief: Values | None = None) -> Values:
    """The keys for an edit to each observation. `brief` is a shorter way to write it for the policy's."""
    values, keys = contract.plain(), {}
    if changed := _changed(values["observation"], edit):
        keys["observation"] = brief or changed
    if contract.encoder and (changed := _changed(own := values["encoder"]["observation"], edit)):
        keys["encoder"] = {"observation": own | changed}
    return keys


def _changed(observation: Values, edit: Callable[[Values], Values]) -> Values:
    return {key: value for key, value in edit(observation).items() if value != observation.get(key)}


def with_options(contract: Contract, options: dict[str, Values]) -> Values:
    """The keys that give some terms these options."""

    def edit(observation: Values) -> Values:
        return {"terms": [term | options.get(term["term"], {}) for term in observation["terms"]]}

    own = {term.term for term in contract.observation.terms}
    return edited(contract, edit, {"terms": {name: value for name, value in options.items() if name in own}})


def by_name(contract: Contract) -> dict[str, Term]:
    return {term.term: term for term in reversed(contract.terms)}


def history(contract: Contract) -> Iterator[Change]:
    present = contract.observation.history or (contract.encoder.observation.history if contract.encoder else None)
    if present is None:
        return
    other = {key: values[getattr(present, key) == values[0]] for key, (_, values) in HISTORY.items()}
    for keys in (["layout"], ["order"], ["fill"], ["layout", "order"]):
        new = {key: other[key] for key in keys}

        def edit(observation: Values, new: Values = new) -> Values:
            return {"history": observation["history"] | new} if "history" in observation else {}

        words = " and ".join(f"{value}, not {getattr(present, key)}" for key, value in new.items())
        changed, more = edited(contract, edit, {"history": new}), len(keys) - 1
        yield Change(HISTORY[keys[0]][0], words, changed, typical=not more, rarity=RARE * more / 2)


def term_order(contract: Contract) -> Iterator[Change]:
    names = list(dict.fromkeys(term.term for term in contract.observation.terms))

    def reordered(order: list[str]) -> Values:
        def place(term: Values) -> int:
            return order.index(term["term"]) if term["term"] in order else len(order)

        return edited(contract, lambda observation: {"terms": sorted(observation["terms"], key=place)})

    for one, other in combinations(names, 2):
        order = [{one: other, other: one}.get(name, name) for name in names]
        typical = {one, other} in ({"angular_velocity", "gravity"}, {"joint_velocity", "last_action"})
        yield Change("term order", f"{one} and {other} swapped", reordered(order), typical=typical)
    for name, place in product(names, range(len(names))):
        rest = [other for other in names if other != name]
        where = f"after {rest[place - 1]}" if place else "first"
        if abs(place - names.index(name)) > 1:
            typical = name == "command" and place == (0 if names[-1] == name else len(rest))
            order = [*rest[:place], name, *rest[place:]]
            rarity = RARE * (name not in ("command", "clock", "gravity"))  # the terms whose place trainers differ on
            yield Change("term order", f"{name} comes {where}", reordered(order), typical=typical, rarity=rarity)


def scales(contract: Contract) -> Iterator[Change]:
    for name, term in by_name(contract).items():

        def scaled(kind: str, factor: Any, typical: bool, name: str = name, term: Term = term) -> Change:
            start = term.scale if np.any(term.scale) else 1.0  # no factor revives a term that is zeroed
            old, new = (np.round(each, 9).tolist() for each in (term.scale, np.multiply(start, factor)))
            keys = with_options(contract, {name: {"scale": new}})
            return Change(kind, f"{name} is scaled by {new}, not {old}", keys, typical=typical)

        kind = "command scale" if name == "command" else "observation scale"
        is_unscaled = bool(np.all(np.equal(term.scale, 1)))
        factors, usual = (
            [each for each in listed if np.ndim(each) == 0 or term.options.get("size", 3) == 3]
            for listed in (FACTORS.get(name, []), usual_scales(name))
        )
        for factor in factors:
            yield scaled(kind, factor, typical=is_unscaled and factor == factors[0] and name in OFTEN_SCALED)
            yield scaled(kind, np.divide(1, factor), typical=False)
        if not is_unscaled:
            keys = with_options(contract, {name: {"scale": 1}})
            yield Change(kind, f"{name} is not scaled", keys, typical=True)
        for new in (np.multiply(each, 1.0).tolist() for each in usual if each != 1):
            words = f"{name} is scaled by {new}, not {np.array(term.scale).tolist()}"
            yield Change(kind, words, with_options(contract, {name: {"scale": new}}))
        if name in SIGNED:
            yield scaled("sign", -1, typical=name in ("gravity", "euler_angles"))
        if name == "command" and term.options.get("size", 3) == 3:
            yield from (scaled("sign", signs, typical=False) for signs in ((-1, 1, 1), (1, -1, 1), (1, 1, -1)))


def options(contract: Contract) -> Iterator[Change]:
    terms = by_name(contract)
    for kind, name, option, values in OPTIONS:
        if name in terms:
            old = terms[name].options.get(option, values[0])
            new = values[old == values[0]]
            words = f"{name} has `{option}: {str(new).lower()}`, not {str(old).lower()}"
            yield Change(kind, words, with_options(contract, {name: {option: new}}), typical=True)
    if clock := terms.get("clock"):
        period, phases = clock.options["period"], clock.options.get("phases", [0.0])
        for factor in (2, 0.5, 1.25, 0.8):
            keys = with_options(contract, {"clock": {"period": (new := round(period * factor, 9))}})
            words = f"its period is {new:.3g} s, not {period:.3g}"
            yield Change("clock", words, keys, typical=factor == 2, rarity=RARE)
        if len(phases) > 1:
            for spacing in (0.0, 1 / len(phases)):
                new = [phases[0] + spacing * index for index in range(len(phases))]
                yield Change("clock", f"its phases are {new}", with_options(contract, {"clock": {"phases": new}}))
    if scan := terms.get("height_scan"):
        for shift in (0.5, -0.5):
            keys = with_options(contract, {"height_scan": {"offset": (new := scan.options.get("offset", 0) + shift)}})
            yield Change("height scan", f"its offset is {new:g} m", keys, typical=new == 0)


def imu_body(contract: Contract, bodies: list[str]) -> Iterator[Change]:
    """The pelvis's IMU for the torso's, and the like."""
    terms = {name: term for name, term in by_name(contract).items() if name in FROM_IMU}
    present = {term.options.get("body", "base") for term in terms.values()}
    for body in bodies:
        if terms and present != {body}:
            keys = with_options(contract, {name: {"body": body} for name in terms})
            yield Change("IMU body", f"the IMU is on {body}", keys, typical="torso" in body and "imu" not in body)
