"""The fitted robot as the YAML that `--robot` accepts."""

import json
import os
from pathlib import Path

from harness.analysis.identification.fit import Estimate, Fit
from harness.analysis.identification.parameters import KINDS
from harness.resources import built_in_robots
from harness.robot import RobotSpec


def overlay_text(fit: Fit, spec: RobotSpec, folder: Path) -> str:
    """For a file in `folder`. `spec` is the robot that was fitted. Names are JSON strings, which YAML reads."""
    estimates = {(each.key, each.joint): each for each in fit.estimates}
    stated = spec.model_dump(mode="json", exclude_none=True, exclude={"delay", *(kind.key for kind in KINDS)})
    if spec.file:
        names = {path: name for name, path in built_in_robots().items()}
        stated["file"] = names.get(spec.file) or os.path.relpath(spec.file.resolve(), folder.resolve())
    lines = [
        "# Written by `harness log fit`. On the part of the recording that the fit never saw, the position error",
        f"# went from {fit.error_before:.3g} to {fit.error_after:.3g} rad. Undetermined values hold only as a set.",
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in stated.items()),
        f"delay: {_value(fit.robot.delay, estimates['delay', None])}",
    ]
    for kind in KINDS:
        lines.append(f"{kind.key}:")
        for joint in fit.robot.joints:
            value = _value(getattr(joint, kind.attribute), estimates.get((kind.key, joint.name)))
            lines.append(f"  {json.dumps(joint.name, ensure_ascii=False)}: {value}")
    return "\n".join(lines) + "\n"


def _value(value: float, estimate: Estimate | None) -> str:
    if estimate is None:
        return f"{value:.6g}  # not fitted"
    return f"{round(value, 7):.4g}  # +-{estimate.margin:.2g}" + ", undetermined" * (not estimate.is_determined)
