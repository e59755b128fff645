"""The control loop: trials in, traces out."""

from harness.rollout.loop import simulate, simulate_each
from harness.rollout.subject import Subject, load_subject

__all__ = ["Subject", "load_subject", "simulate", "simulate_each"]
