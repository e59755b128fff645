"""The part of the armature that the links' inertia does not give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MOST_GAIN = 1.8
"""At 2 the correction would be unstable on a joint that the ground holds still."""


class Correction:
    """It leaves static torques as they are, and answers an impact one step late."""

    def __init__(self, joints: int) -> None:
        self._other_torques = np.zeros(joints)

    def follow(self, response: Array, true_response: Array) -> None:
        """Take the joints' accelerations for unit torques in the present pose: in Gazebo, and in the real robot."""
        root = np.linalg.cholesky(response)
        inverse_root = np.linalg.inv(root)
        gains, modes = np.linalg.eigh(inverse_root @ true_response @ inverse_root.T)
        self._inertia = inverse_root.T @ inverse_root
        self._gain = inverse_root.T @ (modes * np.minimum(gains, MOST_GAIN)) @ modes.T @ root.T

    def correct(self, torque: Array) -> Array:
        """The torque that gives the real robot's acceleration, if gravity and contacts act as in the last step."""
        corrected: Array = self._gain @ (torque + self._other_torques) - self._other_torques
        self._corrected = corrected
        return corrected

    def observe(self, acceleration: Array) -> None:
        self._other_torques = self._inertia @ acceleration - self._corrected
