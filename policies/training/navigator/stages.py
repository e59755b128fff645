"""The navigator's training: the legs' stages, then the eyes, the legs' likeness and the steering."""

import numpy as np
import torch
from torch import nn

from harness.contract import Contract
from harness.robot import State, load_robot
from harness.robot.surfaces import visual_surfaces
from harness.scenario import Reach
from policies.training.navigator import recipe
from policies.training.navigator.drill import DRILL_SECONDS, Drill
from policies.training.navigator.eyes import Eyes, study
from policies.training.navigator.graph import Navigator
from policies.training.navigator.legs import Legs
from policies.training.navigator.likeness import Likeness, imitate
from policies.training.navigator.planner import Maps
from policies.training.navigator.rehearsal import rehearse
from policies.training.navigator.scans import Lessons, scan_tiles
from policies.training.navigator.sketch import Sketch
from policies.training.navigator.steering import Steering
from policies.training.networks import ActorCritic
from policies.training.run import Run

EYES, LIKENESS, LAST = range(len(recipe.LEGS) + 1, len(recipe.LEGS) + 4)
POSTURE_STEPS, UPDATES_BETWEEN_REPORTS = 500, 500


def train(run: Run, first_stage: int) -> None:
    for number in range(first_stage, EYES):
        train_legs(run, number)
    for stage in (train_eyes, train_likeness, train_steering)[max(first_stage - EYES, 0) :]:
        stage(run)
    join(run)


def train_legs(run: Run, number: int) -> None:
    walker = Run(run.root, "walker")
    start = run.checkpoint(number - 1) if number > 1 else walker.policy
    run.practise(number, recipe.LEGS[number - 1], walker.contract, start, Legs)


def train_eyes(run: Run) -> None:
    lessons = _lessons(run, run.begin(EYES))
    run.follow(EYES, eyes := Eyes(), study(eyes, lessons, recipe.STUDY_UPDATES), UPDATES_BETWEEN_REPORTS)


def train_likeness(run: Run) -> None:
    walker = _walker(run)
    robots = round(recipe.DRILL.samples * walker.control_dt / DRILL_SECONDS)
    drills = Drill(walker, recipe.DRILL, robots, run.begin(LIKENESS)).run(_legs(run, EYES - 1))
    likeness = Likeness()
    run.follow(LIKENESS, likeness, imitate(likeness, drills, recipe.IMITATION_UPDATES), UPDATES_BETWEEN_REPORTS)


def train_steering(run: Run) -> None:
    random = np.random.default_rng(run.begin(LAST))
    tasks = [Reach(), Reach(aside=2)] * 2
    goals = np.array([[task.draw(random, None).goal for task in tasks] for _ in recipe.REHEARSED]) @ (1, 1j)
    maps, steering = Maps([tile.draw(random) for tile in recipe.REHEARSED], goals), Steering()
    sketch = Sketch(maps, _restored(Likeness(), run, LIKENESS))
    run.follow(LAST, steering, rehearse(steering, sketch, recipe.REHEARSAL_UPDATES), UPDATES_BETWEEN_REPORTS)


def join(run: Run) -> None:
    eyes, steering = _restored(Eyes(), run, EYES), _restored(Steering(), run, LAST)
    Navigator(_walker(run), eyes, steering, _legs(run, EYES - 1)).export(run.policy)


def _lessons(run: Run, seed: int) -> Lessons:
    """The robot is posed as the legs of the first stage carry it."""
    environment, legs, postures = Legs(_walker(run), recipe.LEGS[0], 32, seed), _legs(run, 1), []
    for _ in range(POSTURE_STEPS):
        environment.step(legs.policy(torch.from_numpy(environment.observe()[0])).mean.detach().numpy())
        postures.append(environment.state.qpos.copy())
    qpos, contract = np.vstack(postures), run.contract
    robot = load_robot(contract.robot)
    assert contract.robot.file
    surfaces = visual_surfaces(robot, contract.robot.file, contract.robot.base)
    return scan_tiles(contract, robot, surfaces, recipe.SCANNED, State(qpos, np.zeros_like(qpos[:, 1:])), seed)


def _walker(run: Run) -> Contract:
    return Run(run.root, "walker").contract


def _legs(run: Run, number: int) -> ActorCritic:
    truth_mirror = Legs(walker := _walker(run), recipe.LEGS[0], 1, 0).truth_mirror
    return _restored(ActorCritic(walker.observation, truth_mirror, Legs.cue_mirror), run, number)


def _restored[Model: nn.Module](model: Model, run: Run, number: int) -> Model:
    model.load_state_dict(torch.load(run.checkpoint(number)))
    return model
