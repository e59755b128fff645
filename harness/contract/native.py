"""Read a native contract, and what it extends."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.contract.discovery import Config, recognise
from harness.contract.partial import Partial, Values
from harness.contract.schema import FORMAT
from harness.errors import SetupError, unknown
from harness.files import is_there, read_yaml
from harness.resources import built_in_robots

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
MAX_EXTENDS = 10


@dataclass(frozen=True)
class Chain:
    """Native contracts that extend one another, the deepest first, and the config at their root if there is one."""

    layers: tuple[Partial, ...] = ()
    root: Config | None = None
    has_preset: bool = False


def read_chain(name: Path | str, policy: Path, *, trusted: bool, folder: Path = Path(), depth: int = 0) -> Chain:
    """`name` is a file in `folder`, or a preset. Only a `trusted` contract may name Python files."""
    path = folder / name
    is_preset = not Path(name).suffix and (path.is_dir() or not is_there(path))
    if is_preset and str(name) not in PRESETS:
        raise SetupError(f"{path} is no file, and an {unknown('preset', str(name), PRESETS)}")
    path = PRESETS[str(name)] if is_preset else path
    if depth > MAX_EXTENDS:
        raise SetupError(f"{path}: `extends` goes round in a circle, or more than {MAX_EXTENDS} files deep.")
    data = read_yaml(path, "contract")
    if config := recognise(path, data):
        return Chain(root=config)
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        raise SetupError(f"{path}: contract format {version} is newer than this release reads ({FORMAT}).")
    below = Chain()
    if (extends := data.pop("extends", None)) is not None:
        if not isinstance(extends, str):
            raise SetupError(f"{path}: `extends` names one file or preset, not {extends!r:.80}.")
        below = read_chain(extends, policy, trusted=trusted, folder=path.parent, depth=depth + 1)
    _locate_files(data, path, policy, trusted)
    layer = Partial.of(data, f"preset {name}" if is_preset else str(path))
    if misspelt := [f"{path}: {problem}" for problem in layer.misspelt()]:
        if len(misspelt) == len(data):
            raise SetupError(f"{path}: neither a contract nor a known config: its keys are {list(data)!s:.200}.")
        raise SetupError("\n".join(misspelt))
    return Chain((*below.layers, layer), below.root, below.has_preset or is_preset)


def _locate_files(data: Values, path: Path, policy: Path, trusted: bool) -> None:
    """Make paths independent of the working folder. An encoder lies beside the policy; the rest beside the contract."""
    if isinstance(data.get("robot"), str):
        data["robot"] = {"file": data["robot"]}
    for section, key in file_keys(data):
        if section[key] in built_in_robots() and key == "file":
            section[key] = str(built_in_robots()[section[key]])
        folder = policy.parent if section is data.get("encoder") else path.parent
        if ".py:" in section[key] and not trusted:
            raise SetupError(f"{path}: the term {section[key]} runs Python. To allow that, pass --contract {path}.")
        section[key] = os.path.abspath(folder / os.path.expanduser(section[key]))  # noqa: PTH100, PTH111


def file_keys(data: Values) -> Iterator[tuple[Any, Any]]:
    """Each place in a contract that names a file, as a container and its key."""
    for name, key in (("robot", "file"), ("encoder", "file"), ("verify", "torchscript"), ("verify", "trace")):
        if isinstance(section := data.get(name), dict) and isinstance(section.get(key), str):
            yield section, key
    if isinstance(data.get("companion"), str):
        yield data, "companion"
    yield from _own_terms([data.get("observation"), data.get("encoder")])


def _own_terms(value: Any) -> Iterator[tuple[Any, Any]]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if isinstance(inner, str) and ".py:" in inner:
            yield value, key
        yield from _own_terms(inner)
