"""The gap between a recording and one engine, as it is printed, gated and saved."""

from typing import Literal

from harness.analysis.attachments import Attachment
from harness.results.record import Record

FIGURES = (
    *("position_error", "worst_position_error", "torque_error", "torque_gap", "path_deviation", "contact_gap"),
    *("phase_portrait_gap", "spectrum_gap", "estimated_delay", "delay_by_torque"),
)

Mode = Literal["targets", "commands"]
"""What the simulation was given: the recorded targets, or a policy and the recorded commands."""
Points = tuple[tuple[float, ...], tuple[float, ...]]


class Figure(Record):
    value: float
    unit: str
    definition: str


class Curve(Record):
    title: str
    note: str
    x: str
    y: str | tuple[str, ...]
    """A label, or the names of rows at 0, 1, 2..."""
    recorded: Points
    simulated: Points


class JointGap(Record):
    name: str
    position: float
    torque: float | None


class Gap(Attachment):
    name = "recording"

    recording: str
    engine: str
    mode: Mode
    seconds: float
    """How much was compared."""
    recorded_seconds: float
    figures: dict[str, Figure]
    """Only those that the recording has the channels for."""
    joints: tuple[JointGap, ...]
    first_divergence: str | None
    ended_early: str | None = None
    """When and how the policy failed in simulation, if it did."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    curves: tuple[Curve, ...]
