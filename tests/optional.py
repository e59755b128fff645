import os
from importlib import import_module

import pytest

from harness.engines import ENGINES
from harness.errors import SetupError


def installed(name):
    """An engine that may be missing on a developer's machine. CI must have them all."""
    try:
        return ENGINES[name]
    except SetupError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


def imported(name):
    """A module of an extra. CI must have them all."""
    return import_module(name) if os.environ.get("CI") else pytest.importorskip(name)
