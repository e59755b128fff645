"""Whether pytest was asked for the whole suite."""

from collections.abc import Sequence
from pathlib import Path

import pytest

from harness import metrics
from harness.metrics import Metric
from harness.results import Limit
from harness.results.settings import Settings


def left_out(config: pytest.Config, files: set[Path], collected: Sequence[pytest.Item]) -> list[str]:
    """How the command line kept tests from being collected at all."""
    folders = {item.path.parent for item in collected}
    beside = {path for folder in folders for name in config.getini("python_files") for path in folder.glob(name)}
    reasons = (
        [f"not collected: {', '.join(sorted(path.name for path in missing))}"] if (missing := beside - files) else []
    )
    if any("::" in argument for argument in config.args) or config.getoption("lf", False):
        reasons.append("only some tests were selected")
    return reasons


def check_settings(settings: Settings, items: Sequence[pytest.Item]) -> None:
    """Hold the settings file to the names in a whole suite."""
    tests = [item for item in items if isinstance(item, pytest.Function)]
    values = [value for module in {metrics, *(test.module for test in tests)} for value in vars(module).values()]
    settings.check_names(
        limits={value.name for value in values if isinstance(value, Limit)},
        tests={test.originalname for test in tests},
        metrics={value.name for value in values if isinstance(value, Metric)},
    )
