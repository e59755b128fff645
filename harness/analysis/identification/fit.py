"""Find the values with which MuJoCo's replay best follows the recorded positions, and try them on unseen data."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

import numpy as np
from scipy.optimize import least_squares

from harness.analysis.identification.parameters import Parameter, parameters_of, with_values
from harness.analysis.identification.uncertainty import confounded, noise
from harness.analysis.transfer.excerpts import Excerpts
from harness.analysis.transfer.experiment import Experiment
from harness.analysis.transfer.motion import rms
from harness.errors import SetupError, SimulationError
from harness.frames import Array
from harness.robot import Robot

SECONDS, TRIED_SECONDS = 12.0, 60.0
ROUNDS = (4, 20)
"""The most steps of each. Between them, each joint's errors are weighed again by what is left of them."""
NUDGE = 0.02
"""For differences, as a share of the usual size: large enough to see through dry friction."""
DETERMINED = 0.1
"""A value is determined once its 95% interval is within this share of it, or of its usual size."""


@dataclass(frozen=True)
class Estimate:
    key: str
    joint: str | None
    before: float
    value: float
    margin: float
    """Half of the 95% interval."""
    is_determined: bool


@dataclass(frozen=True)
class Fit:
    robot: Robot
    estimates: tuple[Estimate, ...]
    confounded: tuple[str, ...]
    """In words, the values that the recording cannot tell apart."""
    fitted_seconds: float
    tried_seconds: float
    error_before: float
    error_after: float
    """The RMS position error, in rad, on the part that the fit never saw."""
    has_converged: bool


def fit_robot(experiment: Experiment, seconds: float = SECONDS, held_out: float = 0.5) -> Fit:
    """Fit on `seconds` spread over the first part of a recording, and try the result on the `held_out` share."""
    if not experiment.fixed_base:
        raise SetupError(
            f"{experiment.name} has a free base, and errors in the contacts would pass for errors in the motors. "
            "Fit on a recording with the base fixed and the feet in the air."
        )
    trace = experiment.trace
    split = trace.end_time - held_out * len(trace) * trace.info.dt
    fitted = Excerpts(replace(experiment, trace=trace.window(0, split)), seconds)
    tried = Excerpts(replace(experiment, trace=trace.window(split)), TRIED_SECONDS)
    before = _error(tried, experiment.robot)
    problem = _Problem(fitted, parameters := parameters_of(fitted))
    unknowns = problem.start
    for steps in ROUNDS:
        problem.weigh(unknowns)
        solution = least_squares(
            problem.residuals, unknowns, problem.jacobian, problem.bounds, ftol=1e-3, xtol=1e-3, max_nfev=steps
        )
        unknowns = solution.x
    values, spread = unknowns * problem.sizes, np.linalg.inv(solution.jac.T @ solution.jac)
    margins = 2 * np.sqrt(np.diag(spread)) * problem.sizes
    is_determined = margins <= DETERMINED * np.maximum(values, problem.sizes)
    robot = with_values(experiment.robot, parameters, values)
    found = zip(parameters, values.tolist(), margins.tolist(), is_determined.tolist(), strict=True)
    return Fit(
        robot,
        tuple(Estimate(each.key, each.joint, each.start, *rest) for each, *rest in found),
        tuple(confounded(parameters, spread, is_determined)),
        fitted.seconds,
        tried.seconds,
        before,
        _error(tried, robot),
        solution.status > 0,
    )


def _error(excerpts: Excerpts, robot: Robot) -> float:
    return float(rms(excerpts.replay("mujoco", robot).joint_pos - excerpts.recorded.joint_pos))


class _Problem:
    """Its unknowns are the parameters in units of their usual sizes. What the data cannot show stays as stated."""

    def __init__(self, excerpts: Excerpts, parameters: list[Parameter]) -> None:
        self._excerpts, self._parameters = excerpts, parameters
        self.sizes = np.array([each.size for each in parameters])
        self.bounds = np.array([each.bounds for each in parameters]).T / self.sizes
        self._stated = np.array([each.start for each in parameters]) / self.sizes
        self.start = self._stated.clip(self.bounds[0] + 0.2, self.bounds[1] - 0.2)  # on a bound, steps start tiny
        self._doubts = np.array([each.doubt for each in parameters])
        self._noise = np.ones(1)
        self._errors = lru_cache(maxsize=1)(self._replayed)

    def weigh(self, unknowns: Array) -> None:
        self._noise = noise(self._errors(*unknowns))

    def residuals(self, unknowns: Array) -> Array:
        try:
            errors = self._errors(*unknowns)
        except SimulationError:  # too little armature for these gains: the optimiser steps back
            errors = np.full_like(self._excerpts.recorded.joint_pos, np.pi)
        return np.concatenate([(errors / self._noise).ravel(), (unknowns - self._stated) / self._doubts])

    def jacobian(self, unknowns: Array) -> Array:
        """Limbs are independent, so each replay nudges one parameter in every limb."""
        errors = self._errors(*unknowns)
        experiment, by_limb = self._excerpts.experiment, defaultdict(list)
        for index, parameter in enumerate(self._parameters[1:], 1):
            by_limb[parameter.limb].append(index)
        limbs, slopes = experiment.limbs[experiment.joints], np.zeros((errors.size, len(unknowns)))
        for group in [[0], *([i for i in row if i is not None] for row in zip_longest(*by_limb.values()))]:
            nudged = unknowns.copy()
            nudged[group] += NUDGE
            change = (self._replayed(*nudged) - errors) / (NUDGE * self._noise)
            for index in group:
                slopes[:, index] = (change * (limbs == self._parameters[index].limb) if index else change).ravel()
        return np.vstack([slopes, np.diag(1 / self._doubts)])

    def _replayed(self, *unknowns: float) -> Array:
        robot = with_values(self._excerpts.experiment.robot, self._parameters, np.array(unknowns) * self.sizes)
        return np.asarray(self._excerpts.replay("mujoco", robot).joint_pos - self._excerpts.recorded.joint_pos)
