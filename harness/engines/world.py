"""What one trial's physics is made of."""

from dataclasses import dataclass, field, replace

import numpy as np

from harness.errors import SetupError
from harness.frames import Array
from harness.robot import Link, Robot, Shape
from harness.scenario import Terrain, Variations


@dataclass(frozen=True)
class World:
    """A terrain and the variations that touch the physics. Every engine applies them through this class."""

    terrain: Terrain = field(default_factory=Terrain)
    variations: Variations[float] = field(default_factory=Variations)

    def links(self, robot: Robot) -> list[Link]:
        """The robot's links with this trial's masses."""
        varied = self.variations
        base, *limbs = (_scaled(link, varied.mass_scale) for link in robot.links)
        base = _scaled(base, varied.base_mass_scale)
        if base.mass + varied.payload <= 0:
            raise SetupError(f"a payload of {varied.payload:g} kg leaves no mass in a base of {base.mass:g} kg.")
        shift = np.array([varied.com_x, varied.com_y, varied.com_z])
        return [replace(base, mass=base.mass + varied.payload, com=base.com + shift), *limbs]

    def armature(self, robot: Robot) -> Array:
        return robot.joint_values("armature") * self.variations.armature_scale

    def friction(self, shape: Shape) -> tuple[float, float]:
        """A shape's sliding and spinning friction against the ground. They keep their ratio."""
        own, wanted = shape.friction or 0.0, self.variations.friction
        if wanted is None:
            return own, shape.spin_friction
        return wanted, shape.spin_friction * wanted / own if own else 0.0


def _scaled(link: Link, scale: float) -> Link:
    return replace(link, mass=link.mass * scale, inertia=link.inertia * scale)
