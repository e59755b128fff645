"""A resolved contract, as a table to read and as YAML to load again."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from harness.contract.native import file_keys
from harness.contract.partial import Partial, Values
from harness.contract.schema import ASSUMED, PER_JOINT, Contract
from harness.files import DataDumper
from harness.resources import built_in_robots

UNSTATED = {
    "physics_dt": "the robot file's",
    "pd": "explicit",
    "torque_limit": "the robot file's",
    "action.offset": "the default pose",
}
"""Defaults that change the physics, so the table shows them too."""


def table(contract: Contract) -> list[tuple[str, str, str]]:
    """Each key, its value as text, and the file that it came from or the assumption behind it."""
    values, rows = Partial.of(contract.plain(), "").values, []
    if values.get("action.offset") == values["default_pose"]:
        del values["action.offset"]
    for key in sorted(values | UNSTATED, key=lambda key: list(Contract.model_fields).index(key.partition(".")[0])):
        text = UNSTATED[key] if key not in values else _text(key, values[key])
        rows.append((key, text, contract.source(key)))
    return rows


def dump(contract: Contract, folder: Path | None = None) -> str:
    """A native contract that stands alone. Files are named relative to `folder`, or else absolutely."""
    values = contract.plain()
    for section, key in file_keys(values):
        path = Path(section[key]).absolute()
        built_in = [name for name, file in built_in_robots().items() if file == path]
        section[key] = built_in[0] if built_in else os.path.relpath(path, folder) if folder else str(path)
    return "".join(to_yaml(key, value, _assumptions(contract, key)) for key, value in {"format": 1, **values}.items())


def to_yaml(key: str, value: Any, comments: list[str], *, compact: bool = True) -> str:
    style = None if compact and isinstance(value, dict | list) else False
    text = yaml.dump(
        {key: value}, None, DataDumper, sort_keys=False, default_flow_style=style, allow_unicode=True, width=110
    )
    return "".join(f"# {' '.join(comment.split())}\n" for comment in comments) + text


def _assumptions(contract: Contract, section: str) -> list[str]:
    sources = contract.sources.items()
    return [f"{key} {why}" for key, why in sources if key.partition(".")[0] == section and why.startswith(ASSUMED)]


def _text(key: str, value: Any) -> str:
    if key == "observation.terms":
        return "\n".join(_terms(value))
    if key == "encoder":
        history = value["observation"].get("history")
        return "\n".join([value["file"], *_terms(value["observation"]["terms"]), *[_flow(history)] * bool(history)])
    if key == "initial_state":
        return ", ".join(value)
    if isinstance(value, dict) and (key in PER_JOINT or key == "held_joints" or key.startswith("robot.")):
        sharing: dict[str, list[str]] = {}
        for name, each in value.items():
            sharing.setdefault(_flow(each), []).append(name.removesuffix("_joint"))
        return "\n".join(f"{text}: {_brief(names)}" for text, names in sharing.items())
    return _flow(value)


def _brief(names: list[str]) -> str:
    """With `*_knee` for `left_knee, right_knee`."""
    pairs = [name.removeprefix("left_") for name in names if name.replace("left_", "right_", 1) in set(names) - {name}]
    short = {f"{side}_{name}": f"*_{name}" for name in pairs for side in ("left", "right")}
    return ", ".join(dict.fromkeys(short.get(name, name) for name in names))


def _terms(terms: list[Values]) -> Iterator[str]:
    for term in terms:
        options = {key: value for key, value in term.items() if key != "term"}
        yield term["term"] + (f" ({_flow(options)})" if options else "")


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{k} [{_flow(v)}]" if isinstance(v, list) else f"{k} {_flow(v)}" for k, v in value.items())
    if isinstance(value, list):
        return ", ".join(map(_flow, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
