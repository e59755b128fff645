"""Find the files that describe a policy, in it and beside it."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from harness.contract.partial import Values
from harness.contract.readers import READERS, Export, Reader
from harness.errors import SetupError
from harness.files import is_there, read_yaml

FOLDERS = (".", "params", "../params", "../io_descriptors")
MAX_NEIGHBOURS = 200


@dataclass(frozen=True)
class Config:
    """A file in another stack's format."""

    path: Path
    data: Values
    reader: Reader


def recognise(path: Path, data: Values) -> Config | None:
    readers = (READERS[name] for name in READERS.names())
    return next((Config(path, data, reader) for reader in readers if reader.recognises(data)), None)


def contract_path(policy: Path) -> Path:
    """Where the policy's own contract lies, or should: NAME.yaml, unless its exporter took that name."""
    plain, longer = (policy.with_suffix(suffix) for suffix in (".yaml", ".contract.yaml"))
    if is_there(longer) or (plain.exists() and recognise(plain, read_yaml(plain, "contract"))):
        return longer
    return short if not is_there(plain) and is_there(short := policy.with_suffix(".yml")) else plain


def find_configs(export: Export) -> tuple[list[list[Config]], list[str]]:
    """The configs that may be this policy's, a list for each format, best first; and why some files were skipped."""
    configs, problems = [recognise(export.path, dict(export.metadata))], []
    for path in neighbours(export.path):
        try:
            configs.append(recognise(path, read_yaml(path, "config")))
        except SetupError as error:
            problems.append(str(error))
    formats = [[c for c in configs if c and c.reader is READERS[name]] for name in READERS.names()]
    return [own for found in formats if (own := _belonging(found, export.path))], problems


def neighbours(policy: Path) -> list[Path]:
    """The YAML files that lie where a config might."""
    home = policy.parent.resolve()
    paths = [
        path
        for folder in FOLDERS
        for path in sorted((home / folder).glob("*.y*ml"))[:MAX_NEIGHBOURS]
        if not path.name.startswith(".")
    ]
    paths.append(home / "../../deploy_mujoco/configs" / f"{home.name}.yaml")  # unitree_rl_gym's layout
    return list(dict.fromkeys(path.parent.resolve() / path.name for path in paths if path.is_file()))


def _belonging(configs: list[Config], policy: Path) -> list[Config]:
    """Among files of one format, those named for this policy or else naming it; failing that, those of no other."""

    def named(config: Config) -> str:
        return PureWindowsPath(str(config.reader.policy_name(config.data))).stem

    others = {path.stem for suffix in ("onnx", "pt") for path in policy.parent.glob(f"*.{suffix}")}
    return (
        [config for config in configs if config.path.stem == policy.stem]
        or [config for config in configs if named(config) == policy.stem]
        or [config for config in configs if not others & {config.path.stem, named(config)}]
    )
