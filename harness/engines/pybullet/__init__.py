from harness.engines.pybullet.engine import PyBullet

__all__ = ["PyBullet"]
