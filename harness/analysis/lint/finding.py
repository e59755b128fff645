"""What a lint rule reports."""

from collections.abc import Sequence
from dataclasses import dataclass

MOST_NAMED = 4


@dataclass(frozen=True)
class Finding:
    text: str
    """What is wrong, and how to fix it."""
    stops: bool = False
    """Whether trials would be meaningless."""


def some(names: Sequence[str]) -> str:
    """A list short enough for a sentence."""
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
