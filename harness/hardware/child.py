"""A function in a process and session of its own, which Ctrl-C and its parent's death do not reach."""

import os
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from harness.errors import HarnessError

START_SECONDS = 120.0


class Child:
    """Runs `main(connection, *arguments)`, which sends None once it is ready, or an error to raise here."""

    def __init__(self, main: Callable[..., None], *arguments: Any) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self.pid = self._process.pid
        try:
            self.connection.send((main, arguments))
            if not self.connection.poll(START_SECONDS):
                raise TimeoutError
            if error := self.connection.recv():
                raise error
        except BaseException as error:
            self.kill()
            if isinstance(error, EOFError | OSError):
                raise HarnessError(f"the process of {main.__module__} did not start.") from None
            raise

    def close(self, timeout: float) -> None:
        """Hang up, and give it this long to finish."""
        self.connection.close()
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.wait()


if __name__ == "__main__":
    parent = Connection(int(sys.argv[1]))
    function, given = parent.recv()
    function(parent, *given)
