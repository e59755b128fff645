"""The catalogue of faults from public reports. An audit plants them, and a diagnosis tries to undo them."""

from harness.analysis.faults import joints, observation, program, sensors
from harness.analysis.faults.change import Change, alike, as_yaml, conduct, patched
from harness.analysis.faults.physics import physics
from harness.rollout import Subject

OF_SIGHT = ("height scan", "height map", "grid")
"""The kinds that level ground can hide."""


def catalogue(subject: Subject) -> list[Change]:
    """Every change that applies to this policy. Some may turn out to change nothing, or be refused."""
    contract = subject.contract
    mounts = [name for name in subject.robot.frames if name in ("base", "torso_link", "torso") or "imu" in name]
    return [
        *observation.history(contract),
        *observation.term_order(contract),
        *observation.scales(contract),
        *observation.options(contract),
        *observation.imu_body(contract, mounts),
        *sensors.layout(contract),
        *program.in_the_program(subject),
        *joints.joint_order(subject),
        *joints.gains(subject),
        *joints.default_pose(subject),
        *joints.action(subject),
        *joints.timing(subject),
        *program.in_the_export(subject),
    ]


def faults(subject: Subject) -> list[Change]:
    """The few of each kind that an audit plants."""
    return [change for change in catalogue(subject) if change.typical]


__all__ = ["OF_SIGHT", "Change", "alike", "as_yaml", "catalogue", "conduct", "faults", "patched", "physics"]
