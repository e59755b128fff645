from harness.engines.gazebo.engine import Gazebo

__all__ = ["Gazebo"]
