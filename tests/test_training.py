from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import typer

torch = pytest.importorskip("torch")

from harness.contract import load_contract  # noqa: E402
from harness.controller import load_network  # noqa: E402
from harness.resources import DEMO_POLICY  # noqa: E402
from policies.training import __main__ as command_line  # noqa: E402
from policies.training import commands, mirror, run  # noqa: E402
from policies.training.environment import Environment, Outcome  # noqa: E402
from policies.training.networks import ActorCritic  # noqa: E402
from policies.training.ppo import TRACE_DECAY, advantages, learn  # noqa: E402
from policies.training.recipes import RECIPES  # noqa: E402

CONTRACT = load_contract(DEMO_POLICY)
MIRROR = mirror.of_observation(CONTRACT.observation)
RANDOMISED = RECIPES["walker"][-1]
NOMINAL = replace(RANDOMISED, variations={"joint_noise": 0}, push=0)


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture
def model():
    """With weights large enough to act."""
    model = ActorCritic(CONTRACT.observation, MIRROR)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model


def act(model, observation):
    return model.policy(torch.tensor(observation, dtype=torch.float32)).mean.detach().numpy()


def test_the_actor_mirrors_its_action_with_its_observation(model):
    observation = np.random.default_rng(0).normal(size=(16, 47))
    action = act(model, observation)
    assert np.abs(action).mean() > 0.3
    np.testing.assert_allclose(act(model, observation @ MIRROR), action @ mirror.JOINTS, atol=0.03)


def test_the_mirror_is_the_robots_own():
    """Mirrored actions give mirrored motion. The clock and the command, which come first, are not motion."""
    environment = Environment(CONTRACT, NOMINAL, robots=2, seed=0)
    for action in np.random.default_rng(0).normal(size=(3, 12)).repeat(5, axis=0):
        environment.step(np.stack([action, action @ mirror.JOINTS]))
    left, right = environment.observe()[0]
    assert np.abs(left - right)[5:].mean() > 0.05
    np.testing.assert_allclose((left @ MIRROR)[5:], right[5:], atol=1e-3)


@pytest.mark.parametrize("command_size", [0, 0.01, 1])
def test_the_export_acts_like_the_actor(model, tmp_path, command_size):
    model.export(tmp_path / "actor.onnx")
    observation = np.random.default_rng(0).normal(size=(16, 47))
    observation[:, 2:5] *= command_size
    exported = load_network(tmp_path / "actor.onnx")({"observation": observation})["action"]
    np.testing.assert_allclose(exported, act(model, observation), atol=0.05)  # training rounds to bfloat16


def test_the_shipped_walker_is_at_home_in_the_trainer():
    network = load_network(DEMO_POLICY)

    def outcomes(policy):
        environment = Environment(CONTRACT, replace(RANDOMISED, push=0), robots=16, seed=0)
        steps = [environment.step(policy(environment.observe()[0])) for _ in range(200)]
        return np.mean([step.reward for step in steps]), np.sum([step.fell for step in steps])

    reward, falls = outcomes(lambda observation: network({"observation": observation})["action"])
    limp_reward, limp_falls = outcomes(lambda observation: np.zeros((16, 12)))
    assert reward > 1.3 * limp_reward
    assert falls == 0 < limp_falls


@pytest.mark.parametrize(("delay", "first_moved"), [(0, 0), (0.005, 0), (0.01, 1), (0.02, 2)])
def test_an_action_arrives_after_its_delay(delay, first_moved):
    environment = Environment(CONTRACT, replace(NOMINAL, variations={"joint_noise": 0, "action_delay": delay}), 2, 0)
    moved = []
    for _ in range(3):
        environment.step(np.outer([0, 1], np.ones(12)))
        still, driven = environment.observe()[0][:, 5:17]
        moved.append(np.any(still != driven))
    assert moved.index(True) == first_moved


