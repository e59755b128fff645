"""The person beside the robot."""

import os
import select
import termios
from pathlib import Path

from harness.errors import SetupError

CONSENT = "arm"


class Attendant:
    """Nobody. The harness's own simulator works its own hoist, so every request counts as met."""

    def confirm(self, warning: str) -> None:
        """Return only if the robot may be armed."""

    def ask(self, request: str) -> None:
        """Make a request, without waiting for it to be met."""

    def has_answered(self) -> bool:
        return True

    def close(self) -> None: ...


class Terminal(Attendant):
    """Talks through the terminal itself, so that no pipe, script or CI job can answer for a person."""

    def __init__(self, device: Path = Path("/dev/tty")) -> None:
        try:
            self._terminal = os.open(device, os.O_RDWR | os.O_NOCTTY)
        except OSError:
            raise SetupError("arming this rig needs an operator at a terminal, and there is none.") from None

    def confirm(self, warning: str) -> None:
        self._say(f"{warning}\nType {CONSENT} to go on: ")
        if os.read(self._terminal, 1024).strip() != CONSENT.encode():
            raise SetupError("the operator did not confirm, so nothing was sent.")

    def ask(self, request: str) -> None:
        self._say(f"{request} [Enter] ")

    def has_answered(self) -> bool:
        if not select.select([self._terminal], [], [], 0)[0]:
            return False
        if not os.read(self._terminal, 1024):  # Ctrl-D, or the terminal has gone
            raise KeyboardInterrupt
        return True

    def close(self) -> None:
        os.close(self._terminal)

    def _say(self, text: str) -> None:
        termios.tcflush(self._terminal, termios.TCIFLUSH)  # an early Enter must not start the next step
        os.write(self._terminal, f"\n{text}".encode())
