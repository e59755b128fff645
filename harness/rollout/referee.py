"""The rules of the goal task: arrival, and Gallant's five terminations."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from harness import frames
from harness.files import match_names, naming
from harness.frames import Array
from harness.robot import Frame, Robot, State
from harness.robot.extent import outermost
from harness.robot.kinematics import Kinematics, standing
from harness.rollout.subject import Subject
from harness.scenario import Reach, Trial
from harness.trace import Ending

FALLEN_TILT = np.arcsin(0.8)
LEAST_PROGRESS, PROGRESS_TIME = 1.0, 4.0
"""Metres from the start, from so many seconds on."""
FEET_APART = 0.05
"""In m, or a third of how far apart they stand, if that is less."""
SOLE_DEPTH = 0.005
SOLID_HEIGHT = 0.9
"""The share of its height up to which a robot must collide with the terrain."""


class Referee:
    """It judges many control steps at once, which costs little more than one. Trials are cut back to its verdict."""

    def __init__(self, subject: Subject, trials: Sequence[Trial]) -> None:
        self._robot, self._dt = subject.robot, subject.contract.control_dt
        tasks = {index: trial.task for index, trial in enumerate(trials) if isinstance(trial.task, Reach)}
        self.trials, self._tasks = np.array(list(tasks), int), list(tasks.values())
        if tasks:
            stance = Kinematics(self._robot, standing(self._robot, subject.wiring.default_pose))
            self._soles = [_sole(self._robot, stance, foot) for foot in self._robot.feet]
            standing_apart = _apart(np.array([stance.frame(sole).pos for sole in self._soles]))
            self._least_apart = np.minimum(FEET_APART, standing_apart / 3)

    def verdicts(self, first_row: int, qpos: Array, force: Array) -> Iterator[tuple[int, int, Ending]]:
        """From (trials, rows, ...) poses and peak contact forces: each trial that ends, at which row, and why."""
        state = State(qpos.astype(float), np.zeros((*qpos.shape[:2], qpos.shape[2] - 1)))
        kinematics = Kinematics(self._robot, state)
        soles = np.stack([kinematics.frame(sole).pos for sole in self._soles], axis=2)
        is_late = (first_row + np.arange(qpos.shape[1])) * self._dt > PROGRESS_TIME + 1e-9
        place, tilt = state.base_pos_w[..., :2], frames.tilt(state.base_quat_w)
        for at, (index, task) in enumerate(zip(self.trials.tolist(), self._tasks, strict=True)):
            on_body = force[at][:, body_links(self._robot, task.body_links)]
            broken = {  # of several in one row, the first is the one recorded
                Ending.FELL: tilt[at] >= FALLEN_TILT,
                Ending.OFF_PILLARS: soles[at, ..., 2].min(axis=1) < (-np.inf if task.pit is None else task.pit),
                Ending.COLLIDED: (on_body.sum(axis=1) if task.summed else on_body.max(axis=1, initial=0)) > task.force,
                Ending.FEET_TOO_CLOSE: (_apart(soles[at]) < self._least_apart).any(axis=1),
                Ending.ARRIVED: np.linalg.norm(place[at] - np.array(task.goal), axis=1) <= task.within,
                Ending.STALLED: is_late & (np.linalg.norm(place[at], axis=1) < LEAST_PROGRESS),
            }
            for row, rule in np.argwhere(np.column_stack(list(broken.values())))[:1].tolist():
                yield index, first_row + row, list(broken)[rule]


@lru_cache(maxsize=8)
def body_links(robot: Robot, patterns: tuple[str, ...] | None) -> list[int]:
    """The links that must not be pushed hard."""
    names = [link.name for link in robot.links]
    if patterns is None:
        return [index for index in range(len(names)) if index not in robot.feet]
    with naming("body_links"):
        return [names.index(name) for name in match_names(dict.fromkeys(patterns), names, "link")]


@lru_cache(maxsize=2)
def why_untouchable(subject: Subject) -> str | None:
    """Why no collision could be called, as on a model in which only the feet touch the ground."""
    robot, pose = subject.robot, subject.wiring.default_pose
    top, solid = (outermost(robot, pose, frames.UP, solid_only)[1] for solid_only in (False, True))
    if solid < SOLID_HEIGHT * top:
        return f"the robot would pass through obstacles: it is {top:.2f} m high, and collides only up to {solid:.2f} m"
    if not any(robot.links[link].touches_ground for link in body_links(robot, subject.contract.navigation.body_links)):
        return "the robot's `body_links` would pass through obstacles: none of them has a shape that collides"
    return None


def _apart(soles: Array) -> Array:
    """(..., pairs) distances, seen from above, between (..., feet, 3) points."""
    one, other = np.triu_indices(soles.shape[-2], 1)
    return np.asarray(np.linalg.norm(soles[..., one, :2] - soles[..., other, :2], axis=-1))


def _sole(robot: Robot, stance: Kinematics, foot: int) -> Frame:
    """The middle of what a foot stands on."""
    up = frames.rotate_inverse(stance.link(foot).quat, frames.UP)
    outlines = (shape.outline() for shape in robot.links[foot].shapes if shape.friction is not None)
    points = np.concatenate([centres - radius * up for centres, radius in outlines])
    lowest = points[points @ up < (points @ up).min() + SOLE_DEPTH]
    return Frame(foot, (lowest.min(axis=0) + lowest.max(axis=0)) / 2, frames.IDENTITY)
