"""Each policy's speed at a command of 0.5 m/s in every engine, and in MuJoCo with one setting changed at a time.

A gap is explained when a change moves MuJoCo to where the other engines are.
"""

import argparse
from dataclasses import replace

import mujoco
from common import WALKING, inputs

from harness.engines import ENGINES
from harness.rollout import load_subject, simulate
from harness.scenario import Scenario, Walk


def elliptic_cone(spec, dt):
    """Friction that is round, does not creep, and is solved to convergence."""
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 100
    spec.option.iterations, spec.option.ls_iterations = 100, 50


def rigid_contacts(spec, dt):
    """Contacts and joint limits as stiff as the step allows, with that cone."""
    elliptic_cone(spec, dt)
    solref, solimp = [2 * dt, 1], [0.99, 0.99, 0.001, 0.5, 2]
    for element in [*spec.geoms, *spec.pairs]:
        element.solref, element.solimp = solref, solimp
    for joint in spec.joints:
        joint.solref_limit, joint.solimp_limit = solref, solimp


def changed(subject, change):
    spec = mujoco.MjSpec.from_string(subject.robot.mjcf)
    change(spec, subject.wiring.physics_dt)
    return replace(subject, robot=replace(subject.robot, mjcf=spec.to_xml()))


def speed(subject, engine, seconds, step_divisor=1):
    trial = replace(Scenario(Walk(0.5), seconds=seconds).trial(0), step_divisor=step_divisor)
    (trace,) = simulate(subject, engine, [trial])
    return "fell" if trace.ended_early else f"{trace.window(0.4 * seconds).base_lin_vel_b[:, 0].mean():.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="*", default=["walker", *sorted(WALKING)])
    parser.add_argument("--engine", action="append")
    parser.add_argument("--seconds", type=float, default=6.0)
    options = parser.parse_args()
    engines, seconds = options.engine or ENGINES.names(), options.seconds
    print("bundle", *engines, "elliptic cone", "rigid contacts", "quarter step", sep=" | ")
    for name in options.bundles:
        subject = load_subject(**inputs(name))
        speeds = [speed(subject, engine, seconds) for engine in engines]
        speeds += [speed(changed(subject, change), "mujoco", seconds) for change in (elliptic_cone, rigid_contacts)]
        print(name, *speeds, speed(subject, "mujoco", seconds, step_divisor=4), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
