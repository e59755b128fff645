"""How far a robot's recording is from simulation."""

from harness.analysis.transfer.actions import action_parity
from harness.analysis.transfer.commands import policy_gap
from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.gap import Gap
from harness.analysis.transfer.listed import Recordings, recorded_commands
from harness.analysis.transfer.replay import replay_gap

__all__ = ["Experiment", "Gap", "Recordings", "action_parity", "policy_gap", "recorded_commands", "replay_gap"]
