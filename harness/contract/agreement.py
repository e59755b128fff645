"""Compare a contract with the other sources that describe its policy, by joint name."""

from collections.abc import Iterator

import numpy as np

from harness.contract.binding import per_joint
from harness.contract.partial import Partial
from harness.contract.schema import Contract
from harness.errors import SetupError

ROUNDING = {"default_pose": 0.006, "kp": 0.06, "kd": 0.06, "action.scale": 0.006}
"""How far exporters round each value, beyond 1% of it."""


def disagreements(contract: Contract, other: Partial, is_overridden: set[str]) -> Iterator[str]:
    """Warnings. A rate or joint order that differs stops the run, unless a native contract has settled it."""

    def differs(key: str, ours: str, theirs: str) -> str:
        return f"`{key}` is {ours} in {contract.source(key)}, but {theirs} in {other.sources[key]}."

    conflicts = {}
    if other.states("control_hz") and not np.isclose(rate := other.values["control_hz"], contract.control_hz, 0.01):
        conflicts["control_hz"] = differs("control_hz", f"{contract.control_hz:g}", f"{rate:g}")
    if other.states("joints") and tuple(other.values["joints"]) != contract.joints:
        pairs = enumerate(zip([*contract.joints, "nothing"], [*other.values["joints"], "nothing"], strict=False))
        index, (ours, theirs) = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
        conflicts["joints"] = "The joint order differs: " + differs("joints", f"{ours} at action {index}", theirs)
    for key, conflict in conflicts.items():
        if key not in is_overridden:
            raise SetupError(f"{conflict} Remove the stale file, or state `{key}` in a contract beside the policy.")
        yield f"{conflict} Make sure that the first is what this network was trained with."
    for key, rounding in ROUNDING.items():
        if other.states(key) and isinstance(stated := other.values[key], dict):
            value = contract.action.scale if key == "action.scale" else getattr(contract, key)
            own = dict(zip(contract.joints, per_joint(value, contract.joints), strict=True))
            if apart := [
                name for name in own if not np.isclose(own[name], stated.get(name, own[name]), 0.01, rounding)
            ]:
                name, more = apart[0], f" {len(apart) - 1} more joints differ." * (len(apart) > 1)
                difference = differs(key, f"{own[name]:.4g} for {name}", f"{stated[name]:.4g}")
                yield f"{difference}{more} The run uses the first; correct whichever is stale."
    if other.states("observation.terms"):
        ours, theirs = _layout(contract.observation.model_dump()), _layout(other.nested()["observation"])
        if ours != theirs and not any(term.input for term in contract.observation.terms):
            yield f"{differs('observation.terms', ours, theirs)} The run uses the first; correct whichever is stale."


def _layout(observation: dict) -> str:  # type: ignore[type-arg]
    """Terms, scales and history, at the precision that exporters keep."""
    parts = []
    for term in observation["terms"]:
        scales = [f"{scale:.2g}" for scale in np.ravel(term.get("scale", 1))]
        scale = "/".join(scales if len(set(scales)) > 1 else scales[:1])
        parts.append(term["term"] + f" x {scale}" * (scale != "1"))
    history = observation.get("history")
    stacked = history and ", {length} frames {layout}, {order}, filled with {fill}".format(**history)
    return f"[{', '.join(parts)}]{stacked or ''}"
