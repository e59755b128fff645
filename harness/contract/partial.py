"""A contract in the making: values from several sources, some of them assumed or still unknown."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from harness.contract.schema import ASSUMED, PER_JOINT, Contract
from harness.errors import SetupError, unknown

Values = dict[str, Any]
"""The keys of a native contract, not yet checked. Any value may be `Assumed` or `Unknown`."""

BLANK = "???"
"""How a draft marks what its user must fill in."""
SECTIONS = ("robot", "observation", "sensors", "action", "commands", "claims", "navigation", "torque_speed", "verify")
REQUIRED = {
    "control_hz": "control_hz: 50",
    "joints": "joints: [NAME, ...]",
    "default_pose": "default_pose: {'*': 0, '*knee*': 0.3}",
    "kp": "kp: {'*': 40, '*knee*': 150}",
    "kd": "kd: 1",
    "observation.terms": "observation: {terms: [angular_velocity, gravity, ...]}",
    "action.scale": "action: {scale: 0.25}",
}
"""The keys that have no default, each with an example."""


@dataclass(frozen=True)
class Assumed:
    """A value that the file does not state, but its format implies."""

    value: Any
    why: str


@dataclass(frozen=True)
class Unknown:
    """A value that only the user can give. The run stops unless another source has it."""

    why: str
    name: str = ""
    """What the file calls it, for a term."""


@dataclass(frozen=True)
class Partial:
    """Values by dotted key, such as `kp` and `action.scale`, each with its source."""

    values: Values = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, nested: Mapping[str, Any], source: str) -> Partial:
        made = cls()
        for name, section in nested.items():
            is_section = name in SECTIONS and isinstance(section, dict)
            for key, value in (
                {f"{name}.{k}": v for k, v in section.items()} if is_section else {name: section}
            ).items():
                assumed = isinstance(value, Assumed)
                made.values[str(key)] = value.value if assumed else value
                made.sources[str(key)] = ASSUMED + value.why if assumed else source
        return made

    def nested(self) -> Values:
        values: Values = {}
        for key, value in self.values.items():
            section, _, inner = key.partition(".")
            if inner and section in SECTIONS:
                values.setdefault(section, {})[inner] = value
            else:
                values[key] = value
        return values

    def states(self, key: str) -> bool:
        """Whether a file gives this value."""
        value = self.values.get(key)
        return value is not None and not any(_unknowns(value, key)) and not self.sources[key].startswith(ASSUMED)

    def only(self, keys: set[str]) -> Partial:
        kept = [key for key in self.values if key in keys]
        return Partial({key: self.values[key] for key in kept}, {key: self.sources[key] for key in kept})

    def under(self, upper: Partial) -> Partial:
        """With another's values on top. A mapping changes only the joints, terms or keys that it names."""
        values, sources = dict(self.values), dict(self.sources)
        for key, value in upper.values.items():
            if value == BLANK and key in values:  # a draft that has since been given a preset
                continue
            for replaced in [old for old in values if old.startswith(f"{key}.") or key.startswith(f"{old}.")]:
                del values[replaced], sources[replaced]
            lower, source = values.get(key), upper.sources[key]
            if isinstance(value, dict) and lower is not None and not isinstance(lower, Unknown):
                value = self._patched(key, lower, value, source)
                source = " and ".join(dict.fromkeys([source, sources[key]]))
            values[key], sources[key] = value, source
        return replace(self, values=values, sources=sources)

    def unknowns(self) -> dict[str, str]:
        """What keeps this from being a contract: each key, and what to do about it."""
        absent = [key for key in REQUIRED if key not in self.values and key.partition(".")[0] not in self.values]
        found = {path: why for key, value in self.values.items() for path, why in _unknowns(value, key)}
        return found | {key: f"no file gives it. For example `{REQUIRED[key]}`." for key in absent}

    def misspelt(self) -> Iterator[str]:
        valid = [name for name, info in Contract.model_fields.items() if not info.exclude]
        return (unknown("key", key, ["extends", *valid]) for key in self.nested() if key not in valid)

    def _patched(self, key: str, lower: Any, upper: Values, source: str) -> Any:
        if key == "observation.terms" and isinstance(lower, list):
            return _patched_terms(lower, upper, source)
        if key in PER_JOINT:
            joints, is_range = self.values.get("joints"), key.endswith("clip")
            if isinstance(lower, list) and isinstance(joints, list) and len(lower) == len(joints) and not is_range:
                lower = dict(zip(map(str, joints), lower, strict=True))
            by_name = lower if isinstance(lower, dict) else {"*": lower}
            kept = [name for name in by_name if not any(fnmatchcase(str(name), str(new)) for new in upper)]
            return {name: by_name[name] for name in kept} | upper
        if key == "sensors.lidars" and isinstance(lower, dict):
            edits = {name: new for name, new in upper.items() if isinstance(new, dict)}
            patched = {name: self._patched(name, lower.get(name), new, source) for name, new in edits.items()}
            return {name: lidar for name, lidar in (lower | upper | patched).items() if lidar is not None}
        return lower | upper if isinstance(lower, dict) else upper


def _label(term: Any) -> str:
    name = term.get("term") if isinstance(term, dict) else term
    return name.name if isinstance(name, Unknown) else str(name)


def _patched_terms(terms: list[Any], patches: Values, source: str) -> list[Any]:
    labels = [_label(term) for term in terms]
    for label in patches:
        if label not in labels:
            raise SetupError(f"{source}: observation.terms: {unknown('term', str(label), labels)}")

    def whole(term: Any) -> Values:
        return term if isinstance(term, dict) else {"term": term}

    return [whole(term) | whole(patches.get(label, {})) for label, term in zip(labels, terms, strict=True)]


def _unknowns(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Unknown):
        yield path, value.why
    elif isinstance(value, str) and value == BLANK:
        yield path, f"it is still {BLANK}."
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _unknowns(inner, path if key == "term" else f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _unknowns(inner, f"{path}.{_label(inner)}" if isinstance(inner, dict) else path)
