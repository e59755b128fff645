"""A run's folder."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harness.errors import SetupError
from harness.files import read_bytes, validate, write_atomically
from harness.results.record import FORMAT, Run
from harness.trace import Trace, read_trace

MAX_RESULTS_BYTES = 500_000_000
OWN_FILES = ("results.json", "report.html", "summary.md", "trials.csv", "robot.xml", "contract.yaml")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def fresh(cls, parent: Path, policy: Path) -> "RunFolder":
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

    def prepare(self) -> None:
        """Make the folder. An earlier run in it is replaced; anyone else's files never are."""
        try:
            found = [path for name in OWN_FILES if (path := self.path / name).exists()]
            found += [*self.traces.glob("*.npz"), *self.attachments.glob("*.*.json")]
            if found and not self._holds_a_run():
                raise SetupError(
                    f"{self.path} holds {found[0].name} but no run, so it is left alone. Name another folder."
                )
            for path in found:
                if path != self.results:  # it is replaced next, and until then marks the folder as ours
                    path.unlink()
            self.traces.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"{self.path}: cannot write the run there: {error.strerror}.") from None

    def _holds_a_run(self) -> bool:
        try:
            return {"format", "verdict", "provenance"} <= set(json.loads(self.results.read_bytes()))
        except (OSError, ValueError, TypeError):
            return False

    def mark_latest(self) -> None:
        """Point `latest`, beside the folder, at it, where the file system has links."""
        link = self.path.with_name(f".latest-{self.path.name}")
        with suppress(OSError):
            link.symlink_to(self.path.name)
            link.replace(self.path.with_name("latest"))
        link.unlink(missing_ok=True)

    def write(self, run: Run) -> None:
        write_atomically(self.results, run.model_dump_json().encode())

    def read(self) -> Run:
        try:
            data = json.loads(read_bytes(self.results, "saved run", MAX_RESULTS_BYTES))
            version = int(data["format"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise SetupError(f"{self.results}: not a saved run: {error!r}") from None
        if version > FORMAT:
            raise SetupError(
                f"{self.results}: run format {version} is newer than this release reads ({FORMAT}). Upgrade."
            )
        return validate(Run, data, self.results)


def open_run(path: Path | str) -> RunFolder:
    """The folder of a run, given itself or its `results.json`."""
    path = Path(path)
    return RunFolder(path.parent if path.name == "results.json" else path)


def load_run(path: Path | str) -> Run:
    return open_run(path).read()
