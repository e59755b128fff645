"""The same trials in two engines. A policy that behaves differently leans on one simulator's quirks.

Each gap counts only as far as it exceeds the gap between two seeds in one engine.
"""

from harness.metrics import (
    arrived,
    contact_pattern_gap,
    early_joint_gap,
    mean_vx,
    path_deviation,
    phase_portrait_gap,
    stride_joint_gap,
    torque_gap,
    upright,
)
from harness.suite import Limit, scenario

SUCCESS_GAP = Limit("engine_success_gap", fail=0.35, why="Chance rarely parts two engines by over 3 trials in 10.")
SPEED_GAP = Limit(
    "engine_speed_gap", warn=0.1, fail=0.25, why="As a share of the command. Sound policies are within 10%."
)
PATH_GAP = Limit("engine_path_gap", warn=0.1, fail=0.25, why="That is half of the room that a corridor leaves.")
JOINT_GAP = Limit("engine_joint_gap", warn=0.05, fail=0.15, why="Sound policies differ by 0.01 to 0.03 rad.")
GAIT_GAP = Limit("engine_gait_gap", warn=0.15, fail=0.35, why="A third of a stride apart is another gait.")
TORQUE_GAP = Limit("engine_torque_gap", warn=0.3, fail=0.7, why="Then neither engine predicts the robot's torques.")

steady_walk = scenario(lambda envelope: envelope.cruise)


@scenario(lambda envelope: envelope.five_metres, trials=10)
def test_follows_a_path_alike(pair):
    """It arrives as often, and strays as far, in both."""
    assert all([pair.rate_gap(arrived) <= SUCCESS_GAP, pair.gap(path_deviation) <= PATH_GAP])


@scenario(lambda envelope: envelope.usual())
def test_starts_alike(pair):
    """It stays up as often in both, and the first second matches joint by joint."""
    assert all([pair.rate_gap(upright) <= SUCCESS_GAP, pair.distance(early_joint_gap) <= JOINT_GAP])


@steady_walk
def test_walks_alike(pair, envelope):
    """Speed, and the mean stride's joint angles, phase portraits, contacts and torques, match."""
    assert all(
        [
            pair.gap(mean_vx) <= SPEED_GAP.times(envelope.speed),
            pair.distance(stride_joint_gap) <= JOINT_GAP,
            pair.distance(phase_portrait_gap) <= GAIT_GAP,
            pair.distance(contact_pattern_gap) <= GAIT_GAP,
            pair.distance(torque_gap) <= TORQUE_GAP,
        ]
    )
