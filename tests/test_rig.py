"""Driving a robot and playing one, on a virtual clock."""

# ruff: noqa: F811
from dataclasses import replace

import numpy as np
import pytest
from rigs import LEGS, Bench, VirtualClock, domain, rig_of, table  # noqa: F401
from toys import write_policy

from harness import frames
from harness.analysis.loop_timing import LoopTiming
from harness.errors import NotApplicable, SetupError, SimulationError
from harness.execution.rig import ProgramBench, cannot_run, console
from harness.execution.rig.estimator import Estimator, imu_motion
from harness.execution.rig.fit import signals_needed
from harness.execution.rig.impairments import Line
from harness.execution.rig.journal import read_journal
from harness.hardware.clock import Pace
from harness.hardware.link import open_link
from harness.hardware.signals import MotorCommand, Odometry, Reading
from harness.metrics import arrived, heat_load, mean_vx, upright
from harness.resources import DEMO_POLICY
from harness.results import Trials
from harness.robot import RobotSpec
from harness.robot.kinematics import standing
from harness.robot.loading import restate
from harness.rollout import load_subject, simulate
from harness.scenario import Command, Follow, Push, Scenario, Stand, Track, Uniform, Walk, terrains
from harness.trace import Ending, NotMeasured

WALK = Scenario(Walk(vx=0.5), seconds=4).trial(0)
STAND = Scenario(Stand(), seconds=1).trial(0)


@pytest.fixture(scope="module")
def walker():
    return load_subject(DEMO_POLICY)


@pytest.fixture
def memory(tmp_path):
    return {"shared_memory": {"file": tmp_path / "robot"}}


def check_walks_as_in_simulation(subject, rig, tmp_path):
    with Bench(subject, rig) as bench:
        trace = bench.driver().run(WALK, tmp_path / "walk.npz")
    (plain,) = simulate(subject, "mujoco", [WALK])
    assert (trace.info.engine, trace.info.ending) == ("simulated_rig", Ending.TIME)
    assert mean_vx(plain) > 0.3
    assert mean_vx(trace) == pytest.approx(mean_vx(plain), rel=0.1)
    assert trace.base_pos_w[-1] == pytest.approx(plain.base_pos_w[-1], abs=0.2)
    assert heat_load(trace) == pytest.approx(heat_load(plain), rel=0.2)


def test_a_g1_walks_through_the_unitree_link(bundle, domain, tmp_path):
    rig = rig_of(unitree={"model": "G1", "domain": domain, "odometry": "rt/sportmodestate"}, imu="imu")
    check_walks_as_in_simulation(bundle("unitree_rl_lab_g1"), rig, tmp_path)


def test_the_walker_walks_through_ros_2(walker, domain, tmp_path):
    check_walks_as_in_simulation(walker, rig_of(ros2={"domain": domain, "odometry": "/odom"}, rate=200), tmp_path)


def test_the_walker_walks_through_shared_memory(walker, memory, tmp_path):
    check_walks_as_in_simulation(walker, rig_of(**memory), tmp_path)


def test_each_trial_starts_afresh_and_a_path_is_steered_by_odometry(walker, memory, tmp_path):
    path = Scenario(Follow([(0.8, 0.2)], 0.5), seconds=5).trial(0)
    with Bench(walker, rig_of(**memory, rate=200, simulator={"engine": "pybullet"})) as bench:
        driver = bench.driver()
        assert [arrived(driver.run(path, tmp_path / f"{n}.npz")) for n in range(2)] == [True, True]


def test_without_odometry_the_base_is_not_measured(table, domain, tmp_path):
    with Bench(table, rig_of(unitree={"model": "Go2", "motors": LEGS, "domain": domain})) as bench:
        driver = bench.driver()
        trace = driver.run(STAND, tmp_path / "stand.npz")
        with pytest.raises(NotApplicable, match="needs odometry"):
            driver.run(Scenario(Follow([(1, 0)], 0.5)).trial(0), tmp_path / "path.npz")
    assert upright(trace)
    assert not {"base_pos_w", "base_height", "foot_contact", "foot_pos_w"} & trace.channels.keys()
    with pytest.raises(NotMeasured, match="simulated_rig does not measure base_lin_vel_b"):
        mean_vx(trace)


def test_a_policy_that_needs_what_the_rig_lacks_is_refused(bundle, domain, tmp_path):
    assert signals_needed(bundle("unitree_rl_lab_g1")) == []
    assert "the terrain's height" in signals_needed(bundle("legged_gym_a1_heightscan"))
    policy = write_policy(tmp_path / "toy.onnx")
    contract = policy.with_suffix(".yaml")
    contract.write_text(contract.read_text().replace("angular_velocity", "linear_velocity"))
    refusal = pytest.raises(SetupError, match="observes the base's linear velocity")
    with Bench(load_subject(policy), rig_of(ros2={"domain": domain}, rate=100)) as bench, refusal:
        bench.driver(armed=False).run(STAND, tmp_path / "stand.npz")


