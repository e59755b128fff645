"""The control loop: trials in, traces out."""

from harness.rollout.loop import simulate
from harness.rollout.subject import Subject, load_subject

__all__ = ["Subject", "load_subject", "simulate"]
