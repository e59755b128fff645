"""Reward terms: the trainer learns from them, and the suite reports the paper's as scores."""

from harness.metrics.rewards.scores import DEFINITIONS, Term, standing_scores, trace_signals, walking_scores
from harness.metrics.rewards.signals import Signals

__all__ = ["DEFINITIONS", "Signals", "Term", "standing_scores", "trace_signals", "walking_scores"]
