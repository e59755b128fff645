"""The settings file: a project's own limits, waivers and regression margins."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import NonNegativeFloat, StringConstraints, model_validator

from harness.errors import SetupError, unknown
from harness.files import Schema, is_there, read_yaml, validate

DEFAULT_NAME = "harness.yaml"

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=3)]


class Override(Schema):
    """Levels that are not given keep their defaults; `null` turns one off."""

    fail: float | None = None
    warn: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"fail": value if value is not None else "nothing"}


class Settings(Schema):
    limits: dict[str, Override] = {}
    waivers: dict[str, Reason] = {}
    """By a limit's name, a test's name, or a test's name and engine as `test_name[engine]`."""
    margins: dict[str, NonNegativeFloat] = {}
    """By metric: the worsening against a baseline that is tolerated, in the metric's unit."""
    recordings: tuple[Path, ...] = ()
    """From the real robot: mappings or imported traces, relative to the settings file."""

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, data: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in data.items() if value is not None}

    @property
    def digest(self) -> str:
        return sha256(self.model_dump_json(exclude_unset=True).encode()).hexdigest()

    def waiver(self, *names: str | None) -> str | None:
        """The reason why any of these is waived."""
        return next((why for key, why in self.waivers.items() if any(_fits(name, key) for name in names)), None)

    def check_names(self, limits: Collection[str], tests: Collection[str], metrics: Collection[str]) -> None:
        """A misspelt entry would do nothing, so it is an error."""
        for kind, keys, valid in (("limit", self.limits, limits), ("metric", self.margins, metrics)):
            for key in keys:
                if key not in valid:
                    raise SetupError(unknown(kind, key, sorted(valid)))
        for key in self.waivers:
            if not any(_fits(name, key.partition("[")[0]) for name in (*limits, *tests)):
                raise SetupError(unknown("test or limit to waive", key, sorted({*limits, *tests})))


def _fits(name: str | None, key: str) -> bool:
    return name is not None and fnmatchcase(name, key.replace("[", "[[]"))


def find_settings(given: Path | None, root: Path) -> Settings:
    """The given file, or else `harness.yaml` in the project's root if there is one."""
    path = given or root / DEFAULT_NAME
    if given is None and not is_there(path):
        return Settings()
    settings = validate(Settings, read_yaml(path, "settings file", may_be_empty=True), path)
    recordings = tuple(path.parent.absolute() / each for each in settings.recordings)
    return settings.model_copy(update={"recordings": recordings}) if recordings else settings
