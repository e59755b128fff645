"""Keep pytest from rewriting the harness's own modules."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder

import pytest


class _AsInstalled:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("harness.") else None


def import_as_installed(config: pytest.Config) -> None:
    """pytest compiles every module of a plugin's package anew for its asserts, in each fresh CI job."""
    sys.meta_path.insert(0, finder := _AsInstalled())
    config.add_cleanup(partial(sys.meta_path.remove, finder))
