from harness.engines.mujoco.engine import MuJoCo

__all__ = ["MuJoCo"]
