"""The process that runs Gazebo. It takes seconds to start, so all the trials of one Python process share it."""

import atexit
import pickle
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import shorten
from typing import Any, ClassVar

from harness.engines.gazebo.environment import prefix
from harness.errors import SimulationError

SERVER = Path(__file__).with_name("server")
START_SECONDS, LOAD_SECONDS, STEP_SECONDS = 60.0, 20.0, 5.0
"""How long an answer may take before the process counts as hung."""
MOST_QUOTED = 600
MOST_LOADS = 32
"""Gazebo keeps several megabytes of each world that it has loaded, so a process retires after this many."""


class Process:
    _shared: ClassVar[Process | None] = None

    def __init__(self, script: Path = SERVER / "serve.py") -> None:
        self._socket, theirs = socket.socketpair()
        self._stream = self._socket.makefile("rwb")
        self._log = TemporaryFile(buffering=0)  # noqa: SIM115
        self._loaded: set[int] = set()
        self._loads = 0
        with theirs:
            self.child = subprocess.Popen(
                [prefix() / "bin" / "python", "-B", "-s", script, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=_variables(),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                process_group=0,  # the harness decides what Ctrl-C does
            )
        atexit.register(self.stop)
        self.call("start", str(SERVER / "empty.sdf"), seconds=START_SECONDS)

    @classmethod
    def shared(cls) -> Process:
        if cls._shared is None or not cls._shared.is_alive:
            cls._shared = cls()
        return cls._shared

    @property
    def is_alive(self) -> bool:
        return self.child.poll() is None

    def call(self, method: str, *arguments: object, seconds: float | None = None) -> Any:
        """Call a method of the server's `Worlds`. If that fails, the process is stopped."""
        seconds = seconds or STEP_SECONDS
        try:
            self._socket.settimeout(seconds)
            pickle.dump((method, arguments), self._stream)
            self._stream.flush()
            return pickle.load(self._stream)
        except TimeoutError:
            raise self._failure(f"Gazebo gave no answer in {seconds:g} s") from None
        except OSError, EOFError, ValueError, pickle.UnpicklingError:
            raise self._failure("Gazebo's process died") from None
        except BaseException:  # after Ctrl-C, the next call would get this one's answer
            self.stop()
            raise

    def load(self, *arguments: object) -> int:
        """Load a world, and return its key."""
        self._loads += 1
        self._loaded.add(self._loads)
        self.call("load", self._loads, *arguments, seconds=LOAD_SECONDS)
        return self._loads

    def unload(self, key: int) -> None:
        self._loaded.remove(key)
        if self._loads >= MOST_LOADS and not self._loaded:
            self.stop()
        elif self.is_alive:
            with suppress(SimulationError):  # the trial's results are in, and the next gets a new process
                self.call("unload", key)

    @contextmanager
    def watching_the_log(self) -> Iterator[None]:
        """Gazebo logs what it could not load, and carries on without it."""
        self._log.seek(0)
        self._log.truncate()
        yield
        if "[error]" in self._said():
            raise self._failure("Gazebo reported an error")

    def _said(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def _failure(self, what: str) -> SimulationError:
        self.stop()
        said = shorten(self._said(), MOST_QUOTED)
        return SimulationError(f"{what}: {said}" if said else f"{what}.")

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self.child.kill()
        self.child.wait()
        self._socket.close()
        with suppress(OSError):
            self._stream.close()


def _variables() -> dict[str, str]:
    """None of the user's, so that no other Gazebo's plugins, models, relays or servers come in."""
    return {
        "OPENBLAS_NUM_THREADS": "1",
        "GZ_IP": "127.0.0.1",
        "GZ_SIM_SERVER_CONFIG_PATH": str(SERVER / "no-plugins.config"),
        "HOME": str(Path.home()),
    }
