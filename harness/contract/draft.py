"""A contract to fill in, for a policy whose files do not say enough."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from math import prod
from pathlib import Path
from typing import Any

from harness.contract.native import PRESETS, read_chain
from harness.contract.partial import BLANK, REQUIRED, Partial
from harness.contract.writing import to_yaml

BLIND = ["angular_velocity", "gravity", "command", "joint_position", "joint_velocity", "last_action"]
OTHER_LAYOUTS: dict[str, list[Any]] = {
    "unitree_rl_lab, robot_lab": BLIND,
    "unitree_rl_gym, unitree_rl_mjlab": [*BLIND, "clock"],
    "HIMLoco": ["command", *(term for term in BLIND if term != "command")],
    "mjlab": ["linear_velocity", *(term for term in BLIND if term != "command"), "command"],
}
"""Stacks whose exports have a config, for those who have lost it."""


def fitting_layouts(width: int, actions: int) -> Iterator[str]:
    """The known layouts that give this many values. Equal width does not make one right."""
    layouts = {f"`extends: {name}`": _preset_terms(name) for name in PRESETS} | OTHER_LAYOUTS
    for name, terms in layouts.items():
        whole: list[dict[str, Any]] = [{"term": term} if isinstance(term, str) else term for term in terms]
        frames, left_over = divmod(width, sum(_width(term, actions) * term.get("history", 1) for term in whole))
        if not left_over:
            yield f"{name}: {', '.join(term['term'] for term in whole)}" + f"; {frames} frames" * (frames > 1)


def draft(partial: Partial, about: Sequence[str], known: Mapping[str, str | None], robot_joints: Sequence[str]) -> str:
    """The `known` keys, and then each unknown one with a hint. `about` opens the file as comments."""
    lines = [f"A draft. Replace each {BLANK} that no preset gives; `harness inspect` shows the result.", *about]
    text = "".join(f"# {' '.join(line.split())}\n" for line in lines)
    text += "".join(to_yaml(key, value, []) for key, value in known.items() if value)
    blanks: dict[str, Any] = {}
    notes: dict[str, list[str]] = {}
    for path, why in partial.unknowns().items():
        *sections, last = path.split(".", 3)
        section = blanks
        for name in sections:
            section = section.setdefault(name, {})
        section[last] = BLANK
        hint = f"for example `{REQUIRED[path]}`" if path in REQUIRED and path not in partial.values else why
        notes.setdefault(path.partition(".")[0], []).append(f"{path}: {hint}")
    if robot_joints and "joints" in notes:
        notes["joints"].append(f"In the order of the actions, which need not be the robot's: {', '.join(robot_joints)}")
    return text + "".join("\n" + to_yaml(key, value, notes[key], compact=False) for key, value in blanks.items())


def _preset_terms(name: str) -> list[Any]:
    """Each with its own history, where a preset's terms differ in that."""
    values = reduce(Partial.under, read_chain(name, Path(), trusted=False).layers).values
    terms = [{"term": term} if isinstance(term, str) else term for term in values["observation.terms"]]
    if any("history" in term for term in terms):
        return [{"history": values["observation.history"]["length"]} | term for term in terms]
    return terms


def _width(term: dict[str, Any], actions: int) -> int:
    match term["term"]:
        case "joint_position" | "joint_velocity" | "last_action":
            return actions
        case "goal" | "countdown":
            return 2
        case "clock":
            return 2 * len(term.get("phases", [0]))
        case "height_scan":
            return int(prod(round(side / term["resolution"]) + 1 for side in term["size"]))
    return 3
