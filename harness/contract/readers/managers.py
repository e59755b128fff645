"""What Isaac Lab's managers, and the stacks that copy them, have in common."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from harness.contract.partial import Assumed, Unknown, Values
from harness.contract.readers.base import Upstream
from harness.errors import SetupError

FUNCTIONS: dict[str, Values] = {
    "base_ang_vel": {"term": "angular_velocity"},
    "base_lin_vel": {"term": "linear_velocity", "at_com": True},
    "projected_gravity": {"term": "gravity"},
    "generated_commands": {"term": "command"},
    "velocity_commands": {"term": "command"},
    "keyboard_velocity_commands": {"term": "command"},
    "locomotion_command": {"term": "command"},
    "joint_pos": {"term": "joint_position", "relative": False},
    "joint_pos_rel": {"term": "joint_position"},
    "joint_vel": {"term": "joint_velocity"},
    "joint_vel_rel": {"term": "joint_velocity"},
    "last_action": {"term": "last_action"},
    "motion_command": {"term": "reference_joints"},
    "motion_anchor_pos_b": {"term": "anchor_position"},
    "motion_anchor_ori_b": {"term": "anchor_orientation"},
}
"""Upstream's observation functions, as our terms."""
IMPLICIT = Assumed("implicit", "the stack's stock actuators are implicit")
OUTSIDE_CLIP = "motion tracking with a clip outside the graph is not supported. Export the policy with its clip inside."


class Ranges(Upstream):
    lin_vel_x: tuple[float, float]
    lin_vel_y: tuple[float, float]
    ang_vel_z: tuple[float, float]

    def commands(self) -> Values:
        return {"vx": self.lin_vel_x, "vy": self.lin_vel_y, "yaw_rate": self.ang_vel_z}


def unknown_term(name: str, why: str = "it is no term that the harness knows") -> Values:
    fix = f"`observation: {{terms: {{{name}: {{term: TERM}}}}}}`, with a built-in term or your own FILE.py:FUNCTION"
    return {"term": Unknown(f"{why}. Say what it is as {fix}.", name)}


def unknown_option(term: str, option: str, example: object, why: str) -> Unknown:
    return Unknown(f"{why}. For example `observation: {{terms: {{{term}: {{{option}: {example}}}}}}}`.")


def function_term(name: str, parameters: Mapping[str, Any] | None = None) -> Values:
    """The term that computes one of upstream's functions."""
    if name in ("gait_phase", "gait_phase_my"):
        period = (parameters or {}).get("period") or unknown_option("clock", "period", 0.8, "the file omits it")
        return {"term": "clock", "period": period} | ({"zero_below": 0.1} if name == "gait_phase_my" else {})
    return dict(FUNCTIONS.get(name) or unknown_term(name))


def processed(
    term: Values, scale: float | Sequence[float] | None, clip: Sequence[float] | None, history: int | None
) -> Values:
    """A term with the manager's clip, scale and history."""
    if isinstance(scale, Sequence) and len(set(scale)) == 1:
        scale = scale[0]
    if scale not in (None, 1):
        term = term | {"scale": scale}
    if clip and not all(map(math.isinf, clip)):
        term = term | {"clip": _finite(clip)}
    return term | {"history": max(history or 1, 1)}


def observation(terms: Sequence[Values], driven: Sequence[str], layout: str = "per_term") -> Values:
    """The observation of `processed` terms. History is oldest first, and starts as the first sample repeated."""
    length = max((term["history"] for term in terms), default=1)
    implied = {"history": length, "joints": list(driven)}
    brief = [{key: value for key, value in term.items() if implied.get(key) != value} for term in terms]
    history = {"length": length, "layout": layout, "order": "oldest_first", "fill": "first"}
    return {"terms": brief} | ({"history": history} if length > 1 else {})


def require_position_action(kind: str) -> None:
    if kind != "JointPositionAction":
        what = "torque actions" if "Effort" in kind else "wheels" if "Velocity" in kind else "such actions"
        raise SetupError(f"{kind}: {what} are not supported; only JointPositionAction is.")


def finite_ranges(ranges: Mapping[str, Sequence[float]]) -> Values:
    """Without the joints that upstream leaves unclipped, which it writes as infinite."""
    return {name: _finite(bounds) for name, bounds in ranges.items() if not all(map(math.isinf, bounds))}


def _finite(bounds: Sequence[float]) -> list[float]:
    return [max(-1e30, min(bound, 1e30)) for bound in bounds]
