"""The recordings from the real robot that the settings file lists under `recordings`."""

from harness.analysis.transfer import recorded_commands
from harness.metrics import upright
from harness.suite import SUCCESS, Limit, scenario

JOINT_GAP = Limit(
    "recording_joint_gap",
    warn=0.05,
    fail=0.15,
    why="As between two engines, for the worst joint. Past it, the other tests are about another robot.",
)
TORQUE_GAP = Limit("recording_torque_gap", warn=0.4, fail=0.7, why="Then simulation says little of the real torques.")
CONTACT_GAP = Limit("recording_contact_gap", warn=0.2, fail=0.35, why="A third of a stride apart is another gait.")
DOUBTS = Limit("recording_warnings", warn=0, why="A gap means little if the recording's clock or units are wrong.")


def test_simulation_matches_the_recordings(recordings):
    """Given the recorded targets, the simulated robot moves as the real one did."""
    assert all(
        [
            recordings.within("worst_position_error", JOINT_GAP),
            recordings.within("torque_gap", TORQUE_GAP),
            recordings.within("contact_gap", CONTACT_GAP),
            recordings.warnings <= DOUBTS,
        ]
    )


@scenario(recorded_commands, trials=10)
def test_survives_the_recorded_commands(trials):
    """It stays upright under the commands that operators gave the real robot."""
    assert trials.by_case.rate(upright) >= SUCCESS
