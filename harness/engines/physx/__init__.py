from harness.engines.physx.engine import PhysX

__all__ = ["PhysX"]
