"""A run's folder."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from harness.errors import SetupError
from harness.files import read_bytes, validate, write_atomically
from harness.results.record import FORMAT, Run
from harness.trace import Trace, read_trace

MAX_RESULTS_BYTES = 500_000_000
ROOM_BYTES = 8_000_000
OWN_FILES = ("results.json", "report.html", "summary.md", "trials.csv", "robot.xml", "contract.yaml")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def fresh(cls, parent: Path, policy: Path) -> RunFolder:
        """A name that no other run has, even one started in the same second."""
        return cls(parent / f"{datetime.now():%Y%m%d-%H%M%S}-{policy.stem}-{secrets.token_hex(2)}")

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def robot(self) -> Path:
        """The robot as it was simulated; `harness.robot.compiled.describe` reads it."""
        return self.path / "robot.xml"

    @property
    def contract(self) -> Path:
        return self.path / "contract.yaml"

    @property
    def traces(self) -> Path:
        return self.path / "traces"

    @property
    def attachments(self) -> Path:
        """Margins, audits and the like, as JSON."""
        return self.path / "analysis"

    def trace_path(self, trial: str) -> Path:
        return self.traces / f"{trial}.npz"

    def trace(self, trial: str) -> Trace:
        return read_trace(self.trace_path(trial))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it: they would take each other's traces for their own."""
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as lock:
            try:
                from fcntl import LOCK_EX, LOCK_NB, flock

                lock.callback(os.close, descriptor := os.open(self.path, os.O_RDONLY))
                flock(descriptor, LOCK_EX | LOCK_NB)
            except BlockingIOError:
                raise SetupError(f"another run is writing to {self.path}. Name another folder.") from None
            except ImportError, OSError:
                pass  # there are no locks here
            yield

    def prepare(self, run: Run | None = None) -> None:
        """Make the folder, for this run. An earlier run in it is replaced; anyone else's files never are."""
        with self._writing():
            found = [path for name in OWN_FILES if (path := self.path / name).exists()]
            found += [*self.traces.glob("*.npz"), *self.attachments.glob("*.*.json")]
            if found and not self._holds_a_run():
                raise SetupError(
                    f"{self.path} holds {found[0].name} but no run, so it is left alone. Name another folder."
                )
            self.traces.mkdir(parents=True, exist_ok=True)
            if run:
                self.write(run)  # first, so that the earlier run stays whole if nothing can be written
            for path in found:
                if path != self.results:
                    path.unlink()

    @contextmanager
    def room_kept(self) -> Iterator[None]:
        """Hold some of the disk, so that the results still fit if the traces fill the rest."""
        noise = os.urandom(1 << 17)  # zeros take no room where the file system compresses
        with self._writing():
            size = min(ROOM_BYTES, shutil.disk_usage(self.path).free // 4)
            ballast = TemporaryFile(buffering=0, dir=self.path)  # noqa: SIM115
        with ballast:
            with suppress(OSError):  # as under a quota, which leaves less
                for _ in range(size // len(noise)):
                    ballast.write(noise)
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(f"{self.path}: cannot write the run there: {error.strerror}.") from None

    def _holds_a_run(self) -> bool:
        try:
            return {"format", "verdict", "provenance"} <= self._data().keys()
        except SetupError:
            return False

    def mark_latest(self) -> None:
        """Point `latest`, beside the folder, at it, where the file system has links."""
        link = self.path.with_name(f".latest-{self.path.name}")
        with suppress(OSError):
            link.symlink_to(self.path.name)
            link.replace(self.path.with_name("latest"))
        with suppress(OSError):
            link.unlink()

    def write(self, run: Run) -> None:
        write_atomically(self.results, run.model_dump_json().encode())

    def _data(self) -> dict[str, Any]:
        try:
            data = json.loads(read_bytes(self.results, "saved run", MAX_RESULTS_BYTES))
            return {**data, "format": int(data["format"])}
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise SetupError(f"{self.results}: not a saved run: {error!r:.200}") from None

    def read(self) -> Run:
        data = self._data()
        if (version := data["format"]) > FORMAT:
            raise SetupError(
                f"{self.results}: run format {version} is newer than this release reads ({FORMAT}). Upgrade."
            )
        run = validate(Run, data, self.results)
        if lost := {"policy", "contract", "robot"} - run.provenance.hashes.keys():
            raise SetupError(f"{self.results}: the hash of the {min(lost)} is missing.")
        return run


def open_run(path: Path | str) -> RunFolder:
    """The folder of a run, given itself or its `results.json`."""
    path = Path(path)
    return RunFolder(path.parent if path.name == "results.json" else path)


def load_run(path: Path | str) -> Run:
    return open_run(path).read()
