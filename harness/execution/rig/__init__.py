"""Trials in real time: the harness drives a robot, or plays one for the user's deploy program."""

from harness.execution.rig.driver import Driver
from harness.execution.rig.fit import brief_of, cannot_run
from harness.execution.rig.program import ProgramBench
from harness.hardware.rigfile import Rig, read_rig
from harness.rollout import Subject

__all__ = ["Driver", "ProgramBench", "Rig", "brief_of", "cannot_run", "open_rig", "read_rig"]


def open_rig(subject: Subject, rig: Rig, armed: bool = False) -> Driver | ProgramBench:
    """A context manager whose `run(trial, path)` saves and returns one trace."""
    return ProgramBench(subject, rig) if rig.program else Driver(subject, rig, armed)
