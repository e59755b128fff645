"""Spare the garbage collector from searching modules and plans, which would take a fifth of a short run."""

import atexit
import gc

import pytest


class PausedCollector:
    """It rests from when the gate starts to load until the first test."""

    def __init__(self, config: pytest.Config) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()
        config.add_cleanup(self._restore)
        atexit.register(gc.freeze)

    def pytest_runtest_logstart(self) -> None:
        if self._was_enabled and not gc.isenabled():
            gc.freeze()
            gc.enable()

    def _restore(self) -> None:
        gc.unfreeze()
        if self._was_enabled:
            gc.enable()
