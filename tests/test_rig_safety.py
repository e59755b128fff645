"""Faults, bounds and refusals, over the Unitree link and on a virtual clock."""

# ruff: noqa: F811
import os
from dataclasses import replace

import numpy as np
import pytest
from rigs import LEGS, Bench, domain, rig_of, table  # noqa: F401
from toys import write_policy

from harness.errors import NotApplicable, SetupError, SimulationError
from harness.execution.rig import brief_of, read_rig
from harness.execution.rig.attendant import Attendant, Terminal
from harness.execution.rig.server import Server
from harness.execution.runner import Request
from harness.hardware.leash import Leash
from harness.hardware.signals import Fault, MotorCommand, Remote
from harness.hardware.watchdog import Order
from harness.plugin.rig import RigSide
from harness.resources import ROOT
from harness.rollout import load_subject
from harness.scenario import Scenario, Stand
from harness.trace import Ending, read_trace

TRIAL = Scenario(Stand(), seconds=1.5).trial(0)
IN_FLIGHT = 1.3
"""Seconds from the start of a run by which the policy has the robot."""
TICK = 0.006
TIPPED = np.array([np.cos(0.55), np.sin(0.55), 0, 0])


def unitree(domain, **keys):
    link = {"model": "G1", "motors": LEGS, "domain": domain, "variant": 5} | keys.pop("unitree", {})
    return rig_of(
        unitree=link, rate=200, limits={"remote_timeout": 0.2, "sensor_timeout": 0.2} | keys.pop("limits", {}), **keys
    )


@pytest.fixture
def bench(table, domain):
    with Bench(table, unitree(domain)) as bench:
        yield bench


def misreport(**changes):
    def inject(bench):
        publish = bench.server.port.publish
        bench.server.port.publish = lambda reading: publish(replace(reading, **changes))

    return inject


def stop_state(bench):
    bench.server.port.publish = lambda _: None


def leave(bench):
    del bench.clock.tasks[bench.server.tick]
    bench.server.close()


def corrupt_one_crc(bench):
    writer = bench.server.port._states

    def write(message, stamp):
        del writer.write
        writer.write(writer.data_type(message.wire[:100] + b"\xff" + message.wire[101:]), stamp)

    writer.write = write


def command_too(bench):
    rival = bench.link()
    bench.clock.run(TICK)
    rival.read()
    rival.open_writer()
    rival.write(MotorCommand.damping(np.ones(4)))


def publish_too(bench):
    port = type(bench.server.port)(bench.rig, LEGS, bench.clock)
    bench.enter_context(port).open_writer()
    bench.server._check_alone = lambda: None
    port.publish(bench.watchdog._monitor.latest)


def report_a_motor_error(bench):
    bench.server.port._state["motor_state"]["motorstate"][2] = 0x40


def press_stop(bench):
    bench.server.remote = Remote(buttons=frozenset({"select"}))


FAULTS = {  # what happens, the cause that is named, and the seconds that it may take
    "state stopped": (stop_state, "stale state", 0.1),
    "tick stuck": (misreport(tick=1), "stale state", 0.1),
    "state late": (misreport(stamp=1000), "state age", 0),
    "corrupt CRC": (corrupt_one_crc, "corrupt state", 0),
    "NaN state": (misreport(gyro=np.full(3, np.nan)), "corrupt state", 0),
    "second commander": (command_too, "second commander", TICK),
    "second robot": (publish_too, "two robots", 0),
    "tilt": (misreport(imu_quat=TIPPED), "tilt", 0),
    "joint speed": (misreport(joint_vel=np.array([0, -31, 0, 0])), "speed", 0),
    "body rate": (misreport(gyro=np.array([0, 0, 6.5])), "speed", 0),
    "heat": (misreport(temperature=np.array([30, 30, 86, 30])), "heat", 0),
    "battery": (misreport(battery=19), "battery", 0.05),
    "motor error": (report_a_motor_error, "motor error", 0),
    "stop button": (press_stop, "stop button", 0),
    "lost remote": (misreport(remote=None), "lost remote", 0.2),
    "frozen IMU": (misreport(gyro=np.zeros(3)), "frozen sensor", 0.2),
    "frozen joints": (misreport(joint_pos=np.zeros(4), joint_vel=np.zeros(4)), "frozen sensor", 0.2),
}


