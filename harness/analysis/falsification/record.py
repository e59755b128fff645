"""What a search found, and the folder of failures that later runs include."""

import re
from dataclasses import asdict
from pathlib import Path

from harness.analysis.attachments import Attachment
from harness.analysis.falsification.wording import ingredients
from harness.errors import SetupError
from harness.files import naming, read_bytes, write_atomically
from harness.resources import ROOT
from harness.results.record import Record
from harness.robot import Robot
from harness.scenario import Scenario, Trial
from harness.trace import Ending

MAX_FAILURE_BYTES = 1_000_000


class Failure(Record):
    trial: Trial
    engine: str
    ending: Ending
    seconds: float
    is_minimal: bool
    """Whether shrinking ran to its end, so that no ingredient can be left out."""
    repeats: tuple[int, int]
    """Failures and trials of the same scenario, with other start poses and noise."""

    @property
    def scenario(self) -> Scenario:
        trial, details = self.trial, asdict(self.trial.variations)
        details["step_divisor"] = trial.step_divisor
        return Scenario(trial.task, seconds=trial.seconds, terrain=trial.terrain, events=trial.events, **details)

    @property
    def summary(self) -> str:
        *others, last = ingredients(self.trial) or ["no disturbance at all"]
        needs = f"{', '.join(others)} and {last}" if others else last
        rest = "nothing else is needed" if self.is_minimal else "the search ended before it was at its simplest"
        failed, of = self.repeats
        what = str(self.ending) if self.ending.startswith("the ") else f"it {self.ending}"
        return (
            f"In {self.engine} {what} at {self.seconds:.2f} s with {needs}; {rest}. "
            f"So did {failed} of {of} trials from other start poses."
        )

    def save(self, folder: Path, robot: Robot) -> Path:
        path = _of_robot(folder, robot) / f"{self.trial.scenario}.json"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, self.model_dump_json(indent=2).encode())
        except OSError as error:
            raise SetupError(f"{path}: cannot save the failure: {error.strerror}.") from None
        return path


class Falsification(Attachment):
    name = "falsification"

    engine: str
    seed: int
    examples: int
    """How many distinct scenarios were simulated, shrinking included."""
    failure: Failure | None

    @property
    def summary(self) -> str:
        if self.failure:
            return self.failure.summary
        return f"In {self.engine} it stayed up in all {self.examples} scenarios that were tried inside its claims."


def failures_folder(suite: Path) -> Path:
    """`failures/` in a project's suite. The packaged suite keeps them under the working folder."""
    is_packaged = ROOT.name == "bundled" and suite.is_relative_to(ROOT)
    return (Path.cwd() / "scenarios" if is_packaged else suite) / "failures"


def saved_failures(folder: Path, robot: Robot) -> dict[str, Scenario]:
    """The scenarios that were saved for this robot, by their files' names."""
    found = {}
    for path in sorted(_of_robot(folder, robot).glob("*.json")):
        content = read_bytes(path, "saved failure", MAX_FAILURE_BYTES)
        with naming(path):
            try:
                found[path.stem] = Failure.model_validate_json(content).scenario
            except ValueError:
                raise SetupError("not a saved failure. Restore it or delete it.") from None
    return found


def _of_robot(folder: Path, robot: Robot) -> Path:
    return folder / re.sub(r"\W+", "_", robot.name)
