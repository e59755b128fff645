"""One trial in a PyBullet client of its own."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pybullet as bullet

from harness import frames
from harness.engines.base import Physics
from harness.engines.pybullet.urdf import write_urdf
from harness.engines.scratch import scratch_folder
from harness.engines.simulation import SteppedSimulation
from harness.engines.world import World
from harness.frames import Array
from harness.robot import Robot, State
from harness.robot.kinematics import Motion
from harness.scenario import Box

SOLVER_ITERATIONS = 50
"""With fewer, the rotors' gears slip and the armature is wrong."""
XYZW, WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]
ROBOT_GROUP, TERRAIN_GROUP = 1, 2
BOTH_MASKS = 0
"""By default two links collide if either one's mask allows it."""
UNLIMITED = 1e6
ORIGIN, AXLE = (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)
FLYWHEEL = {
    "linkMasses": [1],
    "linkCollisionShapeIndices": [-1],
    "linkVisualShapeIndices": [-1],
    "linkPositions": [ORIGIN],
    "linkOrientations": [frames.IDENTITY[XYZW]],
    "linkInertialFramePositions": [ORIGIN],
    "linkInertialFrameOrientations": [frames.IDENTITY[XYZW]],
    "linkParentIndices": [0],
    "linkJointTypes": [bullet.JOINT_REVOLUTE],
    "linkJointAxis": [AXLE],
}


