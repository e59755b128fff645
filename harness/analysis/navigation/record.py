"""The table of the goal task, as a run keeps it."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import ClassVar

from harness.analysis.attachments import Attachment
from harness.results.record import Record

FULL = "all sensors"


class Mode(StrEnum):
    """The first three are the paper's."""

    LATENCY = "collision from latency"
    MISSED_GAP = "missed gap"
    BALANCE = "loss of balance"
    COLLISION = "other collision"
    NO_WAY = "found no way"
    STOPPED = "stopped"


class Failure(Record):
    trial: str
    index: int
    mode: Mode
    evidence: str


class Cell(Record):
    engine: str
    terrain: str
    sight: str
    trials: tuple[str, ...]
    failures: tuple[Failure, ...]

    @property
    def successes(self) -> int:
        return len(self.trials) - len(self.failures)

    @property
    def modes(self) -> str:
        counts = Counter(failure.mode for failure in self.failures)
        return ", ".join(f"{mode} ({count})" for mode, count in counts.most_common())


class Navigation(Attachment):
    name: ClassVar[str] = "navigation"

    cells: tuple[Cell, ...]

    @classmethod
    def merged(cls, parts: Iterable[Navigation]) -> Navigation:
        """Tests that share trials count them once."""
        return cls(cells=tuple({cell.trials: cell for part in parts for cell in part.cells}.values()))

    def __str__(self) -> str:
        lines = []
        for cell in self.cells:
            count = f"{cell.successes} of {len(cell.trials)}"
            lines.append(f"{cell.terrain}, {cell.sight}: {count}" + f"; {cell.modes}" * bool(cell.failures))
        return "\n".join(lines)
