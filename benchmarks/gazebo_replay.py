"""The bare side of engine_overhead.py in Gazebo. It runs under Gazebo's own Python."""

import sys
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[1] / "harness" / "engines" / "gazebo" / "server"))
import serve

serve.isolate()
import worlds  # noqa: E402


class Replay(worlds.World):
    def run(self, steps, substeps):
        self._steps = iter(steps)
        for _ in range(len(steps) // substeps):
            self._server.run(True, substeps, False)
        return self._read_joints()[0]

    def _before_step(self, info, ecm):
        self._torque, self._twist = next(self._steps)
        super()._before_step(info, ecm)
        self._read_joints()  # as a PD law must

    def _read_joints(self):
        return [joint.position(self._ecm) for joint in self._joints], [j.velocity(self._ecm) for j in self._joints]


class Replays(worlds.Worlds):
    def replay(self, arguments, steps, substeps):
        tree = ElementTree.parse(arguments[0])
        for contact_system in tree.findall("world/plugin[@name='gz::sim::systems::Contact']"):
            tree.find("world").remove(contact_system)
        tree.write(arguments[0])
        world = Replay(*arguments)
        positions = [position for (position,) in world.run(steps, substeps)]
        world.close()
        return positions


serve.serve(Replays())
