"""The CPU time of `simulate` in each engine, against bare stepping and inference at the same solver settings.

The bare side loads the same model, runs the controller on the states of a recorded run, and steps the engine
through its own interface under the same joint law. It reads joints alone, and must end in the same pose.
"""

import argparse
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import numpy as np
from common import inputs

from harness.engines import ENGINES, JointCommand, World
from harness.engines.gazebo.process import Process
from harness.engines.mujoco.callbacks import without_callbacks
from harness.rollout import load_subject, simulate
from harness.rollout.loop import physics_of, start_state
from harness.scenario import Scenario, Walk

TARGETS = {"mujoco": 0.2, "pybullet": 0.2, "physx": 0.4, "gazebo": 0.4}
COMMAND = (0.5, 0.0, 0.0)


def cpu_seconds(process: Process | None) -> float:
    """This process's, and Gazebo's."""
    ticks = Path(f"/proc/{process.child.pid}/stat").read_text().split()[13:15] if process else ()
    return time.process_time() + sum(map(int, ticks)) / 100


def bare_mujoco(engine, orders, substeps):
    (group,) = engine._groups
    engine.step(next(orders), substeps)  # this sets the gains
    with without_callbacks():
        for order in orders:
            group.batch.ctrl[:] = order.bias(1)[:, 0]
            group.batch.step(nstep=substeps)
    return group.batch.qpos[:, engine._qpos[7:]]


def bare_torques(engine, orders, substeps, step):
    """`step` takes a simulation and its torques, and gives its joints' positions and speeds."""
    engine.step(next(orders), substeps)  # this sets the gains and the armature
    joints = list(zip(engine.state.joint_pos, engine.state.joint_vel, strict=True))
    for order in orders:
        for trial, bias in enumerate(order.bias(1)[:, 0]):
            simulation = engine._simulations[trial]
            for _ in range(substeps):
                joints[trial] = step(simulation, simulation.drive.torques(bias, *joints[trial])[1])
    return [position for position, _ in joints]


def bare_pybullet(engine, orders, substeps):
    import pybullet as bullet

    def step(client, torque):
        body, joints, server = client._body, client._joint_ids, client._id
        bullet.setJointMotorControlArray(
            body, joints, bullet.TORQUE_CONTROL, forces=torque.tolist(), physicsClientId=server
        )
        bullet.stepSimulation(server)
        positions, speeds, _, _ = zip(*bullet.getJointStates(body, joints, server), strict=True)
        return np.array(positions), np.array(speeds)

    return bare_torques(engine, orders, substeps, step)


def bare_physx(engine, orders, substeps):
    def step(scene, torque):
        articulation = scene._articulation
        articulation.qf = torque[scene._to_physx].astype(np.float32)
        scene._system.step()
        return articulation.qpos[scene._to_robot], articulation.qvel[scene._to_robot]

    return bare_torques(engine, orders, substeps, step)


class BareGazebo:
    """Replays recorded targets inside Gazebo's process, with no contact system and no messages."""

    def __init__(self, folder):
        self._folder, self._worlds = folder, {}
        self.process = Process(Path(__file__).with_name("gazebo_replay.py"))

    def record(self, run):
        call = Process.call

        def recording(process, method, *arguments, **options):
            if method == "load":
                self._worlds[arguments[0]] = arguments[1:], []
            elif method == "advance":
                self._worlds[arguments[0]][1].append(arguments[1:])
            return call(process, method, *arguments, **options)

        kept = patch(
            "harness.engines.gazebo.remote.scratch_folder", lambda: nullcontext(Path(mkdtemp(dir=self._folder)))
        )
        with kept, patch.object(Process, "call", recording):
            run()

    def __call__(self, engine, orders, substeps):
        list(orders)
        return np.array([self.process.call("replay", *world, seconds=600) for world in self._worlds.values()])


def measure(subject, name, seconds, repeats, folder):
    """The least CPU seconds of each side, for one full batch."""
    trials, states = Scenario(Walk(*COMMAND), seconds=seconds).trials(ENGINES[name].batch_size), []
    physics, worlds = physics_of(subject), [World()] * len(trials)
    substeps = round(subject.contract.control_dt / physics.dt)
    kp, kd, command = (np.tile(row, (len(trials), 1)) for row in (subject.wiring.kp, subject.wiring.kd, COMMAND))
    full_process = bare_process = None
    if name == "gazebo":
        bare = BareGazebo(folder)
        bare.record(lambda: simulate(subject, name, trials, states.append))
        full_process, bare_process = Process.shared(), bare.process
    else:
        bare = {"mujoco": bare_mujoco, "pybullet": bare_pybullet, "physx": bare_physx}[name]
        simulate(subject, name, trials, states.append)
    states.insert(0, start_state(subject, trials))

    def run_bare():
        controller = subject.controller([trial.terrain for trial in trials])
        orders = (JointCommand(controller.step(state, command).target[:, None], kp, kd) for state in states[:-1])
        with ENGINES[name](subject.robot, physics, worlds) as engine:
            engine.reset(states[0])
            np.testing.assert_allclose(bare(engine, orders, substeps), states[-1].joint_pos, atol=1e-6)

    def cost(run, process):
        before = cpu_seconds(process)
        run()
        return cpu_seconds(process) - before

    sides = (lambda: simulate(subject, name, trials), full_process), (run_bare, bare_process)
    return np.min([[cost(*side) for side in sides] for _ in range(repeats)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=list(TARGETS))
    parser.add_argument("--bundle", default="unitree_rl_lab_g1")
    parser.add_argument("--seconds", type=float, default=3.0)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    subject = load_subject(**inputs(options.bundle))
    print("engine    simulated s per CPU s    bare    overhead  target")
    for name in options.engines:
        with TemporaryDirectory() as folder:
            full, bare = measure(subject, name, options.seconds, options.repeats, folder)
        simulated = options.seconds * ENGINES[name].batch_size
        print(f"{name:9} {simulated / full:21.1f} {simulated / bare:7.1f} {full / bare - 1:11.0%} {TARGETS[name]:7.0%}")


if __name__ == "__main__":
    main()
