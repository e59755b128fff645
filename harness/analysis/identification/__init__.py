"""Fit a robot's delay, armature, friction, damping and motor strength to a recording."""

from harness.analysis.identification.fit import Estimate, Fit, fit_robot
from harness.analysis.identification.overlay import overlay_text

__all__ = ["Estimate", "Fit", "fit_robot", "overlay_text"]
