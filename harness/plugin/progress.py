"""Show that a long wait for trials is getting somewhere."""

import time
from collections.abc import Sequence

import pytest

from harness.execution.runner import Request, Runner

LOG_INTERVAL = 30.0


class Progress:
    """A terminal gets a counter after the cursor; a log gets a line every half minute."""

    def __init__(self, config: pytest.Config, runner: Runner) -> None:
        self._terminal: pytest.TerminalReporter | None = config.pluginmanager.get_plugin("terminalreporter")
        self._runner = runner
        self._started = self._logged = time.monotonic()

    def wait(self, requests: Sequence[Request] | None) -> None:
        while not self._runner.wait(requests, timeout=0.5):
            if self._terminal is None:
                continue
            if self._terminal.isatty():
                self._write(f"\x1b7\x1b[?7l [{self._status()}]\x1b[K\x1b[?7h\x1b8")  # no wrapping; cursor stays
            elif time.monotonic() - self._logged > LOG_INTERVAL:
                self._logged = time.monotonic()
                self._terminal.write_line(f"[{self._status()}]")
        if self._terminal and self._terminal.isatty():
            self._write("\x1b[K")

    def _status(self) -> str:
        done, total, share = self._runner.progress()
        left = f", about {(time.monotonic() - self._started) * (1 - share) / share:.0f} s left" if share > 0.05 else ""
        return f"{done} of {total} trials{left}"

    @staticmethod
    def _write(codes: str) -> None:
        print(codes, end="", flush=True)  # past pytest's writer, which would count them as columns
