"""Reading the files that users write, and writing files whole."""

import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from secrets import token_hex
from tokenize import TokenError
from typing import Any, get_args
from zipfile import BadZipFile, ZipFile

import yaml
from pydantic import BaseModel, ConfigDict, Discriminator, ValidationError

from harness.errors import SetupError, files_at_fault, unknown

MAX_YAML_BYTES = 2_000_000
MAX_YAML_DEPTH = 40
MAX_YAML_VALUES = 500_000  # counted with aliases expanded
_NUMBER = re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
DAMAGED_ARCHIVE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    TokenError,
    SyntaxError,
    TypeError,
    ValueError,
    OverflowError,
    MemoryError,
)
"""What zipfile and NumPy raise between them, depending on where the damage lies."""
MOST_PROBLEMS = 20


class Schema(BaseModel):
    """Frozen data, checked when it is made. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def by_shape(expected: str) -> Discriminator:
    """Pick a union's branch by what was written: tags `<number>`, `<text>`, `<list>` and `<mapping>`."""

    def shape(value: object) -> str | None:
        if isinstance(value, str) and _NUMBER.match(value):
            return "<number>"  # in quotes, which other keys accept too
        kinds = {"<number>": int | float, "<text>": str | Path, "<list>": list | tuple, "<mapping>": dict | BaseModel}
        return next((tag for tag, kind in kinds.items() if isinstance(value, kind)), None)

    return Discriminator(shape, custom_error_type="shape", custom_error_message=f"expected {expected}")


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it takes neither a broken link nor a path that the system refuses for an absent file."""
    with files_at_fault():
        try:
            path.lstat()
        except FileNotFoundError, NotADirectoryError:
            return False
    return True


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """The content of a user's file. `what` says in errors which input it is."""
    try:
        if (size := path.stat().st_size) > limit:
            raise SetupError(f"{path}: the {what} has {size:,} bytes; the limit is {limit:,}.")
        if path.is_file():
            return path.read_bytes()
        with open(path, "rb", opener=_open_at_once) as stream:  # such as the shell's <(...)
            if len(content := stream.read(limit + 1)) > limit:
                raise SetupError(f"{path}: the {what} goes on past the limit of {limit:,} bytes.")
        return content
    except FileNotFoundError:
        neighbours = sorted(p.name for p in path.parent.glob(f"*{path.suffix}"))
        hint = f" Beside it: {', '.join(neighbours[:10])}." if neighbours else ""
        raise SetupError(f"{path}: the {what} does not exist.{hint}") from None
    except OSError as error:
        raise SetupError(f"{path}: cannot read the {what}: {error.strerror}.") from None


def _open_at_once(path: str, flags: int) -> int:
    """A pipe that nobody writes to is empty. A plain `open` would wait for a writer."""
    os.set_blocking(descriptor := os.open(path, flags | os.O_NONBLOCK), True)
    return descriptor


def read_arrays(path: Path, what: str, limit: int) -> dict[str, Any]:
    """The arrays of a NumPy archive that unpacks to at most `limit` bytes. No pickle is loaded."""
    import numpy as np

    if not path.is_file():
        raise SetupError(f"{path}: not a readable {what}: there is no such file.")
    try:
        with ZipFile(path) as archive:
            if (size := sum(entry.file_size for entry in archive.infolist())) > limit:
                raise SetupError(f"{path}: the {what} unpacks to {size:,} bytes; the limit is {limit:,}.")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except DAMAGED_ARCHIVE as error:
        raise SetupError(f"{path}: not a readable {what}, which is an .npz archive of plain arrays: {error}") from None