def test_commands_cover_the_claimed_ranges_and_standing():
    drawn = commands.draw_commands(np.random.default_rng(0), CONTRACT.commands, 10_000)
    np.testing.assert_allclose([drawn.min(axis=0), drawn.max(axis=0)], commands.MARGIN * CONTRACT.commands.bounds())
    axes = np.count_nonzero(drawn, axis=1)
    assert min(np.mean(axes == count) for count in (0, 1, 3)) > 0.2
    assert np.linalg.norm(drawn[axes > 0], axis=1).min() >= commands.SLOWEST


def test_only_a_fall_loses_the_future():
    """Three robots: one walks on, one is interrupted in the first step, and one falls in it."""
    interrupted, fell = torch.tensor([[0, 1, 1], [0, 0, 0]]) > 0, torch.tensor([[0, 0, 1], [0, 0, 0]]) > 0
    value = torch.tensor([2.0, 4, 8])[:, None].repeat(1, 3)
    found = advantages(torch.ones(2, 3), value, fell, interrupted, discount=0.5)
    np.testing.assert_allclose(found, [[1 + 0.5 * TRACE_DECAY, 0, -1], [1, 1, 1]])


def test_ppo_learns_to_copy_an_input():
    random, seen = np.random.default_rng(0), []

    def observe():
        seen.append(random.normal(0, 0.5, (64, 47)).astype(np.float32))
        return seen[-1], seen[-1]

    def step(action):
        return Outcome(-((action - seen[-1][:, 5:17]) ** 2).mean(axis=1), np.ones(64, bool), np.ones(64, bool))

    model = ActorCritic(CONTRACT.observation, MIRROR)
    stage = replace(NOMINAL, samples=45_000, discount=0, anneal=False)
    first, *_, last = learn(model, SimpleNamespace(observe=observe, step=step), stage)
    assert last.reward > first.reward
    assert ((act(model, seen[0]) - seen[0][:, 5:17]) ** 2).mean() < 0.6 * seen[0].var()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The command line, with every recipe cut to one update a stage, writing to a folder of its own."""
    (tmp_path / "policies").mkdir()
    for name, stages in RECIPES.items():
        (tmp_path / "policies" / f"{name}.yaml").write_text(DEMO_POLICY.with_name(f"{name}.yaml").read_text())
        monkeypatch.setitem(RECIPES, name, tuple(replace(stage, samples=1) for stage in stages))
    monkeypatch.setattr(command_line, "ROOT", tmp_path)
    monkeypatch.setattr(run, "ROBOTS", 4)
    return tmp_path / "policies"


@pytest.mark.parametrize("name", ["walker", "walker-no-dr"])
def test_a_resumed_run_gives_the_same_policy(scratch, name):
    command_line.train(name)
    whole = (scratch / f"{name}.onnx").read_bytes()
    command_line.train(name, first_stage=2)
    assert (scratch / f"{name}.onnx").read_bytes() == whole
    command_line.train(name, first_stage=2, seed=1)
    assert (scratch / f"{name}.onnx").read_bytes() != whole


def test_the_stander_starts_from_the_walker(scratch):
    command_line.train("walker")
    command_line.train("stander", seed=1)
    observation = {"observation": np.random.default_rng(0).normal(size=(64, 47)) * (np.arange(47) > 4)}
    walker, stander = (load_network(scratch / f"{name}.onnx")(observation)["action"] for name in ("walker", "stander"))
    assert 0.5 < np.corrcoef(walker.ravel(), stander.ravel())[0, 1] < 1


@pytest.mark.parametrize(
    ("name", "first_stage", "message"),
    [("walkr", 1, "walker"), ("walker", 9, "last is 3"), ("walker", 2, "checkpoint"), ("stander", 1, "Train walker")],
)
def test_a_bad_request_is_refused(scratch, name, first_stage, message):
    with pytest.raises(typer.BadParameter, match=message):
        command_line.train(name, first_stage)
