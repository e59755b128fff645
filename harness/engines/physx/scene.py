"""One trial in a PhysX scene of its own. Each link's frame is its inertial frame."""

from typing import Any

import numpy as np
import sapien
from sapien import Pose, physx

from harness import frames
from harness.engines.base import Physics
from harness.engines.drive import Drive
from harness.engines.masks import Masks
from harness.engines.physx.contacts import ContactForces
from harness.engines.physx.implicit import ImplicitDrive
from harness.engines.physx.shapes import in_inertial_frame, link_collider, terrain_colliders
from harness.engines.simulation import SteppedSimulation
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Joint, Link, Robot, State
from harness.robot.kinematics import Motion

POSITION_ITERATIONS, VELOCITY_ITERATIONS = 4, 1
"""Of the TGS solver. Without a velocity iteration, landings gain energy."""
BOUNCE_SPEED = 0.2
"""Slower impacts have no restitution."""
UNLIMITED = 1e6


class Scene(SteppedSimulation):
    def __init__(self, robot: Robot, physics: Physics, world: World, masks: Masks) -> None:
        super().__init__(robot, physics, world)
        self._masks = masks
        # PhysX averages the two sides' friction, so each shape makes up what the ground lacks.
        self._ground_friction = min(world.friction(shape)[0] for shape in masks.shapes if shape.friction is not None)
        self._bodies: list[Any] = []

    def start(self, state: State) -> None:
        physx.set_scene_config(gravity=-frames.GRAVITY * frames.UP, bounce_threshold=BOUNCE_SPEED)
        physx.set_body_config(POSITION_ITERATIONS, VELOCITY_ITERATIONS, sleep_threshold=0)
        self._system = physx.PhysxCpuSystem()
        self._system.timestep = self.physics.dt
        self._scene = sapien.Scene([self._system])
        ground = physx.PhysxRigidStaticComponent()
        for collider in terrain_colliders(self.world.terrain, self._material(self._ground_friction)):
            collider.set_collision_groups([self._masks.ground, self._masks.ground, 0, 0])
            ground.attach(collider)
        for link in self.links:
            self._add_link(link)
        for entity in [sapien.Entity().add_component(body) for body in (ground, *self._bodies)]:
            self._scene.add_entity(entity)
        self._base, self._articulation = self._bodies[0], self._bodies[0].articulation
        self._joints = [self._bodies[joint.link].joint for joint in self.robot.joints]
        self._to_physx = np.array([self._joints.index(joint) for joint in self._articulation.active_joints])
        self._to_robot = np.argsort(self._to_physx)
        self._set_state(state)
        frictions = [max((self.world.friction(shape)[0] for shape in link.shapes), default=0) for link in self.links]
        self._contacts = ContactForces(self._system, ground, self._bodies, frictions)

    def _material(self, friction: float) -> Any:
        return physx.PhysxMaterial(friction, friction, self.world.variations.restitution)

    def _add_link(self, link: Link) -> None:
        body = physx.PhysxArticulationLinkComponent(self._bodies[link.parent] if link.parent >= 0 else None)
        self._bodies.append(body)
        for shape in filter(self._masks.shapes.__contains__, link.shapes):
            sliding, spinning = self.world.friction(shape)
            collider = link_collider(link, shape, self._material(max(0, 2 * sliding - self._ground_friction)))
            collider.min_patch_radius = spinning / sliding if sliding else 0
            mask, ignored = self._masks.shapes[shape], int(not self._masks.self_collides)
            collider.set_collision_groups([mask, mask, ignored, 0])
            body.attach(collider)
        body.mass, body.inertia, body.cmass_local_pose = link.mass, link.inertia, Pose()
        body.linear_damping = body.angular_damping = 0
        body.max_linear_velocity = body.max_angular_velocity = UNLIMITED
        if link.parent < 0:
            body.joint.type = "fixed" if self.physics.fixed_base else "free"
        else:
            self._add_joint(body.joint, link, self.robot.joints[link.joints[0]] if link.joints else None)

    def _add_joint(self, made: Any, link: Link, joint: Joint | None) -> None:
        """A joint moves along the x axis of its frame."""
        anchor, quat = (joint.anchor, _turning_x_to(joint.axis)) if joint else (np.zeros(3), frames.IDENTITY)
        made.type = {"hinge": "revolute_unwrapped", "slide": "prismatic"}[joint.kind] if joint else "fixed"
        made.pose_in_child = in_inertial_frame(link, anchor, quat)
        in_parent = link.pos + frames.rotate(link.quat, anchor), frames.multiply(link.quat, quat)
        made.pose_in_parent = in_inertial_frame(self.links[link.parent], *in_parent)
        made.friction = 0  # PhysX's joint friction grows with the joint's load, which dry friction does not
        if joint:
            made.limit, made.max_velocity = [[joint.lower, joint.upper]], UNLIMITED
            if joint.friction:  # a drive that tries to hold the joint still
                made.set_drive_properties(0, UNLIMITED, joint.friction)

    def _set_state(self, state: State) -> None:
        base = self.base_motion(state)
        self._articulation.root_pose = Pose(base.pos, base.quat)
        self._articulation.qpos = state.joint_pos[self._to_physx]
        self._articulation.qvel = state.joint_vel[self._to_physx]
        if not self.physics.fixed_base:
            self.set_base_velocity(base)

    def new_drive(self, kp: Array, kd: Array) -> Drive:
        if self.physics.pd != "implicit":
            return super().new_drive(kp, kd)
        return ImplicitDrive(self.robot, self.physics, kp, kd, self._joints, self.world.armature(self.robot))

    def set_armature(self, armature: Array) -> None:
        for joint, inertia in zip(self._joints, armature, strict=True):
            joint.armature = [inertia]

    def set_base_velocity(self, base: Motion) -> None:
        self._articulation.root_linear_velocity = base.lin_vel
        self._articulation.root_angular_velocity = base.ang_vel

    def step(self, torque: Array, after: Array, contact_force: Array) -> None:
        articulation, base, order = self._articulation, self._base, self._to_robot
        articulation.qf = torque[self._to_physx].astype(np.float32)
        self._system.step()
        pose, joints = base.entity_pose, (articulation.qpos[order], articulation.qvel[order])
        np.concatenate((pose.p, pose.q, base.linear_velocity, base.angular_velocity, *joints), out=after)
        self._contacts.read(contact_force)

    def link_poses(self) -> tuple[Array, Array]:
        poses = [body.entity_pose for body in self._bodies]
        return np.array([pose.p for pose in poses], dtype=float), np.array([pose.q for pose in poses], dtype=float)


def _turning_x_to(axis: Array) -> Array:
    halfway = np.array([1 + axis[0], 0, -axis[2], axis[1]])
    size = np.linalg.norm(halfway)
    return halfway / size if size > 1e-6 else np.array([0.0, 0.0, 0.0, 1.0])
