"""Rigs in real time, on loopback: the codec's cost, walking through each link, and how soon a robot is damped."""

import os
import signal
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import inputs

from harness import Trials, load_subject
from harness.analysis.loop_timing import STAGES, LoopTiming
from harness.execution.rig import Driver, Rig, brief_of
from harness.execution.rig.server import Server
from harness.hardware import dds
from harness.hardware.clock import Clock
from harness.hardware.leash import Leash
from harness.hardware.link import open_link
from harness.hardware.signals import MotorCommand
from harness.hardware.unitree import kinds, messages
from harness.hardware.watchdog import Order
from harness.metrics import mean_vx
from harness.rollout import Subject, simulate
from harness.scenario import Scenario, Walk

CYCLES, KILLS, HANGS = 500, 8, 4
WALK = Scenario(Walk(vx=0.5), seconds=5).trial(0)
QUICK = {"kind": "simulated", "listen_seconds": 0.2, "ramp_seconds": 0.2, "damping_seconds": 0.1}
G1 = {"model": "G1", "domain": 61, "odometry": "rt/sportmodestate"}


def codec_cost(subject: Subject) -> None:
    """One state in and one command out, through DDS. The stock side computes no CRC and builds no message."""
    rig, codecs = Rig(**QUICK, unitree=G1 | {"odometry": None}), (messages.STATE["hg"], messages.COMMAND["hg"])
    state, command = (dds.Kind(dds.idl_of(codec.layout), codec.hash) for codec in codecs)
    ready_made, damping = command.idl.deserialize(codecs[1].seal(codecs[1].new())), subject.wiring.kd
    with Server(subject, rig) as server:

        def cost(cycle) -> float:
            spent = 0.0
            for _ in range(CYCLES):
                server.tick()
                start = time.thread_time()
                cycle()
                spent += time.thread_time() - start
            return 1000 * spent / CYCLES

        with open_link(rig, subject.robot.joint_names, Clock()) as link:
            server.tick(), link.read(), link.open_writer()
            ours = cost(lambda: (link.read()[0], link.write(MotorCommand.damping(damping))))
        bus = dds.Bus(rig.unitree, [state, command])
        reader, writer = bus.reader(messages.STATE_TOPIC, state), bus.writer(messages.COMMAND_TOPIC, command)
        stock = cost(lambda: (reader.take()[0], writer.write(ready_made)))
        bus.close()
    print(
        f"CPU a cycle with G1 messages: {ours:.3f} ms, against {stock:.3f} ms for the stock codec ({ours / stock:.0%})"
    )


class Tap:
    """Hears a Unitree topic, with the time at which each message was sent."""

    def __init__(self, rig: Rig, topic: str, kind: dds.Kind) -> None:
        self._bus = dds.Bus(rig.unitree, [kind])
        self._reader = self._bus.reader(topic, kind, depth=10_000)

    def heard(self) -> list[tuple[float, bytes]]:
        samples = [sample for sample in self._reader.take(10_000) if sample.sample_info.valid_data]
        return [(sample.sample_info.source_timestamp / 1e9, sample.wire) for sample in samples]


def walk(name: str, subject: Subject, folder: Path, **link: object) -> None:
    rig, taps = Rig(**QUICK, simulator={}, **link), {}
    with Driver(subject, rig, armed=True) as driver:
        if rig.unitree:
            taps["state"] = Tap(rig, messages.STATE_TOPIC, kinds.STATE["hg"])
            taps["commands"] = Tap(rig, messages.COMMAND_TOPIC, kinds.COMMAND["hg"])
        trace = driver.run(WALK, folder / "walk.npz")
        sent = {what: np.array([time for time, _ in tap.heard()]) for what, tap in taps.items()}
    plain, loop = mean_vx(simulate(subject, "mujoco", [WALK])[0]), LoopTiming(Trials.of([trace]))
    print(f"{name}: {trace.info.ending} at {mean_vx(trace):.3f} m/s, against {plain:.3f} in plain simulation")
    for stage in STAGES:
        figures = " / ".join(f"{float(loop.stage(stage).percentile(percent)):.2f}" for percent in (50, 99, 100))
        print(f"  {stage}: p50 / p99 / max {figures} ms")
    print(f"  missed deadlines: {float(loop.missed_deadlines):.1%}")
    for what, times in sent.items():
        gaps = 1000 * np.diff(times)
        print(
            f"  {what}: {1000 / gaps.mean():.0f} Hz; gaps p99 {np.percentile(gaps, 99):.2f} ms, max {gaps.max():.2f} ms"
        )


def time_to_damping(subject: Subject) -> None:
    """From a signal to the controller until the first damping command is on the link."""
    rig, codec = Rig(**QUICK, simulator={}, unitree=G1), messages.COMMAND["hg"]
    with Driver(subject, rig), open_link(rig, subject.robot.joint_names, Clock()) as link:
        tap = Tap(rig, messages.COMMAND_TOPIC, kinds.COMMAND["hg"])
        for blow, count in ((signal.SIGKILL, KILLS), (signal.SIGSTOP, HANGS)):
            waits = []
            for attempt in range(count):
                leash = Leash(link, brief_of(subject, rig))
                if (controller := os.fork()) == 0:
                    try:
                        for _ in range(50):
                            leash.send(Order(subject.wiring.default_pose))
                            time.sleep(subject.contract.control_dt)
                    finally:
                        os._exit(0)
                leash._watchdog.connection.close()  # the controller now holds the only end
                time.sleep(0.1 + 0.02 * attempt / count)
                struck = time.time()
                os.kill(controller, blow)
                time.sleep(0.1)
                os.kill(controller, signal.SIGKILL), os.waitpid(controller, 0), leash.close()
                stiff = [(sent, codec.decode(wire)["motor_cmd"]["kp"].any()) for sent, wire in tap.heard()]
                assert [is_stiff for sent, is_stiff in stiff if sent < struck][-1], "it had stopped already"
                waits.append(1000 * (min(sent for sent, is_stiff in stiff if sent > struck and not is_stiff) - struck))
            print(f"{blow.name} to damping: median {np.median(waits):.1f} ms, worst {max(waits):.1f} ms of {count}")


if __name__ == "__main__":
    g1, walker = load_subject(**inputs("unitree_rl_lab_g1")), load_subject(**inputs("walker"))
    codec_cost(g1)
    with TemporaryDirectory() as scratch:
        walk("G1 through Unitree's SDK2", g1, Path(scratch), unitree=G1)
        walk("walker through ROS 2", walker, Path(scratch), ros2={"domain": 62, "odometry": "/odom"}, rate=200)
        walk("walker through shared memory", walker, Path(scratch), shared_memory={"file": f"{scratch}/robot"})
    time_to_damping(g1)
