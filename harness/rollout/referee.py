"""The rules of the goal task: arrival, and Gallant's five terminations."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from harness import frames
from harness.files import match_names, naming
from harness.frames import Array
from harness.robot import Frame, Robot, State
from harness.robot.kinematics import Kinematics, standing
from harness.rollout.subject import Subject
from harness.scenario import Reach, Trial
from harness.trace import Ending

FALLEN_TILT = np.arcsin(0.8)
LEAST_PROGRESS, PROGRESS_TIME = 1.0, 4.0
"""Metres from the start, from so many seconds on."""
FEET_APART = 0.05
SOLE_DEPTH = 0.005


class Referee:
    """It judges many control steps at once, which costs little more than one. Trials are cut back to its verdict."""

    def __init__(self, subject: Subject, trials: Sequence[Trial]) -> None:
        self._robot, self._dt = subject.robot, subject.contract.control_dt
        tasks = {index: trial.task for index, trial in enumerate(trials) if isinstance(trial.task, Reach)}
        self.trials, self._tasks = np.array(list(tasks), int), list(tasks.values())
        self._soles = _soles(subject) if tasks else []

    def verdicts(self, first_row: int, qpos: Array, force: Array) -> Iterator[tuple[int, int, Ending]]:
        """From (trials, rows, ...) poses and peak contact forces: each trial that ends, at which row, and why."""
        state = State(qpos.astype(float), np.zeros((*qpos.shape[:2], qpos.shape[2] - 1)))
        kinematics = Kinematics(self._robot, state)
        soles = np.stack([kinematics.frame(sole).pos for sole in self._soles], axis=2)
        pairs = np.array(list(combinations(range(len(self._soles)), 2)), int).reshape(-1, 2).T
        apart = np.linalg.norm(soles[:, :, pairs[0], :2] - soles[:, :, pairs[1], :2], axis=-1)
        is_late = (first_row + np.arange(qpos.shape[1])) * self._dt > PROGRESS_TIME + 1e-9
        place, tilt = state.base_pos_w[..., :2], frames.tilt(state.base_quat_w)
        for at, (index, task) in enumerate(zip(self.trials.tolist(), self._tasks, strict=True)):
            on_body = force[at][:, body_links(self._robot, task.body_links)]
            broken = {  # of several in one row, the first is the one recorded
                Ending.FELL: tilt[at] >= FALLEN_TILT,
                Ending.OFF_PILLARS: soles[at, ..., 2].min(axis=1) < (-np.inf if task.pit is None else task.pit),
                Ending.COLLIDED: (on_body.sum(axis=1) if task.summed else on_body.max(axis=1, initial=0)) > task.force,
                Ending.FEET_TOO_CLOSE: (apart[at] < FEET_APART).any(axis=1),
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


def _soles(subject: Subject) -> list[Frame]:
    """The middle of what each foot stands on in the default pose."""
    kinematics, soles = Kinematics(subject.robot, standing(subject.robot, subject.wiring.default_pose)), []
    for foot in subject.robot.feet:
        up = frames.rotate_inverse(kinematics.link(foot).quat, frames.UP)
        outlines = (shape.outline() for shape in subject.robot.links[foot].shapes if shape.friction is not None)
        points = np.concatenate([centres - radius * up for centres, radius in outlines])
        lowest = points[points @ up < (points @ up).min() + SOLE_DEPTH]
        soles.append(Frame(foot, (lowest.min(axis=0) + lowest.max(axis=0)) / 2, frames.IDENTITY))
    return soles
