"""Physics engines behind one interface. Importing this package imports none of them."""

from functools import cache

from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.world import World
from harness.registry import Registry


class Engines(Registry[type[Engine]]):
    """Asking for an engine that is not installed raises a `SetupError` that gives its install command."""

    def __getitem__(self, name: str) -> type[Engine]:
        return _installed(self.installed_or_not(name))

    def installed_or_not(self, name: str) -> type[Engine]:
        return super().__getitem__(name)


@cache
def _installed(engine: type[Engine]) -> type[Engine]:
    engine.version()
    return engine


ENGINES = Engines(
    "engine",
    "harness.engines",
    mujoco="harness.engines.mujoco:MuJoCo",
    pybullet="harness.engines.pybullet:PyBullet",
    physx="harness.engines.physx:PhysX",
    gazebo="harness.engines.gazebo:Gazebo",
)

__all__ = ["ENGINES", "Engine", "JointCommand", "Physics", "Steps", "World"]
