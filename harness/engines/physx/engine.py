"""PhysX on the CPU, through SAPIEN."""

import warnings

from harness.engines.masks import collision_masks
from harness.engines.simulation import Simulation, TorqueEngine
from harness.engines.world import World
from harness.robot import Robot

MASK_BITS = 32


class PhysX(TorqueEngine):
    package = "sapien"
    install = "pip install 'legged-harness[physx]'"
    batch_size = 16
    step_cost = 5.0
    most_links = 64
    known_failures = {
        "implicit_pd": "With `pd: implicit`, PhysX's own drive acts in four substeps, as it does in Isaac."
    }

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        kinds = {shape.kind for shape in collision_masks(robot, MASK_BITS).shapes}
        gaps = {
            "Meshes and ellipsoids are hulls of at most 255 corners.": bool(kinds & {"mesh", "ellipsoid"}),
            "Cylinders have 32 sides.": "cylinder" in kinds,
            "With `pd: implicit`, joints creep under a torque that their dry friction should hold.": any(
                joint.friction for joint in robot.joints
            ),
        }
        own = [gap for gap, applies in gaps.items() if applies]
        return [*super().not_honoured(robot), *own, *collision_masks(robot, MASK_BITS).gaps()]

    def _simulation(self, world: World) -> Simulation:
        with warnings.catch_warnings(action="ignore"):  # SAPIEN looks for Vulkan, which only its renderer needs
            from harness.engines.physx.scene import Scene

        return Scene(self.robot, self.physics, world, collision_masks(self.robot, MASK_BITS))
