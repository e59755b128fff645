"""Trials that begin alike are simulated once up to where they part, and nobody can tell from their traces."""

import pickle
import re
import subprocess
import sys
from copy import copy
from dataclasses import replace
from pathlib import Path

import pytest
from optional import imported
from seeing import write_seer
from toys import write_policy, write_toppler

from harness import load_subject, sweep
from harness.engines import ENGINES, Engine
from harness.errors import SetupError
from harness.execution.batching import MAX_BYTES, MAX_MODEL_TEXT, plan_batches
from harness.resources import DEMO_POLICY
from harness.rollout import simulate, simulate_each
from harness.scenario import Command, Follow, Push, Reach, Scenario, Stand, Switch, Tile, Track, Uniform, Walk, terrains
from harness.trace import Ending

LATE_AND_NOISY = {
    "sensor_noise": 1,
    "sensor_bias": 1,
    "action_delay": 0.03,
    "observation_delay": 0.03,
    "jitter": 0.01,
    "dropped_frames": 0.1,
    "friction": Uniform(0.6, 1),
    "kp_scale": Uniform(0.9, 1.1),
}
SPEEDS = (0.0, 0.3, 6.0)


def pushes(task, trials=1, seconds=0.8, **details):
    lives = [[Push(Uniform(0.3, 0.4), (0, speed))] for speed in SPEEDS]
    cases = [Scenario(task, seconds=seconds, events=events, common_draws=True, **details) for events in lives]
    return [case.trial(index + 1) for case in cases for index in range(trials)]


def assert_same(traces, others):
    for trace, other in zip(traces, others, strict=True):
        assert trace.info == other.info
        assert {k: v.tobytes() for k, v in trace.channels.items()} == {
            k: v.tobytes() for k, v in other.channels.items()
        }


def alone(subject, trials, engine="mujoco"):
    return [simulate(subject, engine, [trial])[0] for trial in trials]


@pytest.fixture
def stepped(monkeypatch):
    """How many trials the engine stepped at each control step."""
    counts, step = [], Engine.step

    def counting(engine, command, steps, trials):
        counts.append(len(trials))
        return step(engine, command, steps, trials)

    monkeypatch.setattr(Engine, "step", counting)
    return counts


@pytest.fixture(scope="module")
def walker():
    return load_subject(DEMO_POLICY)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return load_subject(write_policy(tmp_path_factory.mktemp("table") / "toy.onnx"))


@pytest.mark.parametrize(
    "name",  # recurrent state, history, an encoder, a height scan, a solver that leans on its warm start, and a clip
    [
        "unitree_rl_gym_g1",
        "rl_sar_go2_himloco",
        "limx_tron1_pf",
        "legged_gym_a1_heightscan",
        "playground_go1",
        "mjlab_g1_spinkick",
    ],
)
def test_a_shared_trace_is_the_trace_of_the_trial_alone(bundle, stepped, name):
    subject = bundle(name)
    trials = pushes(Track() if subject.clip else Walk(0.5), terrain=terrains.rough(0.02, 0.9, 0.1), **LATE_AND_NOISY)
    shared = simulate(subject, "mujoco", trials)
    assert (stepped[0], max(stepped)) == (1, len(SPEEDS))
    assert len({trace.base_pos_w.tobytes() for trace in shared}) == len(SPEEDS)
    assert_same(shared, alone(subject, trials))


def test_trials_part_wherever_their_events_or_their_lengths_do(walker, stepped):
    turn, stop, shove = Command(0.1, yaw_rate=0.5), Switch(0.3, "companion"), Push(0.5, (0.3, 0))
    lives = [(0.2, [turn]), (0.6, [turn]), (0.6, [turn, stop]), (0.7, [turn, stop, shove]), (0.4, []), (0.4, [])]
    trials = [Scenario(Walk(0.5), seconds=s, events=e, common_draws=True, **LATE_AND_NOISY).trial(1) for s, e in lives]
    shared = simulate(walker, "mujoco", trials)
    assert stepped[5::10] == [1, 2, 2, 3, 2, 3, 1]  # in each tenth of a second
    assert_same(shared, alone(walker, trials))


@pytest.mark.parametrize("task", [Follow(((0.2, 0.05),), 0.5), Reach((0.4, 0))])
def test_steering_and_arrival_are_shared(walker, task):
    trials = pushes(task, trials=2, seconds=2)
    shared = simulate(walker, "mujoco", trials)
    assert {trace.info.ending for trace in shared} >= {Ending.ARRIVED}
    assert_same(shared, alone(walker, trials))


def test_what_the_sensors_read_is_as_for_the_trial_alone(tmp_path):
    imported("embreex")
    seer = load_subject(write_seer(tmp_path / "seer.onnx"))
    trials = pushes(Reach((2, 0)), terrain=terrains.pillars([(0.6, 0.3), (0.2, 0.7)]))
    shared, each = simulate(seer, "mujoco", trials), alone(seer, trials)
    assert_same(shared, each)
    assert all(
        one.seen("grid").tobytes() == other.seen("grid").tobytes() for one, other in zip(shared, each, strict=True)
    )
    assert pickle.loads(pickle.dumps(seer)).surfaces == pickle.loads(pickle.dumps(seer)).surfaces  # by identity


def test_a_batch_of_depth_images_fits_in_memory(table):
    camera = {"pixels": [160, 120], "fov": 90, "range": [0, 3], "hz": 25, "position": [0.3, 0, 0]}
    sensors = table.contract.sensors.model_validate({"depth": camera})
    vars(subject := copy(table)).update(contract=table.contract.model_copy(update={"sensors": sensors}))
    wanted = [("mujoco", trial) for trial in Scenario(Stand(), seconds=10).trials(8)]
    assert max(map(len, plan_batches(subject, wanted, 1))) == MAX_BYTES // (160 * 120 * 4 * 25 * 10)


