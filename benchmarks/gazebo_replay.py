"""The bare side of engine_overhead.py in Gazebo. It runs under Gazebo's own Python."""

import sys
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[1] / "harness" / "engines" / "gazebo" / "server"))
import serve

serve.isolate()
import numpy as np  # noqa: E402
from trial import Trial  # noqa: E402
from worlds import Worlds  # noqa: E402


class JointsAlone(Trial):
    def _read(self, step):
        speed = np.array([joint.velocity(self._ecm)[0] for joint in self._joints])
        self._correction.observe((speed - self._speed) / self._dt)
        self._position, self._speed = np.array([joint.position(self._ecm)[0] for joint in self._joints]), speed


class Replays(Worlds):
    def replay(self, arguments, calls):
        tree = ElementTree.parse(arguments[0])
        for contact_system in tree.findall("world/plugin[@name='gz::sim::systems::Contact']"):
            tree.find("world").remove(contact_system)
        tree.write(arguments[0])
        trial = JointsAlone(*arguments)
        for call in calls:
            trial.advance(*call)
        trial.close()
        return trial._position


serve.serve(Replays())
