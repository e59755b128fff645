"""Gazebo worlds in lock-step, each in a transport partition of its own."""

import os
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from gz import common, math, sim, transport  # type: ignore[import-not-found]
from gz.msgs.contacts_pb2 import Contacts  # type: ignore[import-not-found]

Numbers = Sequence[float]
ERRORS_ONLY = 1


def _listen(topic: str, kind: str, queue: "SimpleQueue[bytes]") -> Any:
    """Start a new partition, which the next world joins, and queue the messages on one of its topics."""
    os.environ["GZ_PARTITION"] = f"harness-{uuid4().hex}"
    node = transport.Node()
    node.subscribe_raw(topic, lambda message, _: queue.put(message), kind, transport.SubscribeOptions())
    return node


class Worlds:
    """The methods that the harness calls."""

    def __init__(self) -> None:
        common.set_verbosity(ERRORS_ONLY)
        self._worlds: dict[int, World] = {}
        self._ticks: SimpleQueue[bytes] = SimpleQueue()

    def start(self, empty_world: str) -> None:
        self._node = _listen("/clock", "gz.msgs.Clock", self._ticks)
        settings = sim.ServerConfig()
        settings.set_sdf_file(empty_world)
        self._marker = sim.Server(settings)
        self._await_messages()

    def _await_messages(self) -> None:
        """Contacts come only as messages, and none comes if there is no contact.

        One thread delivers all of a process's messages in order, so they are in once a later one is.
        """
        self._marker.run(True, 1, False)
        self._ticks.get()

    def load(self, key: int, *arguments: Any) -> None:
        self._worlds[key] = World(*arguments)

    def step(
        self, key: int, torque: Numbers, twist: tuple[Numbers, Numbers] | None
    ) -> tuple[Numbers, dict[int, list[float]]]:
        world = self._worlds[key]
        world.step(torque, twist)
        state = world.state()
        self._await_messages()
        return state, world.contact_forces()

    def link_poses(self, key: int) -> list[Numbers]:
        return self._worlds[key].link_poses()

    def unload(self, key: int) -> None:
        self._worlds.pop(key).close()


class World:
    """Links are `link<i>` and joints `joint<i>` in the model `robot`; the model `terrain` has one link."""

    def __init__(self, file: str, positions: Numbers, speeds: Numbers, centres: Sequence[Numbers]) -> None:
        self._start, self._centres = list(zip(positions, speeds, strict=True)), centres
        self._messages: SimpleQueue[bytes] = SimpleQueue()
        self._node = _listen("/contacts", "gz.msgs.Contacts", self._messages)
        self._ecm: Any = None
        self._fixture = sim.TestFixture(file)
        self._fixture.on_pre_update(self._before_step)
        self._fixture.finalize()
        self._server = self._fixture.server()

    def _find_entities(self, ecm: Any) -> None:
        self._ecm, world = ecm, sim.World(sim.world_entity(ecm))
        robot, terrain = (sim.Model(world.model_by_name(ecm, name)) for name in ("robot", "terrain"))
        self._links = [sim.Link(robot.link_by_name(ecm, f"link{i}")) for i in range(robot.link_count(ecm))]
        self._joints = [sim.Joint(robot.joint_by_name(ecm, f"joint{i}")) for i in range(len(self._start))]
        self._link_of = {shape: i for i, link in enumerate(self._links) for shape in link.collisions(ecm)}
        ground = sim.Link(terrain.canonical_link(ecm))
        self._centre_of = {ground.collision_by_name(ecm, f"shape{i}"): at for i, at in enumerate(self._centres)}
        self._links[0].enable_velocity_checks(ecm, True)
        for joint, (position, speed) in zip(self._joints, self._start, strict=True):
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
            joint.reset_position(ecm, [position])
            joint.reset_velocity(ecm, [speed])

    def _before_step(self, _: object, ecm: Any) -> None:
        if self._ecm is None:
            self._find_entities(ecm)
        for joint, torque in zip(self._joints, self._torque, strict=True):
            joint.set_force(ecm, [torque])
        if self._twist:
            self._links[0].set_linear_velocity(ecm, math.Vector3d(*self._twist[0]))
            self._links[0].set_angular_velocity(ecm, math.Vector3d(*self._twist[1]))

    def step(self, torque: Numbers, twist: tuple[Numbers, Numbers] | None) -> None:
        """`twist` is a new linear and angular velocity for the base, in its own frame."""
        self._torque, self._twist = torque, twist
        if not self._server.run(True, 1, False) or self._ecm is None:
            raise RuntimeError("Gazebo did not step the world")

    def state(self) -> Numbers:
        ecm, base = self._ecm, self._links[0]
        velocities = *_xyz(base.world_linear_velocity(ecm)), *_xyz(base.world_angular_velocity(ecm))
        positions, speeds = [j.position(ecm)[0] for j in self._joints], [j.velocity(ecm)[0] for j in self._joints]
        return *_pose(base.world_pose(ecm)), *velocities, *positions, *speeds

    def contact_forces(self) -> dict[int, list[float]]:
        """Gazebo does not say which body a force acts on. On the robot, its normal points out of the terrain."""
        forces: dict[int, list[float]] = {}
        while not self._messages.empty():
            for contact in Contacts.FromString(self._messages.get()).contact:
                if (centre := self._centre_of.get(contact.collision2.id)) is None:
                    continue
                total = forces.setdefault(self._link_of[contact.collision1.id], [0.0, 0.0, 0.0])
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
        del self._server, self._fixture, self._node


def _xyz(vector: Any) -> Numbers:
    return vector.x(), vector.y(), vector.z()


def _pose(pose: Any) -> Numbers:
    turn = pose.rot()
    return *_xyz(pose.pos()), turn.w(), *_xyz(turn)
