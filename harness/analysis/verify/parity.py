"""The result of comparing a policy with a reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parity:
    check: str
    passed: bool
    detail: str
    """What was compared or, on failure, the first thing that differs and how."""
