"""Gazebo with its default physics, DART, stepped in lock-step in a process of its own."""

import numpy as np

from harness.engines.gazebo.armature import Armature
from harness.engines.gazebo.environment import installed_version
from harness.engines.gazebo.remote import RemoteWorld
from harness.engines.masks import collision_masks
from harness.engines.simulation import Simulation, TorqueEngine
from harness.engines.world import World
from harness.robot import Robot
from harness.robot.kinematics import at_rest

MASK_BITS = 16
EMULATED_ARMATURE = "Armature is emulated, by more inertia in the links and a correction to the torques."


class Gazebo(TorqueEngine):
    package = "gz-sim"
    install = "harness engines --install gazebo"
    batch_size = 4
    step_cost = 30.0
    known_failures = {
        "diagonal_friction": "Friction is limited along each of the world's axes, so it is 41% more between them.",
        "spinning_friction": "Friction against spinning (`condim` over 3).",
        "armature_against_friction": EMULATED_ARMATURE,
        "link_inertia": EMULATED_ARMATURE,
    }

    @classmethod
    def version(cls) -> str:
        if (version := installed_version()) is None:
            raise cls.missing()
        return version

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        masks, armature = collision_masks(robot, MASK_BITS), robot.joint_values("armature")
        pose = at_rest(np.zeros(len(armature)))
        error = Armature(robot, robot.links, armature, pose).error(pose.joint_pos)
        has_meshes = any(shape.kind in ("mesh", "ellipsoid") for shape in masks.shapes)
        gaps = {
            f"Armature: in the step of an impact, joint accelerations are off by {error:.0%}.": armature.any(),
            "Meshes and ellipsoids have no restitution, and the friction of the roughest shape, up to 1.": has_meshes,
        }
        return [*super().not_honoured(robot), *(gap for gap, applies in gaps.items() if applies), *masks.gaps()]

    def _simulation(self, world: World) -> Simulation:
        return RemoteWorld(self.robot, self.physics, world, collision_masks(self.robot, MASK_BITS))