class Client(SteppedSimulation):
    """Bullet's quaternions are xyzw. They stay inside this class."""

    def __init__(self, robot: Robot, physics: Physics, world: World) -> None:
        super().__init__(robot, physics, world)
        self._id = bullet.connect(bullet.DIRECT)
        self._rotors: dict[int, int] = {}

    def start(self, state: State) -> None:
        bullet.setGravity(0, 0, -frames.GRAVITY, self._id)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=self.physics.dt,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            collisionFilterMode=BOTH_MASKS,
            physicsClientId=self._id,
        )
        self._add_terrain()
        with scratch_folder() as folder:
            self._load(write_urdf(self.robot, self.links, folder))
        self._hold(self._body, self._joint_ids, self.robot.joint_values("friction").tolist())
        self._set_contacts()
        self._set_state(state)

    def _change(self, body: int, link: int, **dynamics: object) -> None:
        bullet.changeDynamics(body, link, physicsClientId=self._id, **dynamics)

    def _add_terrain(self) -> None:
        placed = [({"shapeType": bullet.GEOM_PLANE}, ORIGIN, frames.IDENTITY)]
        for shape in self.world.terrain.shapes:
            if isinstance(shape, Box):
                box = {"shapeType": bullet.GEOM_BOX, "halfExtents": np.divide(shape.size, 2)}
                placed.append((box, shape.center, shape.quat))
            else:
                cylinder = {"shapeType": bullet.GEOM_CYLINDER, "radius": shape.radius, "height": shape.height}
                placed.append((cylinder, shape.center, frames.IDENTITY))
        for geometry, pos, quat in placed:
            collider = bullet.createCollisionShape(**geometry, physicsClientId=self._id)
            body = bullet.createMultiBody(  # a plain rigid body, which costs nothing to step
                0, collider, -1, pos, quat[XYZW], useMaximalCoordinates=True, physicsClientId=self._id
            )
            # Bullet multiplies the two sides' coefficients, so the robot's side alone decides.
            self._change(body, -1, lateralFriction=1, restitution=1)
            bullet.setCollisionFilterGroupMask(body, -1, TERRAIN_GROUP, ROBOT_GROUP, self._id)

    def _load(self, urdf: Path) -> None:
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_USE_IMPLICIT_CYLINDER
        if self.robot.colliding_links:
            flags |= bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
        self._body = bullet.loadURDF(
            str(urdf), useFixedBase=self.physics.fixed_base, flags=flags, physicsClientId=self._id
        )
        count = bullet.getNumJoints(self._body, self._id)
        named = {bullet.getJointInfo(self._body, i, self._id)[1].decode(): i for i in range(count)}
        self._link_ids = [-1, *(named[f"link{index}"] for index in range(1, len(self.links)))]
        self._link_of_id = {link_id: index for index, link_id in enumerate(self._link_ids)}
        self._joint_ids = [self._link_ids[joint.link] for joint in self.robot.joints]
        self._change(self._body, -1, linearDamping=0, angularDamping=0, maxJointVelocity=UNLIMITED)
        for link, link_id in zip(self.links, self._link_ids, strict=True):
            # The loader zeroes an inertia that it finds implausible, such as a thin plate's.
            self._change(self._body, link_id, localInertiaDiagonal=link.inertia)

    def _hold(self, body: int, joints: list[int], forces: list[float]) -> None:
        """Every joint starts with a motor that holds it still. With a small force, that is dry friction."""
        bullet.setJointMotorControlArray(body, joints, bullet.VELOCITY_CONTROL, forces=forces, physicsClientId=self._id)

    def _add_rotor(self, joint: int) -> int:
        """Bullet has no armature, so the joint is geared to a flywheel that is fixed in the world.

        The solver's work on a constraint grows with the size of the bodies that it joins, so flywheels
        that were links of the robot would nearly double the time of a step.
        """
        rotor: int = bullet.createMultiBody(0, **FLYWHEEL, physicsClientId=self._id)
        self._change(rotor, -1, linearDamping=0, angularDamping=0, maxJointVelocity=UNLIMITED)
        self._hold(rotor, [0], [0])
        for link in -1, 0:
            bullet.setCollisionFilterGroupMask(rotor, link, 0, 0, self._id)
        ends = self._body, self._joint_ids[joint], rotor, 0
        gear = bullet.createConstraint(*ends, bullet.JOINT_GEAR, AXLE, ORIGIN, ORIGIN, physicsClientId=self._id)
        bullet.changeConstraint(gear, gearRatio=-1, maxForce=UNLIMITED, erp=0, physicsClientId=self._id)
        bullet.resetJointState(rotor, 0, 0, bullet.getJointState(*ends[:2], self._id)[1], self._id)
        return rotor

    def _set_contacts(self) -> None:
        touching = {link for pair in self.robot.colliding_links for link in pair}
        for index, (link, link_id) in enumerate(zip(self.links, self._link_ids, strict=True)):
            mask = TERRAIN_GROUP * link.touches_ground | ROBOT_GROUP * (index in touching)
            bullet.setCollisionFilterGroupMask(self._body, link_id, ROBOT_GROUP, mask, self._id)
            sliding, spinning = self.world.friction(link.sole) if link.touches_ground else (0.0, 0.0)
            bounce = self.world.variations.restitution
            self._change(self._body, link_id, lateralFriction=sliding, spinningFriction=spinning, restitution=bounce)
            if bounce:  # or Bullet would brake a link just before it lands, and leave it no speed to bounce with
                self._change(self._body, link_id, contactProcessingThreshold=0)
        for a, b in set(combinations(sorted(touching), 2)) - self.robot.colliding_links:
            bullet.setCollisionFilterPair(self._body, self._body, self._link_ids[a], self._link_ids[b], 0, self._id)

    def _set_state(self, state: State) -> None:
        base = self.base_motion(state)
        bullet.resetBasePositionAndOrientation(self._body, base.pos, base.quat[XYZW], self._id)
        if not self.physics.fixed_base:
            self.set_base_velocity(base)
        for joint_id, position, speed in zip(self._joint_ids, state.joint_pos, state.joint_vel, strict=True):
            bullet.resetJointState(self._body, joint_id, position, speed, self._id)

    def set_base_velocity(self, base: Motion) -> None:
        bullet.resetBaseVelocity(self._body, base.lin_vel, base.ang_vel, self._id)

    def set_armature(self, armature: Array) -> None:
        for joint, inertia in enumerate(armature):
            if inertia and joint not in self._rotors:
                self._rotors[joint] = self._add_rotor(joint)
            if joint in self._rotors:
                self._change(self._rotors[joint], 0, localInertiaDiagonal=[max(inertia, 1e-9)] * 3)

    def step(self, torque: Array, after: Array, contact_force: Array) -> None:
        body, client, joints = self._body, self._id, self._joint_ids
        bullet.setJointMotorControlArray(
            body, joints, bullet.TORQUE_CONTROL, forces=torque.tolist(), physicsClientId=client
        )
        bullet.stepSimulation(client)
        positions, speeds, _, _ = zip(*bullet.getJointStates(body, joints, client), strict=True)
        pos, (x, y, z, w) = bullet.getBasePositionAndOrientation(body, client)
        lin_vel, ang_vel = bullet.getBaseVelocity(body, client)
        after[:] = (*pos, w, x, y, z, *lin_vel, *ang_vel, *positions, *speeds)
        self._read_contacts(contact_force)

    def _read_contacts(self, forces: Array) -> None:
        totals: dict[int, tuple[float, float, float]] = {}
        for _, _, other, link, _, _, _, n, _, normal, first, t1, second, t2 in bullet.getContactPoints(
            self._body, physicsClientId=self._id
        ):
            if normal and other != self._body:
                x, y, z = totals.get(link, (0.0, 0.0, 0.0))
                totals[link] = (
                    x + normal * n[0] + first * t1[0] + second * t2[0],
                    y + normal * n[1] + first * t1[1] + second * t2[1],
                    z + normal * n[2] + first * t1[2] + second * t2[2],
                )
        for link, force in totals.items():
            forces[self._link_of_id[link]] = force

    def link_poses(self) -> tuple[Array, Array]:
        limbs = bullet.getLinkStates(self._body, self._link_ids[1:], 0, 1, self._id)
        inertial = [bullet.getBasePositionAndOrientation(self._body, self._id), *limbs]
        return np.array([pose[0] for pose in inertial]), np.array([pose[1] for pose in inertial])[:, WXYZ]

    def close(self) -> None:
        bullet.disconnect(self._id)
