"""Faults that show before any trial."""

from harness.analysis.lint import grid, joints, model, network
from harness.analysis.lint.finding import Finding
from harness.errors import SetupError
from harness.rollout import Subject

RULES = (
    joints.implausible_gains,
    joints.asymmetry,
    joints.pose_outside_limits,
    model.pose_inside_floor,
    model.unstable_pd,
    model.missing_armature,
    model.damped_base,
    model.untouchable_body,
    network.changed_weights,
    network.missing_references,
    network.degenerate_normaliser,
    network.unmeasurable_inputs,
    grid.swapped_grid_axes,
)


def findings(subject: Subject) -> list[Finding]:
    """Everything that the readers and the rules notice, for the policy and its companion."""
    found = [Finding(warning) for warning in subject.contract.warnings]
    found += [finding for rule in RULES for finding in rule(subject)]
    if subject.companion:
        own = [finding for finding in findings(subject.companion) if finding not in found]
        found += [Finding(f"In the companion: {finding.text}", finding.stops) for finding in own]
    return found


def lint(subject: Subject) -> list[str]:
    """Warnings, each with how to fix it. A finding that must stop the run raises `SetupError`."""
    found = findings(subject)
    if stopping := [finding.text for finding in found if finding.stops]:
        raise SetupError("\n".join(stopping))
    return [finding.text for finding in found]


__all__ = ["Finding", "findings", "lint"]