def test_an_imu_beyond_the_waist_gives_the_base(bundle):
    robot, random = bundle("unitree_rl_lab_g1").robot, np.random.default_rng(0)

    def reading(state, odometry_yaw=2.0):
        imu, turn = imu_motion(robot, "secondary_imu", state), frames.from_axis_angle(frames.UP, odometry_yaw)
        odometry = Odometry(0, frames.rotate(turn, state.base_pos_w) + 7, frames.multiply(turn, state.base_quat_w))
        gyro, quat = frames.rotate_inverse(imu.quat, imu.ang_vel), frames.multiply(frames.conjugate(turn), imu.quat)
        return Reading(0, 0, state.joint_pos, state.joint_vel, quat, gyro, gyro, odometry=odometry)

    start, later = standing(robot, np.zeros(29)), standing(robot, random.uniform(-0.4, 0.4, 29))
    later.base_pos_w[:2], later.qvel[3:] = (1, 2), random.normal(size=32)
    later.base_quat_w[:] = frames.from_axis_angle([0.6, 0, 0.8], 0.5)
    found = Estimator(robot, "secondary_imu", reading(start)).state(reading(later))
    assert np.concatenate([found.qpos, found.qvel]) == pytest.approx(np.concatenate([later.qpos, later.qvel]), abs=1e-9)


def test_a_link_that_adds_200_ms_is_named(table, domain, tmp_path):
    with Bench(table, rig_of(ros2={"domain": domain}, simulator={"delay": 0.2}, rate=100)) as bench:
        loop = LoopTiming(Trials.of([bench.driver(armed=False).run(STAND, tmp_path / "stand.npz")]))
        with pytest.raises(SetupError, match=r"state age: 2\d\d ms"):
            bench.driver()
        unsynchronised = bench.driver(armed=False, rig=bench.rig.model_copy(update={"shared_clock": False}))
        assert "state_age" not in unsynchronised.run(STAND, tmp_path / "unknown.npz").channels
    check = loop.stage("state_age").percentile(99) <= loop.period
    assert not check
    assert "state_age" in repr(check)
    assert 200 <= float(loop.delay.percentile(50)) <= 211
    assert loop.stage("loop_time").percentile(100) <= loop.period


def test_slow_steps_are_missed_deadlines(table, memory, tmp_path, monkeypatch):
    with Bench(table, rig_of(**memory)) as bench:
        driver, calls, infer = bench.driver(), iter(range(1000)), type(table.controller([STAND.terrain])).infer

        def slow_every_tenth(controller, observation):
            bench.clock.run(0.025 if next(calls) % 10 == 5 else 0.001)
            return infer(controller, observation)

        monkeypatch.setattr("harness.controller.Controller.infer", slow_every_tenth)
        loop = LoopTiming(Trials.of([driver.run(STAND, tmp_path / "stand.npz")]))
    assert float(loop.missed_deadlines) == pytest.approx(0.1)
    assert [float(loop.stage("inference_time").percentile(p)) for p in (50, 100)] == pytest.approx([1, 25])


def test_the_journal_is_a_trace_at_any_moment(table, memory, tmp_path):
    with Bench(table, rig_of(**memory)) as bench:
        driver, partial = bench.driver(), []
        bench.clock.after(1.7, lambda: partial.append(read_journal(tmp_path / "stand.journal")))
        whole = driver.run(STAND, tmp_path / "stand.npz")
    assert (10 < len(partial[0]) < len(whole), partial[0].ended_early) == (True, True)
    assert np.array_equal(partial[0].target, whole.target[: len(partial[0])])
    assert not (tmp_path / "stand.journal").exists()


@pytest.mark.parametrize(
    ("sensor", "cause"), [("imu", "frozen sensor"), ("joints", "frozen sensor"), ("state", "stale state")]
)
def test_the_simulator_can_freeze_a_sensor(table, memory, tmp_path, sensor, cause):
    with Bench(table, rig_of(**memory, simulator={"freeze": {"sensor": sensor, "at": 0.2}})) as bench:
        driver = bench.driver()
        assert 0.3 <= driver.run(STAND, tmp_path / "stand.npz").end_time <= 0.76
    assert driver.fault.cause == cause


def test_the_simulator_has_an_overlays_delay_and_motor_strength(table, memory):
    def first_torque(**overlay):
        """When the motors first pull towards a distant target, and how hard."""
        subject = replace(table, robot=restate(table.robot, RobotSpec(**overlay)))
        with Bench(subject, rig_of(**memory, rate=200)) as bench:
            bench.server.port.take = lambda: MotorCommand.of(np.full(4, 0.2), np.full(4, 30), np.zeros(4))
            torques = np.array([bench.server.tick().torque[0, 0, 0] for _ in range(20)])
            first = np.argmax(torques > 1)
            return first * bench.server.period, torques[first]

    assert first_torque() == pytest.approx((0, 6), abs=1e-3)
    assert first_torque(delay=0.04, motor_strength=0.5) == pytest.approx((0.04, 3), abs=1e-3)


