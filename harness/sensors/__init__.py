"""Sensors of the surroundings. They lie outside the engines and take only the robot's pose from them."""

from harness.sensors.perception import Perception, check_sensors

__all__ = ["Perception", "check_sensors"]