def check_latched(bench, driver, tmp_path):
    """With the robot sound again, neither the driver nor an order sent past it can stiffen it."""
    vars(bench.server.port).pop("publish", None)
    bench.server.remote = Remote()
    bench.clock.run(0.1)
    with pytest.raises(SimulationError, match="stays stopped"):
        driver.run(TRIAL, tmp_path / "next.npz")
    with pytest.raises(Fault, match=driver.fault.cause):
        driver._leash.send(Order(np.zeros(4)))
    bench.clock.run(0.1)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_ends_in_damping_and_latches(bench, tmp_path, name):
    inject, cause, seconds = FAULTS[name]
    driver = bench.driver()
    struck = bench.clock.time + IN_FLIGHT
    bench.clock.after(IN_FLIGHT, lambda: inject(bench))
    trace = driver.run(TRIAL, tmp_path / "trial.npz")
    assert (driver.fault.cause, trace.info.ending) == (cause, Ending.FELL if name == "tilt" else Ending.STOPPED)
    check_latched(bench, driver, tmp_path)
    assert struck - TICK < bench.damped_since() <= struck + seconds + 3 * TICK


@pytest.mark.parametrize("protocol", ["unitree", "ros2"])
def test_either_end_outlives_the_other(table, domain, tmp_path, protocol):
    with Bench(table, unitree(domain) if protocol == "unitree" else rig_of(ros2={"domain": domain}, rate=100)) as bench:
        with bench.link() as first:
            bench.clock.run(0.02)
            first.read(), first.open_writer(), first.write(MotorCommand.damping(np.ones(4)))
            bench.clock.run(0.02)
        driver = bench.driver()
        bench.clock.after(IN_FLIGHT, lambda: leave(bench))
        driver.run(TRIAL, tmp_path / "trial.npz")
    assert driver.fault.cause == "stale state"


def test_a_nan_action_never_leaves(bench, tmp_path):
    driver = bench.driver(subject=load_subject(write_policy(tmp_path / "nan.onnx", bias=np.nan)))
    assert driver.run(TRIAL, tmp_path / "trial.npz").info.ending is Ending.INVALID_ACTION
    check_latched(bench, driver, tmp_path)
    assert bench.damped_since()
    assert bench.server.port.rejected == 0