def test_a_line_delays_jitters_and_loses_in_order():
    line = Line(delay=0.02, jitter=0.01, loss=0.25, random=np.random.default_rng(0))
    arrivals = [
        (sent, tick) for tick in range(4000) for sent in line.carry(tick if tick % 20 == 0 else None, tick / 1000)
    ]
    sent, arrived_at = np.array(arrivals).T
    assert (len(sent) / 200, np.mean(arrived_at - sent)) == pytest.approx((0.75, 25.5), rel=0.1)
    assert (min(arrived_at - sent) >= 20, max(arrived_at - sent) <= 30) == (True, True)


@pytest.mark.parametrize(
    ("scenario", "driven", "scored"),
    [
        (Scenario(Walk(0.5), events=[Command(Uniform(1, 2))]), None, None),
        (Scenario(Stand(), events=[Push(1, (1, 0))]), "cannot push", None),
        (Scenario(Stand(), terrain=terrains.pillars([(1, 1)])), "lay terrain", None),
        (Scenario(Stand(), friction=0.3), "cannot vary friction", None),
        (Scenario(Stand(), action_delay=0.01), "cannot vary action_delay", "another action_delay"),
        (Scenario(Stand(), events=[Command(1, vx=1.5)]), None, "end of the remote's stick"),
        (Scenario(Track()), "clip", "clip"),
    ],
)
def test_a_rig_runs_only_what_it_can_stage(scenario, driven, scored):
    for keys, expected in (({}, driven), ({"program": {}}, scored)):
        reason = cannot_run(rig_of(unitree={"model": "G1"}, **keys), scenario)
        assert expected in reason if expected else reason is None


class DeployProgram:
    """As unitree_rl_gym's: limp until `start`, then a fixed stand until `A`, then the policy until `select`."""

    def __init__(self, subject, link, clock, forwards=1):
        self._subject, self._link, self._forwards, self._mode, self._reading = subject, link, forwards, "select", None
        self._pace = Pace(clock, subject.contract.control_dt)
        clock.tasks[self.step] = lambda: self._pace.due

    def step(self):
        self._pace.advance()
        subject, wiring = self._subject, self._subject.wiring
        if not (readings := self._link.read()):
            return
        if self._reading is None:
            self._link.open_writer()
        reading = self._reading = readings[-1]
        self._mode = next(iter(reading.remote.buttons), self._mode)
        if self._mode == "A":
            command = np.array([reading.remote.velocity]) * (self._forwards, 1, 1)
            target = self._controller.step(self._estimator.state(reading)[None], command).target[0]
        else:
            target, self._controller = wiring.default_pose, subject.controller([STAND.terrain])
            self._estimator = Estimator(subject.robot, "base", reading)
        self._link.write(MotorCommand.of(target, wiring.kp * (self._mode != "select"), wiring.kd))


@pytest.fixture
def deployed(walker, domain):
    joints, clock = walker.robot.joint_names, VirtualClock()
    program = {"start": ["start", 0.2, "A"], "stop": ["select"], "start_seconds": 1}
    rig = rig_of(unitree={"model": "H1-2", "motors": joints, "domain": domain}, program=program, rate=200)
    with ProgramBench(walker, rig, clock) as bench, open_link(rig, joints, clock) as link:
        yield bench, lambda **bugs: DeployProgram(walker, link, clock, **bugs)


def test_a_deploy_program_is_steered_by_the_remote_and_scored(walker, deployed, tmp_path):
    bench, start = deployed
    start()
    trace = bench.run(WALK, tmp_path / "walk.npz")
    assert mean_vx(trace) == pytest.approx(mean_vx(simulate(walker, "mujoco", [WALK])[0]), rel=0.1)
    assert (trace.info.engine, "action" in trace.channels, trace.foot_contact.any()) == ("simulated_rig", False, True)
    shoved = bench.run(Scenario(Stand(), seconds=3, events=[Push(0.2, (0, 3))]).trial(0), tmp_path / "shoved.npz")
    assert (shoved.info.ending, shoved.base_pos_w[-1, 1] > 0.3) == (Ending.FELL, True)


def test_a_bug_in_the_deploy_program_shows(deployed, tmp_path):
    bench, start = deployed
    start(forwards=-1)
    assert mean_vx(bench.run(replace(WALK, seconds=2), tmp_path / "walk.npz")) < -0.1


def test_a_silent_program_is_an_error(deployed, tmp_path):
    with pytest.raises(SimulationError, match="sent no sound command within 1 s"):
        deployed[0].run(WALK, tmp_path / "walk.npz")


def test_typed_lines_work_the_remote(table, memory, tmp_path):
    (tmp_path / "typed").write_text("0.5 0 -0.2\nL2+up\nL3\n1 2\n")
    said = []
    with Bench(table, rig_of(**memory)) as bench, (tmp_path / "typed").open() as keyboard:
        bench.clock.tasks.clear()
        console.serve(bench.server, 0.1, said.append, keyboard.fileno())
        assert (bench.server.remote.velocity, bench.server.remote.buttons) == ((0.5, 0, -0.2), {"L2", "up"})
    assert ("hanging" in said[0], "unknown button 'L3'" in said[1], said[2]) == (True, True, console.HELP)
