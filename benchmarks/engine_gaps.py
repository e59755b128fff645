"""Each policy's speed at a command of 0.5 m/s in every engine, and with one setting changed at a time.

A gap is explained when a change closes it.
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import mujoco
from common import WALKING, inputs

from harness.engines import ENGINES
from harness.engines.simulation import Simulation
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Walk


def rigid_contacts(spec, dt):
    """As stiff as the step allows."""
    for element in [*spec.geoms, *spec.pairs]:
        element.solref, element.solimp = [2 * dt, 1], [0.99, 0.99, 0.001, 0.5, 2]


def no_rolling_friction(spec, dt):
    for element in [*spec.geoms, *spec.pairs]:
        element.condim = min(element.condim, 4)


def changed(subject, change):
    spec = mujoco.MjSpec.from_string(subject.robot.mjcf)
    change(spec, subject.wiring.physics_dt)
    return replace(subject, robot=replace(subject.robot, mjcf=spec.to_xml()))


def speed(subject, engine, seconds):
    (trace,) = simulate(subject, engine, Scenario(Walk(0.5), seconds=seconds).trials(1))
    return "fell" if trace.ended_early else f"{trace.window(0.4 * seconds).base_lin_vel_b[:, 0].mean():.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="*", default=["walker", *sorted(WALKING)])
    parser.add_argument("--engine", action="append")
    parser.add_argument("--seconds", type=float, default=6.0)
    options = parser.parse_args()
    engines, seconds = options.engine or ENGINES.names(), options.seconds
    print("bundle", *engines, "MuJoCo, rigid contacts", "MuJoCo, no rolling friction", "PhysX, shared drive", sep=" | ")
    for name in options.bundles:
        subject = load_subject(**inputs(name))
        speeds = [speed(subject, engine, seconds) for engine in engines]
        speeds += [speed(changed(subject, edit), "mujoco", seconds) for edit in (rigid_contacts, no_rolling_friction)]
        with patch("harness.engines.physx.scene.Scene.new_drive", Simulation.new_drive):
            speeds.append(speed(subject, "physx", seconds) if subject.contract.pd == "implicit" else "")
        print(name, *speeds, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