def test_ctrl_c_damps_and_keeps_the_trace(bench, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    driver = bench.driver()
    struck = bench.clock.time + IN_FLIGHT
    bench.clock.after(IN_FLIGHT, interrupt)
    with pytest.raises(KeyboardInterrupt):
        driver.run(TRIAL, tmp_path / "trial.npz")
    check_latched(bench, driver, tmp_path)
    assert bench.damped_since() <= struck + TICK
    assert read_trace(tmp_path / "trial.npz").info.ending is Ending.STOPPED


@pytest.fixture
def leash(bench):
    link = bench.link()
    bench.clock.run(0.02)
    link.read()
    return Leash(link, brief_of(bench.subject, bench.rig), bench._start)


def test_a_hung_controller_is_damped_within_50_ms(bench, leash):
    sent = leash.send(Order(np.zeros(4))).time
    bench.clock.run(0.2)
    with pytest.raises(Fault, match="controller hung"):
        leash.send(Order(np.zeros(4)))
    bench.clock.run(0.1)
    assert 0.04 <= bench.damped_since() - sent <= 0.05 + 1e-9


def test_a_killed_controller_is_damped_at_once_and_for_a_while(bench, leash):
    sent = leash.send(Order(np.zeros(4))).time
    bench.clock.run(0.01)
    bench.to_watchdog.close()
    bench.clock.run(0.1)
    assert bench.damped_since() - sent <= 0.01 + TICK
    assert bench.watchdog.ends_at == pytest.approx(sent + 0.01 + bench.rig.damping_seconds)


def test_the_controller_damps_when_the_watchdog_hangs(bench, leash):
    leash.send(Order(np.zeros(4)))
    del bench.clock.tasks[bench.watchdog.step]
    with pytest.raises(Fault, match="watchdog failed"):
        leash.send(Order(np.zeros(4)))
    assert bench.damped_since()


def test_the_watchdog_refuses_nan_by_itself(bench, leash):
    with pytest.raises(Fault, match="invalid action"):
        leash.send(Order(np.array([0, np.inf, 0, 0])))


def test_targets_are_bounded_in_torque(bench, leash):
    misreport(joint_pos=np.full(4, 0.2), joint_vel=np.array([0, 0, 10, -10]))(bench)
    bench.clock.run(0.02)
    target = leash.send(Order(np.array([9, -9, 9, 9]))).target
    assert 30 * (target - 0.2) - 0.5 * np.array([0, 0, 10, -10]) == pytest.approx([20, -20, 20, 20], abs=1e-3)


def test_targets_are_bounded_in_rate_and_position(table, domain):
    with Bench(table, unitree(domain, limits={"target_speed": 25, "target_margin": 0.1})) as bench:
        misreport(joint_pos=np.full(4, 0.2))(bench)
        bench.clock.run(0.02)
        leash = Leash(bench.link(), replace(brief_of(table, bench.rig), torque_limit=np.full(4, 1e3)), bench._start)
        targets = [leash.send(Order(np.full(4, 9.0))).target[0] for _ in range(4)]
    assert targets == pytest.approx([0.7, 1.2, np.pi / 2 + 0.1, np.pi / 2 + 0.1])


def test_the_ramp_starts_from_the_measured_pose(bench, tmp_path):
    misreport(joint_pos=np.full(4, 0.5))(bench)
    bench.driver().run(Scenario(Stand(), seconds=0.1).trial(0), tmp_path / "trial.npz")
    targets = list(dict.fromkeys(command.position[0] for _, command in bench.commands if command.is_stiff))
    assert targets[:6] == pytest.approx([0.5, 0.4, 0.3, 0.2, 0.1, 0])


def test_sinking_level_is_a_fall(bench, tmp_path):
    driver = bench.driver(rig=unitree(bench.rig.unitree.domain, limits={"sensor_timeout": 10}))
    splayed = misreport(joint_pos=np.full(4, 1.5), joint_vel=np.zeros(4), gyro=np.zeros(3), imu_quat=np.eye(4)[0])
    bench.clock.after(IN_FLIGHT, lambda: splayed(bench))
    trace = driver.run(TRIAL, tmp_path / "trial.npz")
    assert (trace.info.ending, trace.end_time < 0.3) == (Ending.FELL, True)
    check_latched(bench, driver, tmp_path)


def test_a_run_has_a_time_limit(table, domain, tmp_path):
    with Bench(table, unitree(domain, limits={"run_seconds": IN_FLIGHT})) as bench:
        driver = bench.driver()
        driver.run(TRIAL, tmp_path / "trial.npz")
        assert driver.fault.cause == "time limit"


def test_unarmed_it_computes_and_makes_no_writer(bench, tmp_path):
    trace = bench.driver(armed=False).run(TRIAL, tmp_path / "trial.npz")
    assert (len(trace.action), trace.info.ending, "send_time" in trace.channels) == (75, Ending.TIME, False)
    assert (bench.commands, bench.server.port._bus.publishers("rt/lowcmd")) == ([], [])


def as_hardware(bench, **keys):
    """The simulator without its mark. Its interface is still loopback."""
    bench.server.port._states = None
    bench.server.port._bus._served = False
    bench.server.port.open_writer()
    link = {"interface": "lo", "model": "H1-2"} | keys.pop("unitree", {})
    return unitree(bench.rig.unitree.domain, kind="hardware", unitree=link, **keys)


def keep_commanding(bench):
    bench.clock.after(0.1, lambda: command_too(bench))


def leave_the_built_in_controller_on(bench):
    writer = bench.server.port._responses
    write = writer.write
    writer.write = lambda response: write(replace(response, data='{"form": "0", "name": "ai"}'))


def silence_the_switcher(bench):
    bench.server.port._responses.write = lambda _: None


REFUSALS = {
    "second commander": (keep_commanding, {}),
    "own controller, 'ai', is on": (leave_the_built_in_controller_on, {}),
    "switcher does not answer": (silence_the_switcher, {}),
    "variant 5, and the rig file says 2": (None, {"unitree": {"variant": 2}}),
    "this G1 has 29 motors": (None, {"unitree": {"model": "G1"}}),
    "rl_hip reports 0x40": (report_a_motor_error, {}),
    "tilt": (misreport(imu_quat=TIPPED), {}),
    "miscalibrated or mismapped: fr_hip": (misreport(joint_pos=np.array([0, 2.5, 0, 0])), {}),
    "nothing comes from the remote": (misreport(remote=None), {}),
    "no kp within the rig's limit of 10": (None, {"limits": {"kp": 10}}),
    "under two control periods": (None, {"limits": {"command_timeout": 0.03}}),
    "no state": (stop_state, {}),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_preflight_refuses(bench, reason):
    inject, keys = REFUSALS[reason]
    rig = as_hardware(bench, **keys)
    if inject:
        inject(bench)
    with pytest.raises(SetupError, match=reason):
        bench.driver(rig=rig, attendant=lambda: pytest.fail("the operator was asked"))
    assert not hasattr(bench, "watchdog")


def test_a_simulator_is_never_taken_for_hardware_nor_the_reverse(bench):
    claimed = unitree(bench.rig.unitree.domain, kind="hardware", unitree={"interface": "lo"})
    with pytest.raises(SetupError, match="says hardware, but the robot is `harness rig serve`"):
        bench.driver(armed=False, rig=claimed).check(to_arm=False)
    with pytest.raises(SetupError, match="Serve a `kind: simulated` rig"):
        Server(bench.subject, claimed, bench.clock)
    as_hardware(bench)
    with pytest.raises(SetupError, match="says simulated, but the robot is variant 5"):
        bench.driver()


def test_a_simulator_does_not_start_beside_a_robot(bench):
    as_hardware(bench)
    with pytest.raises(SetupError, match="another robot is publishing"):
        Server(bench.subject, bench.rig, bench.clock)


class Typist(Terminal):
    """An operator at a real terminal, who types the next of `lines` after each prompt."""

    def __init__(self, *lines):
        self._keyboard, screen = os.openpty()
        super().__init__(os.ttyname(screen))
        os.close(screen)
        self.lines, self.prompts = list(lines), []
        os.write(self._keyboard, b"arm\n\n\n")  # typed too early

    def _say(self, text):
        super()._say(text)
        self.prompts.append(text)
        if self.lines:
            os.write(self._keyboard, self.lines.pop(0))


def test_hardware_needs_the_operators_word(bench, tmp_path):
    rig = as_hardware(bench)
    with pytest.raises(SetupError, match="needs an operator at a terminal"):
        bench.driver(rig=rig, attendant=lambda: Terminal(tmp_path / "no terminal"))
    with pytest.raises(SetupError, match="did not confirm"):
        bench.driver(rig=rig, attendant=lambda: Typist(b"yes\n"))
    assert bench.commands == []
    operator = Typist(b"arm\n", b"\n", b"\n", b"\n")
    trace = bench.driver(rig=rig, attendant=lambda: operator).run(TRIAL, tmp_path / "trial.npz")
    assert (trace.info.engine, trace.info.ending, len(operator.prompts)) == ("hardware_rig", Ending.TIME, 4)


def test_a_policy_that_failed_in_simulation_is_not_put_on_hardware(bench, tmp_path, monkeypatch):
    monkeypatch.setattr("harness.plugin.rig.Driver", lambda _, rig: bench.driver(armed=False, rig=rig))
    side = RigSide(bench.subject, as_hardware(bench), armed=True)
    side.pytest_runtest_logreport(pytest.TestReport("test_walks", ("", 0, ""), {}, "failed", None, "call"))
    with pytest.raises(NotApplicable, match="failed in simulation"):
        side.run([Request("hardware_rig", TRIAL, tmp_path / "trial.npz")])


def test_the_policy_waits_for_the_operator_but_not_for_ever(bench, tmp_path):
    class Absent(Attendant):
        def has_answered(self):
            return False

    driver = bench.driver(rig=as_hardware(bench, limits={"prompt_seconds": 1}), attendant=Absent)
    with pytest.raises(SimulationError, match="did not answer in 1 s"):
        driver.run(TRIAL, tmp_path / "trial.npz")
    assert not any(command.is_stiff for _, command in bench.commands)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ros2: {}", "`kind` is missing"),
        ("kind: simulated", "exactly one link"),
        ("kind: simulated\nros2: {domain: 0}", "needs a named `interface`"),
        ("kind: hardware\nros2: {}", "hardware needs a named `interface`"),
        ("kind: hardware\nunitree: {model: G1, interface: lo}", "state the robot's `variant`"),
        ("kind: hardware\nunitree: {model: Go2, interface: lo, crc_and_tick: false}", "always checked"),
        ("kind: hardware\nshared_memory: {file: a}\nsimulator: {}", "is `kind: simulated`"),
        ("kind: simulated\nros2: {interface: 'lo\"/>'}", "ros2.interface"),
        ("kind: simulated\nunitree: {model: G1}\nprogram: {start: [L2+Up]}", "Did you mean 'up'"),
        ("kind: simulated\nros2: {}\nlimits: {tilts: 1}", "Did you mean 'tilt'"),
    ],
)
def test_a_bad_rig_file_is_refused(tmp_path, text, message):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(SetupError, match=message):
        read_rig(tmp_path / "rig.yaml")


def test_no_rig_file_that_ships_leaves_loopback():
    for path in (ROOT / "fixtures" / "rigs").glob("*.yaml"):
        if path.stem == "g1":
            with pytest.raises(SetupError, match="needs a named `interface`"):
                read_rig(path)
        else:
            assert read_rig(path).is_local