def test_a_fall_before_the_parting_ends_all_who_shared_it(tmp_path, stepped):
    toppler = load_subject(write_toppler(tmp_path / "toppler.onnx"))
    trials = [Scenario(Stand(), events=[Push(5, (speed, 0))], common_draws=True).trial(1) for speed in SPEEDS]
    shared = simulate(toppler, "mujoco", trials)
    assert (set(stepped), {trace.info.ending for trace in shared}) == ({1}, {Ending.FELL})
    assert_same(shared, alone(toppler, trials))


def test_subjects_share_nothing_with_each_other(table):
    other = replace(table, contract=table.contract.model_copy(update={"kp": 10}))
    trials = pushes(Stand())
    mixed = simulate_each([table] * 3 + [other] * 3, "mujoco", trials * 2)
    assert_same(mixed, alone(table, trials) + alone(other, trials))
    assert mixed[0].torque.tobytes() != mixed[3].torque.tobytes()


def test_an_engine_that_cannot_fork_simulates_each_trial(table, stepped):
    trials = pushes(Stand())
    together = simulate(table, "pybullet", trials)
    assert stepped[0] == len(trials)
    assert_same(together, alone(table, trials, "pybullet"))


def test_base_only_keeps_the_base_as_it_is(walker):
    trials = pushes(Walk(0.5))
    briefs = simulate_each([walker] * len(trials), "mujoco", trials, base_only=True)
    assert briefs[0].channels.keys() & {"base_lin_vel_b", "command", "torque"} == {"base_lin_vel_b", "command"}
    fulls = simulate(walker, "mujoco", trials)
    assert_same(briefs, [replace(f, channels={name: f.channels[name] for name in briefs[0].channels}) for f in fulls])


def test_common_draws_are_the_same_at_every_level_and_differ_between_trials():
    gentle, hard = (
        Scenario(Stand(), events=[Push(Uniform(1, 2), (speed, 0))], friction=Uniform(0.5, 1), common_draws=True)
        for speed in (0.1, 2)
    )
    draws = [
        [(t.events[0].at, t.variations.friction, t.random("x").random()) for t in s.trials(3)] for s in (gentle, hard)
    ]
    assert draws[0] == draws[1]
    assert len(set(draws[0])) == 3
    assert (
        len({gentle.digest, hard.digest, Scenario(Stand(), events=gentle.events, friction=Uniform(0.5, 1)).digest}) == 3
    )


def test_a_batch_holds_whole_beginnings_only_in_an_engine_that_forks(table):
    trials = pushes(Stand(), trials=40)
    forking, plain = (plan_batches(table, [(engine, t) for t in trials], 1) for engine in ("mujoco", "pybullet"))
    assert [len(batch) for batch in forking] == [32 * len(SPEEDS), 8 * len(SPEEDS)]
    assert {trials[index].index for index in forking[1]} == set(range(33, 41))
    assert max(map(len, plain)) == ENGINES["pybullet"].batch_size


def test_a_batch_holds_few_terrains_of_a_large_robot(table):
    large = replace(table, robot=replace(table.robot, mjcf=table.robot.mjcf.ljust(MAX_MODEL_TEXT // 4)))
    wanted = [("mujoco", trial) for trial in Scenario(Stand(), terrain=Tile("forest", 0.1)).trials(8)]
    assert [[len(batch) for batch in plan_batches(subject, wanted, 1)] for subject in (table, large)] == [[8], [4, 4]]


@pytest.mark.parametrize(("rate", "needed"), [(0.7, 7), (0.05, 1), (1, 10)])
def test_a_sweep_gives_the_verdict_of_all_trials_from_those_that_settle_it(table, rate, needed):
    cases = {low: Scenario(Stand(), seconds=0.1, friction=Uniform(low, low + 1)) for low in (0, 0.3, 0.6, 0.7, 0.8, 1)}
    seen = []

    def grips(trace):
        seen.append(trace.trial)
        return trace.trial.variations.friction >= 1

    verdicts = sweep(table, cases, 10, rate, succeeded=grips, jobs=1)
    for low, case in cases.items():
        outcomes = [trial.variations.friction >= 1 for trial in case.trials(10)]
        assert verdicts[low] == (sum(outcomes) >= needed)
        settled = next(n for n in range(11) if sum(outcomes[:n]) >= needed or n - sum(outcomes[:n]) > 10 - needed)
        assert [trial for trial in seen if trial.scenario == case.digest] == case.trials(settled)
    assert (verdicts[0], verdicts[1]) == (False, True)


def test_a_sweep_counts_a_fall_as_a_failure_and_refuses_an_impossible_rate(table):
    cases = {v: Scenario(Stand(), seconds=1, events=[Push(0.1, (0, v))], common_draws=True) for v in (0.1, 8)}
    assert sweep(table, cases, jobs=1) == {0.1: True, 8: False}
    with pytest.raises(SetupError, match="not 10 and 80"):
        sweep(table, cases, rate=80)


def test_the_sweeps_in_the_docs_run(tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "performance.md").read_text()
    (tmp_path / "test_page.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    options = ["-s", f"--policy={DEMO_POLICY}", "--engine=mujoco", "--harness-trials=3", "--harness-jobs=1"]
    done = subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "{'0.1 m/s': True" in done.stdout) == (0, True), done.stdout
