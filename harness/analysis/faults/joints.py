"""Changes to which joint gets what: order, gains, default pose and the action's decoding."""

import math
from collections.abc import Iterator

import numpy as np

from harness.analysis.faults.change import RARE, Change
from harness.analysis.faults.conventions import ACTION_SCALES, CONTROL_RATES, TORQUE_SHARE
from harness.analysis.lint.joints import mirrored
from harness.contract.binding import per_joint
from harness.contract.partial import Partial, Values
from harness.contract.schema import PER_JOINT
from harness.frames import Array
from harness.rollout import Subject

FACTORS = (2, 0.5, 4, 0.25)
"""By which an action's scale is wrong."""
POSE_NOISE = 0.1
"""In rad: the spread of a default pose that was exported from a randomised environment."""


def orders(subject: Subject) -> dict[str, list[str]]:
    """The orders in which simulators and SDKs list the driven joints."""
    robot, present = subject.robot, list(subject.contract.joints)
    depths = [0]
    for link in robot.links[1:]:
        depths.append(depths[link.parent] + len(link.joints))
    depth = {joint.name: depths[joint.link] for joint in robot.joints}
    in_file = [name for name in robot.joint_names if name in present]
    partner = {present[one]: present[other] for pair in mirrored(present) for one, other in (pair, pair[::-1])}

    def mirror(order: list[str]) -> list[str]:
        return [partner.get(name, name) for name in order]

    found = {
        "with left and right swapped": mirror(present),
        "in the order of the robot's file": in_file,
        "breadth first": sorted(in_file, key=depth.__getitem__),
        "in the file's order, with left and right swapped": mirror(in_file),
        "breadth first, with left and right swapped": mirror(sorted(in_file, key=depth.__getitem__)),
        "through the inverse of their map to the file's order": [in_file[present.index(name)] for name in in_file],
    }
    if len(robot.feet) == 4 and len(present) % 4 == 0:
        legs = np.reshape(in_file, (4, -1))
        for how, ordered in (("side by side", legs[[0, 2, 1, 3]]), ("by name", legs[legs[:, 0].argsort()])):
            found[f"leg after leg, {how}"] = ordered.ravel().tolist()
            found[f"breadth first, with the legs {how}"] = ordered.T.ravel().tolist()
    return {how: order for how, order in found.items() if order != present and sorted(order) == sorted(present)}


def joint_order(subject: Subject) -> Iterator[Change]:
    joints, values = subject.contract.joints, Partial.of(subject.contract.plain(), "").values
    varying = {
        key: per_joint(value, joints)
        for key, value in values.items()
        if key in PER_JOINT and isinstance(value, list | dict) and not key.endswith("clip")
    }
    listed = {key: _named(subject, np.array(each)) for key, each in varying.items() if isinstance(values[key], list)}
    for rank, (how, order) in enumerate(orders(subject).items()):
        # The likelier of the two leaves the values as they are written, by name or in a list.
        keys, words, rarity = {"joints": order}, f"the joints come {how}", RARE * bool(listed)
        yield Change("joint order", words, Partial(keys | listed).nested(), typical=rank < 2, rarity=rarity)
        words += ", and their gains and pose are listed in that order"
        yield Change("joint order", words, Partial(keys | varying).nested(), rarity=RARE - rarity)


def gains(subject: Subject) -> Iterator[Change]:
    wiring = subject.wiring
    kp, kd = wiring.kp[wiring.driven], wiring.kd[wiring.driven]
    for key, values, factors in (("kp", kp, (0.5, 2, 0.25, 4)), ("kd", kd, (4, 0.25, 2, 0.5))):
        for factor in factors:
            keys, words = {key: _named(subject, values * factor)}, f"{key} is {factor:g} times as high"
            yield Change("gains", words, keys, typical=factor == factors[0], rarity=RARE * abs(math.log2(factor)))
    for factor in (0.5, 2):
        keys = {"kp": _named(subject, kp * factor), "kd": _named(subject, kd * factor)}
        yield Change("gains", f"kp and kd are {factor:g} times as high", keys, rarity=RARE)
    yield Change("gains", "kp and kd are swapped", {"kp": _named(subject, kd), "kd": _named(subject, kp)})
    yield Change("gains", "kp is 1 and kd is 0", {"kp": 1, "kd": 0}, typical=True, reversible=False)
    yield from _misordered(subject, "gains", {"kp": kp, "kd": kd})


