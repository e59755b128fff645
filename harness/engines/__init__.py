"""Physics engines behind one interface. Importing this package imports none of them."""

from harness.engines.base import Engine, JointCommand, Physics, Steps
from harness.engines.world import World
from harness.registry import Registry

ENGINES: Registry[type[Engine]] = Registry(
    "engine",
    "harness.engines",
    mujoco="harness.engines.mujoco:MuJoCo",
    pybullet="harness.engines.pybullet:PyBullet",
)

__all__ = ["ENGINES", "Engine", "JointCommand", "Physics", "Steps", "World"]
