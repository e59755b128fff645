"""pytest picks its config file before it knows our options, and can take `--policy PATH` for a test path."""

import os
from pathlib import Path

import pytest

from harness.errors import SetupError

CONFIG_SECTIONS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), b""),
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}


def check_config_file(config: pytest.Config) -> None:
    """Refuse to run with any other config than the one nearest to the real test paths."""
    if config.option.inifilename:
        return
    here = config.invocation_params.dir
    tests = [os.path.abspath(here / path.partition("::")[0]) for path in config.option.file_or_dir]  # noqa: PTH100
    nearest = _nearest_config(Path(os.path.commonpath(tests)) if tests else here)
    chosen = config.inipath if config.inipath and configures_pytest(config.inipath) else None
    if chosen != nearest and (nearest or len(tests) < 2):
        raise SetupError(
            f"pytest took a path after an option for a test path, and so read {chosen or 'no config file'} in "
            f"place of {nearest or 'none'}. Join options to their paths with `=`, as in --policy=PATH."
        )


def _nearest_config(start: Path) -> Path | None:
    candidates = (folder / name for folder in (start, *start.parents) for name in CONFIG_SECTIONS)
    return next(filter(configures_pytest, candidates), None)


def configures_pytest(path: Path) -> bool:
    return path.is_file() and CONFIG_SECTIONS.get(path.name, b"") in path.read_bytes()
