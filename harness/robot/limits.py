"""MuJoCo compiles models that no robot can be, on which later steps would hang or break."""

import re
from typing import Any

import mujoco
import numpy as np

from harness.errors import SetupError

MOST_BODIES, MOST_GEOMS, MOST_ITERATIONS = 1000, 10_000, 10_000
LARGEST = 1e6
"""In SI units."""


def check_counts(content: bytes) -> None:
    """MuJoCo acts on these two as it parses, before there is a model to measure."""
    for name, count in re.findall(rb"""<(?:replicate|size)\s[^<>]*?\b(count|nkey)\s*=\s*["'](\d{1,30})""", content):
        if int(count) > MOST_GEOMS:
            raise SetupError(f"it has a `{name.decode()}` of {int(count):,}; the limit is {MOST_GEOMS:,}.")


def check_size(spec: mujoco.MjSpec) -> None:
    for name, count, most in (
        ("bodies", len(spec.bodies), MOST_BODIES),
        ("geoms", len(spec.geoms), MOST_GEOMS),
        ("solver iterations", max(spec.option.iterations, spec.option.ls_iterations), MOST_ITERATIONS),
    ):
        if count > most:
            raise SetupError(f"it has {count:,} {name}; the limit is {most:,}.")


def check_values(model: mujoco.MjModel) -> None:
    def joint(dof: int) -> Any:
        return model.joint(model.dof_jntid[dof])

    for name, values, least, owner in (
        ("mass", model.body_mass, 0, model.body),
        ("inertia", model.body_inertia, 0, model.body),
        ("position", model.body_pos, -LARGEST, model.body),
        ("centre of mass", model.body_ipos, -LARGEST, model.body),
        ("armature", model.dof_armature, 0, joint),
    ):
        for place in np.argwhere(~((least <= values) & (values <= LARGEST))).tolist():
            raise SetupError(
                f"the {name} of {owner(place[0]).name} is {values[*place]:g}; it must be from {least:g} to {LARGEST:g}."
            )
