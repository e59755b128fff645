"""The grid and the goal over shared memory, on a virtual clock."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from optional import imported
from rigs import Bench, missing, rig_of
from seeing import LIDAR, SENSORS, write_seer
from toys import write_policy

from harness.analysis.loop_timing import LoopTiming
from harness.errors import SetupError, SimulationError
from harness.execution.rig import brief_of, cannot_run
from harness.hardware.shared_memory.senses import GOAL, TARGET
from harness.results import Trials
from harness.rollout import load_subject, simulate
from harness.scenario import Reach, Scenario, Sight, Tile
from harness.trace import Ending, read_trace

imported("embreex")
AWAY = Scenario(Reach((3, 1)), seconds=1).trial(0)


@pytest.fixture
def seer(tmp_path):
    sensors = SENSORS | {"lidars": {"top": LIDAR | {"latency": 0.1}}, "goal": SENSORS["goal"] | {"latency": 0.06}}
    return load_subject(write_seer(tmp_path / "seer.onnx", sensors=sensors))


@pytest.fixture
def rig(tmp_path):
    return rig_of(shared_memory={"file": tmp_path / "robot"})


def test_the_policy_gets_what_it_gets_in_simulation_with_its_age(seer, rig, tmp_path):
    with Bench(seer, rig) as bench:
        driver = bench.driver()
        assert driver.preflight.facts.keys() >= {"grid", "goal"}
        driver.run(AWAY, tmp_path / "away.npz")
    trace, [plain] = read_trace(tmp_path / "away.npz"), simulate(seer, "mujoco", [AWAY])
    assert trace.seen("goal") == pytest.approx(plain.seen("goal"), abs=0.02)  # never the goal of the stand before
    assert np.array_equal(trace.seen("grid", 49), plain.seen("grid", 49))
    assert trace.action[-1] == pytest.approx(plain.action[-1], abs=0.003)
    timing = LoopTiming(Trials.of([trace]))
    assert 180 <= float(timing.age("grid").percentile(100)) <= 1000 * seer.contract.sensors.oldest["grid"]
    assert 80 <= float(timing.age("goal").percentile(100)) <= 1000 * seer.contract.sensors.oldest["goal"] + 5


@pytest.mark.parametrize(("spoil", "cause"), [("silence", "stale"), ("nan", "corrupt goal")])
def test_a_reading_that_stops_or_is_corrupt_damps_the_robot(seer, rig, tmp_path, spoil, cause):
    with Bench(seer, rig) as bench:
        driver, sender = bench.driver(), bench.server._sender
        spoilers = {"silence": lambda: setattr(sender, "tick", id), "nan": lambda: sender._senses.goal.fill(np.nan)}
        bench.clock.after(2.0, spoilers[spoil])
        trace = driver.run(Scenario(Reach(), seconds=3).trial(0), tmp_path / "t.npz")
        bench.clock.run(0.05)
        assert (trace.info.ending, driver.fault.cause.startswith(cause)) == (Ending.STOPPED, True)
        assert bench.damped_since()


@pytest.mark.parametrize("spoil", ["no grid", "deaf to targets"])
def test_a_sensor_that_has_failed_is_found_before_the_robot_stiffens(seer, rig, tmp_path, spoil):
    with Bench(seer, rig) as bench:
        driver, sender = bench.driver(), bench.server._sender
        if spoil == "no grid":
            sender._senses._lidars.clear()
        else:
            sender._has_goal = False
        bench.clock.run(1)
        with pytest.raises(SimulationError, match=r"stopped before t began\. stale"):
            driver.run(AWAY, tmp_path / "t.npz")
        assert not any(command.is_stiff for _, command in bench.commands)


def test_it_arrives_by_its_own_localisation(seer, rig, tmp_path):
    with Bench(seer, rig) as bench:
        driver = bench.driver()
        bench.clock.after(1.8, lambda: bench.server._sender._senses.goal.fill(0.1))
        assert driver.run(AWAY, tmp_path / "t.npz").info.ending is Ending.ARRIVED


def test_a_driver_that_sends_no_grid_is_refused(seer, rig, tmp_path):
    with Bench(seer, rig) as bench:
        bench.server._sender = None
        with pytest.raises(SetupError, match="nothing comes on goal, grid"):
            bench.driver()
    blind = load_subject(write_policy(tmp_path / "blind.onnx"))
    with Bench(blind, rig) as bench, pytest.raises(SetupError, match="no channel 'grid' with two or more slots of 488"):
        bench.driver(subject=seer)


def test_what_a_rig_cannot_carry_or_stage_is_said(seer, rig):
    with pytest.raises(SetupError, match="`shared_memory` only"):
        brief_of(seer, rig_of(ros2={}))
    assert "cannot change its sensors" in cannot_run(rig, Scenario(Reach(), sight=Sight(blind=True)))
    assert "lay terrain" in cannot_run(rig, Scenario(Reach(), terrain=Tile("door")))


def test_the_c_header_has_the_same_messages():
    if not shutil.which("g++"):
        missing("it needs g++")
    checks = {"sizeof(harness_target)": TARGET.itemsize, "sizeof(harness_goal)": GOAL.itemsize}
    checks |= {"offsetof(harness_goal, x)": GOAL.fields["values"][1], "offsetof(harness_target, x)": 8}
    header = Path(__file__).parents[1] / "fixtures/rigs/shared_memory.h"
    source = f'#include <stddef.h>\n#include "{header}"\n' + "".join(
        f"static_assert({k} == {v});" for k, v in checks.items()
    )
    subprocess.run(["g++", "-fsyntax-only", "-xc++", "-"], input=source, text=True, check=True)
