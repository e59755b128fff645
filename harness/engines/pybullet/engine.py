"""PyBullet, on a model generated from the compiled robot."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.engines.simulation import Simulation, TorqueEngine
from harness.engines.world import World
from harness.robot import Robot


class PyBullet(TorqueEngine):
    package = "pybullet"
    batch_size = 4
    step_cost = 15.0
    most_links = 127

    @classmethod
    def not_honoured(cls, robot: Robot) -> list[str]:
        solid = {
            link.name: [s for s in link.shapes if s.friction is not None or s.touches_links] for link in robot.links
        }
        kinds = {shape.kind for shapes in solid.values() for shape in shapes}
        mixed = [name for name, shapes in solid.items() if len({shape.friction for shape in shapes}) > 1]
        gaps = {
            "Meshes and ellipsoids are hulls within 1 mm of their shape.": bool(kinds & {"mesh", "ellipsoid"}),
            f"A link has one friction, that of its lowest shape: {', '.join(mixed)}.": bool(mixed),
        }
        return [*super().not_honoured(robot), *(gap for gap, applies in gaps.items() if applies)]

    def _simulation(self, world: World) -> Simulation:
        with _no_stderr():  # PyBullet prints its build time
            from harness.engines.pybullet.client import Client

        return Client(self.robot, self.physics, world)


@contextmanager
def _no_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
