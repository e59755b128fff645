"""Faults that show before any trial."""

from harness.rollout import Subject


def lint(subject: Subject) -> list[str]:
    """Warnings, each with how to fix it. A finding that must stop the run raises `SetupError`."""
    if subject.robot.base_is_damped:
        return [
            "The robot's file gives the floating base armature, damping or friction, probably through "
            "`<default><joint>`. Use `<freejoint>` for the base."
        ]
    return []