class _DataLoader(yaml.CSafeLoader):
    """Reads any tag as plain data and `1e-3` as a number, and refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_untagged(self, _tag: str, node: yaml.Node) -> object:
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node, deep=True)
        return node.value


_DataLoader.add_multi_constructor("", _DataLoader.construct_untagged)


class DataDumper(yaml.SafeDumper):
    """Quotes the text that `read_yaml` would take for a number."""


yaml.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("-+.0123456789"), _DataLoader, DataDumper)


def read_yaml(path: Path, what: str, *, may_be_empty: bool = False) -> dict[str, Any]:
    """A YAML mapping as plain data. Nothing in the file is executed."""
    content = read_bytes(path, what, MAX_YAML_BYTES)
    try:
        _check_extent(content)
        data = yaml.load(content, _DataLoader)
    except (yaml.YAMLError, ValueError) as error:
        problem = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise SetupError(f"{path}: the {what} is not valid YAML: {problem}{_unseen_cause(content)}") from None
    if data is None and may_be_empty:
        return {}
    if not isinstance(data, dict):
        found = "nothing" if data is None else f"a {type(data).__name__}"
        raise SetupError(f"{path}: the {what} must hold `key: value` lines, but holds {found}.")
    return data


def _unseen_cause(content: bytes) -> str:
    """The parser's own words do not point to what an editor shows as a space."""
    for number, line in enumerate(content.splitlines(), 1):
        if line.lstrip(b" ").startswith(b"\t") or "\N{NO-BREAK SPACE}".encode() in line.partition(b"#")[0]:
            return f". Line {number} has a tab or a no-break space where YAML needs plain spaces."
    return ""


def _check_extent(content: bytes) -> None:
    total, anchored = 0, {}
    open_nodes: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, _DataLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            anchored[anchor] = total - before
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise ValueError(f"*{event.anchor} contains itself")
            total += anchored.get(event.anchor, 0)
        total += 1
        if len(open_nodes) > MAX_YAML_DEPTH or total > MAX_YAML_VALUES:
            raise ValueError(f"past the limit of {MAX_YAML_DEPTH} levels or {MAX_YAML_VALUES:,} values")


def validate[S: BaseModel](schema: type[S], data: object, source: object = None) -> S:
    """Check `data` against a schema, and say what is wrong in the file's own terms."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        problems = [*dict.fromkeys(_explain(schema, problem) for problem in error.errors()[:MOST_PROBLEMS])]
        problems += [f"and {error.error_count() - MOST_PROBLEMS:,} more."] * (error.error_count() > MOST_PROBLEMS)
        raise SetupError("\n".join(f"{source}: {problem}" if source else problem for problem in problems)) from None


def _explain(schema: type[BaseModel], problem: Mapping[str, Any]) -> str:
    # Pydantic puts the branch of a union in the location; ours are tagged `<like this>`.
    keys = [key for key in problem["loc"] if not str(key).startswith(("<", "["))]
    where = ".".join(map(str, keys))
    if problem["type"] == "extra_forbidden":
        section = "".join(f"{key}: " for key in keys[:-1])
        return section + unknown("key", str(keys[-1]), _section(schema, keys[:-1]).model_fields)
    if problem["type"] == "missing":
        return f"`{where}` is missing."
    if problem["type"] == "model_type" and where:
        return f"{where}: expected `key: value` lines, not {problem['input']!r:.80}."
    if problem["type"] == "value_error":
        return f"{where}: {problem['ctx']['error']}" if where else str(problem["ctx"]["error"])
    return f"{where}: {problem['msg']}, not {problem['input']!r:.80}."


def _section(schema: type[BaseModel], keys: Sequence[str | int]) -> type[BaseModel]:
    def schemas_in(annotation: Any) -> Iterator[type[BaseModel]]:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            yield annotation
        for argument in get_args(annotation):
            yield from schemas_in(argument)

    for key in keys:
        if key in schema.model_fields:
            schema = next(schemas_in(schema.model_fields[str(key)].annotation), schema)
    return schema


def match_names[T](patterns: Mapping[str, T], names: Sequence[str], kind: str) -> dict[str, T]:
    """Give each name the value of its own key, or else of the last `*` pattern that fits it."""
    matched: dict[str, T] = {}
    for pattern, value in patterns.items():
        fits = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        if not fits:
            raise SetupError(unknown(kind, pattern, names))
        matched |= dict.fromkeys(fits, value)
    return matched | {name: patterns[name] for name in names if name in patterns}


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file or key at fault in front of any set-up error."""
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{source}: {error}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write in place of `path`. A reader, or a crash, sees the old file or the new one and never a part."""
    partial = path.parent / f".{token_hex(8)}.partial"
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise SetupError(f"{path}: cannot write there: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
