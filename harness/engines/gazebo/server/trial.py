"""One trial's world, stepped in lock-step."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from correction import Array, Correction  # type: ignore[import-not-found]
from drive import Drive, has_run_away  # type: ignore[import-not-found]
from gz import math, sim  # type: ignore[import-not-found]
from gz.msgs.contacts_pb2 import Contacts  # type: ignore[import-not-found]

Numbers = Sequence[float]
MICROSECOND, STILL = timedelta(microseconds=1), (0.0, 0.0, 0.0)


class Trial:
    """Links are `link<i>` and joints `joint<i>` in the model `robot`; the model `terrain` has one link."""

    def __init__(self, file: str, dt: float, joints: Array, centres: list[Numbers]) -> None:
        self._dt, self._centres, self._correction = dt, centres, Correction(len(joints) // 2)
        self._position, self._speed = joints.reshape(2, -1)
        self._drive, self._is_lost = Drive.__new__(Drive), False
        self._ecm: Any = None
        self._fixture = sim.TestFixture(file)
        self._fixture.on_pre_update(self._before_step)
        self._fixture.finalize()
        self._server = self._fixture.server()

    def _find_entities(self, ecm: Any) -> None:
        self._ecm, world = ecm, sim.World(sim.world_entity(ecm))
        robot, terrain = (sim.Model(world.model_by_name(ecm, name)) for name in ("robot", "terrain"))
        self._links = [sim.Link(robot.link_by_name(ecm, f"link{i}")) for i in range(robot.link_count(ecm))]
        self._joints = [sim.Joint(robot.joint_by_name(ecm, f"joint{i}")) for i in range(len(self._speed))]
        self._link_of = {shape: i for i, link in enumerate(self._links) for shape in link.collisions(ecm)}
        ground = sim.Link(terrain.canonical_link(ecm))
        self._centre_of = {ground.collision_by_name(ecm, f"shape{i}"): at for i, at in enumerate(self._centres)}
        self._links[0].enable_velocity_checks(ecm, True)
        for joint, position, speed in zip(self._joints, self._position, self._speed, strict=True):
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
            joint.reset_position(ecm, [position])
            joint.reset_velocity(ecm, [speed])

    def advance(
        self, bias: list[Numbers], responses: list[Array], drive: dict[str, Any] | None, twist: list[Numbers] | None
    ) -> tuple[Array, Array]:
        """`drive` is a new drive's attributes, and `twist` the base's new velocities in its own frame."""
        vars(self._drive).update(drive or {})
        self._correction.follow(*responses)
        self._bias, self._twist = np.array(bias), twist
        self._motor = np.zeros_like(self._bias)
        self._after = np.full((len(bias), 13 + 2 * len(self._speed)), np.nan)
        self._step_ending_at: dict[int, int] = {}
        if not self._server.run(True, len(bias), False) or len(self._step_ending_at) != len(bias):
            raise RuntimeError("Gazebo did not step the world")
        self._read(-1)
        return self._motor, self._after

    def _before_step(self, info: Any, ecm: Any) -> None:
        step = self._step_ending_at[info.sim_time // MICROSECOND] = len(self._step_ending_at)
        if self._ecm is None:
            self._find_entities(ecm)
        if step:
            self._read(step - 1)
        if self._is_lost:  # a run cannot be cut short, so hold the robot still until it ends
            self._twist = [STILL, STILL]
            for joint in self._joints:
                joint.reset_velocity(ecm, [0.0])
        else:
            self._motor[step], torques = self._drive.torques(self._bias[step], self._position, self._speed)
            for joint, torque in zip(self._joints, self._correction.correct(torques).tolist(), strict=True):
                joint.set_force(ecm, [torque])
        if self._twist:
            self._links[0].set_linear_velocity(ecm, math.Vector3d(*self._twist[0]))
            self._links[0].set_angular_velocity(ecm, math.Vector3d(*self._twist[1]))
            self._twist = None

    def _read(self, step: int) -> None:
        ecm, base, joints = self._ecm, self._links[0], self._joints
        speed = np.array([joint.velocity(ecm)[0] for joint in joints])
        self._is_lost = self._is_lost or has_run_away(speed)
        if not self._is_lost:
            self._correction.observe((speed - self._speed) / self._dt)
            self._position, self._speed = np.array([joint.position(ecm)[0] for joint in joints]), speed
            velocities = *_xyz(base.world_linear_velocity(ecm)), *_xyz(base.world_angular_velocity(ecm))
            np.concatenate((_pose(base.world_pose(ecm)), velocities, self._position, speed), out=self._after[step])

    def contact_forces(self, messages: list[bytes]) -> dict[tuple[int, int], list[float]]:
        """By step and link. Gazebo leaves the sign open; on the robot, the normal points out of the terrain."""
        forces: dict[tuple[int, int], list[float]] = {}
        for message in map(Contacts.FromString, messages):
            step = self._step_ending_at[message.header.stamp.sec * 10**6 + message.header.stamp.nsec // 1000]
            for contact in message.contact:
                if (centre := self._centre_of.get(contact.collision2.id)) is None:
                    continue
                total = forces.setdefault((step, self._link_of[contact.collision1.id]), [0.0, 0.0, 0.0])
                at, n = contact.position[0], contact.normal[0]
                outward = n.x * (at.x - centre[0]) + n.y * (at.y - centre[1]) + n.z * (at.z - centre[2]) > 0
                for wrench in contact.wrench:
                    force = (wrench.body_1_wrench if outward else wrench.body_2_wrench).force
                    total[:] = total[0] + force.x, total[1] + force.y, total[2] + force.z
        return forces

    def link_poses(self) -> list[Numbers]:
        return [_pose(link.world_pose(self._ecm)) for link in self._links]

    def close(self) -> None:
        """The fixture holds a callback that holds this object, a cycle that Python cannot see."""
        del self._server, self._fixture


def _xyz(vector: Any) -> Numbers:
    return vector.x(), vector.y(), vector.z()


def _pose(pose: Any) -> Numbers:
    turn = pose.rot()
    return *_xyz(pose.pos()), turn.w(), *_xyz(turn)