def default_pose(subject: Subject) -> Iterator[Change]:
    wiring = subject.wiring
    pose, offset = wiring.default_pose[wiring.driven], wiring.action_offset[wiring.driven]

    def moved(by: Array) -> Values:
        stated = {} if subject.contract.action.offset is None else {"action.offset": _named(subject, offset + by)}
        return Partial({"default_pose": _named(subject, pose + by), **stated}).nested()

    noise = np.random.default_rng(0).uniform(-POSE_NOISE, POSE_NOISE, len(pose))
    yield Change("default pose", "it comes from a randomised environment", moved(noise), typical=True, reversible=False)
    for how, new in (("zero", 0 * pose), ("the default pose", pose)):
        keys = {"action": {"offset": _named(subject, new)}}
        yield Change("default pose", f"an action of zero asks for {how}", keys, typical=bool((new != offset).any()))
    stated = {} if subject.contract.action.offset is None else {"action.offset": offset}
    yield from _misordered(subject, "default pose", {"default_pose": pose, **stated})


def action(subject: Subject) -> Iterator[Change]:
    contract, scale = subject.contract, subject.wiring.action_scale[subject.wiring.driven]
    for factor in FACTORS:
        keys = {"action": {"scale": _named(subject, scale * factor)}}
        yield Change("action scale", f"it is {factor:g} times as large", keys, typical=factor in (2, 0.5))
    for uniform in sorted({*ACTION_SCALES, float(scale.max())}):
        keys, typical = {"action": {"scale": uniform}}, bool(np.ptp(scale) and uniform == scale.max())
        yield Change("action scale", f"it is {uniform:.3g} at every joint", keys, typical=typical)
    # Where the scale follows this rule up to a factor and to an exporter's rounding, the factors above cover it.
    if np.isfinite(by_torque := scale_by_torque(subject)).all() and not _is_multiple(scale, by_torque):
        words = f"it is {TORQUE_SHARE:g} times each joint's torque limit over its kp"
        yield Change("action scale", words, {"action": {"scale": _named(subject, by_torque)}})
    for key, free in (("filter", 1.0), ("clip", None), ("target_clip", None)):
        if getattr(contract.action, key) != free:
            yield Change(f"action {key.removeprefix('target_')}", f"there is no `{key}`", {"action": {key: free}})
    clips = not contract.action.clip_to_joint_range
    words = f"targets are {'' if clips else 'not '}clipped to the joints' ranges"
    yield Change("action clip", words, {"action": {"clip_to_joint_range": clips}})


def scale_by_torque(subject: Subject) -> Array:
    wiring = subject.wiring
    with np.errstate(divide="ignore"):
        scale: Array = TORQUE_SHARE * wiring.torque_limit[wiring.driven] / wiring.kp[wiring.driven]
    return scale


def _is_multiple(values: Array, of: Array) -> bool:
    return any(np.allclose(values * factor, of, rtol=0.01) for factor in (1, *FACTORS))


def timing(subject: Subject) -> Iterator[Change]:
    contract = subject.contract
    late = contract.action.delay
    for steps in {0, 1, late + max(1, round(0.02 * contract.control_hz))} - {late}:
        words = f"actions are held back by {1000 * steps * contract.control_dt:.0f} ms"
        yield Change("delay", words, {"action": {"delay": steps}}, typical=steps * contract.control_dt >= 0.02)
    present = contract.control_hz
    for rate in dict.fromkeys((present / 2, present * 2, *(usual for usual in CONTROL_RATES if usual != present))):
        keys, substeps = {"control_hz": rate}, round(subject.wiring.substeps * present / rate, 6)
        if substeps % 1:
            keys["physics_dt"] = 1 / (rate * math.ceil(substeps))
        yield Change("control rate", f"{rate:g} Hz, not {present:g}", keys, typical=rate == present / 2)


def _misordered(subject: Subject, kind: str, values: dict[str, Array]) -> Iterator[Change]:
    """A list that was written in one order beside names in another, either way round."""
    present, is_first = subject.contract.joints, True
    for how, order in orders(subject).items():
        taken = np.array([present.index(name) for name in order])
        for words, moved in ((f"listed as if the joints came {how}", taken.argsort()), (f"sorted {how}", taken)):
            if any((each[moved] != each).any() for each in values.values()):
                keys = Partial({key: _named(subject, each[moved]) for key, each in values.items()}).nested()
                yield Change(kind, f"the values are {words}", keys, typical=is_first)
                is_first = False


def _named(subject: Subject, values: Array) -> float | dict[str, float]:
    numbers = values.round(9).tolist()
    return dict(zip(subject.contract.joints, numbers, strict=True)) if np.ptp(values) else float(numbers[0])
