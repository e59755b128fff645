"""The results of an analysis, kept in a run's folder so that its report shows them."""

from typing import ClassVar, Self

from harness.errors import SetupError
from harness.files import read_bytes, write_atomically
from harness.results import RunFolder
from harness.results.record import Record
from harness.rollout import Subject

MAX_BYTES = 50_000_000


class Attachment(Record):
    name: ClassVar[str]

    format: int = 1

    def attach(self, folder: RunFolder, part: str = "all") -> None:
        """Replace the run's attachment of this kind, or one part of it."""
        try:
            folder.attachments.mkdir(parents=True, exist_ok=True)
            write_atomically(folder.attachments / f"{self.name}.{part}.json", self.model_dump_json().encode())
        except OSError as error:
            raise SetupError(f"{folder.attachments}: cannot write there: {error.strerror}.") from None

    @classmethod
    def attached(cls, folder: RunFolder) -> list[Self]:
        found = []
        for path in sorted(folder.attachments.glob(f"{cls.name}.*.json")):
            try:
                found.append(cls.model_validate_json(read_bytes(path, cls.name, MAX_BYTES)))
            except ValueError:
                raise SetupError(f"{path}: not what this release saves as its {cls.name}. Delete it.") from None
        return found


def check_is_about(folder: RunFolder, subject: Subject) -> None:
    """A report must not show one policy's analysis under another's name."""
    theirs = folder.read().provenance.hashes
    ours = {"policy": subject.network.digest, "contract": subject.contract.digest, "robot": subject.robot.digest}
    if differing := [name for name, digest in ours.items() if theirs[name] != digest]:
        raise SetupError(f"{folder.path} is a run of another {' and '.join(differing)}. Name a run of this one.")
