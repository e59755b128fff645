"""The part of the armature that the links' inertia does not give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Correction:
    """It leaves static torques as they are, and answers an impact one step late."""

    def __init__(self, response: Array, true_response: Array) -> None:
        """The joints' accelerations for unit torques: in Gazebo, and in the real robot."""
        self._inertia = np.linalg.inv(response)
        self._gain, self._other_torques = self._inertia @ true_response, np.zeros(len(response))

    def correct(self, torque: Array) -> Array:
        """The torque that gives the real robot's acceleration, if gravity and contacts act as in the last step."""
        self._corrected: Array = self._gain @ (torque + self._other_torques) - self._other_torques
        return self._corrected

    def observe(self, acceleration: Array) -> None:
        self._other_torques = self._inertia @ acceleration - self._corrected
